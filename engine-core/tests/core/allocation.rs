use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    hint::black_box,
};

use opposition_core::{Game, Params, openings};

use crate::support::*;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes unchanged to the system's allocator, and the counter needs no allocation itself.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations_in<T>(work: impl FnOnce() -> T) -> u64 {
    let before = ALLOCATIONS.get();
    black_box(work());
    ALLOCATIONS.get() - before
}

#[test]
fn a_searcher_allocates_only_when_it_is_made() {
    assert!(allocations_in(searcher) > 0);
    let (mut searcher, mut params) = (searcher(), Params::default());
    params.set("knight", 300).unwrap();
    assert_eq!(allocations_in(|| searcher.set_params(&params)), 0);
    assert_eq!(allocations_in(|| searcher.new_game()), 0);
    let mut game = Game::new(openings::generate(0, 0));
    while game.ending().is_none() {
        let mut best = None;
        assert_eq!(allocations_in(|| best = searcher.search(&game, &nodes(5_000)).best), 0);
        game.play(best.unwrap());
    }
}
