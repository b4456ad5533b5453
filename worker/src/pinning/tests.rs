//! With real threads and processes. A machine with one core has nothing to pin, and passes trivially.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use super::*;

/// The tests find processes by their cores, and would find each other's.
static TURN: Mutex<()> = Mutex::new(());

/// Stands in for an engine behind a wrapper script. Both end with their input.
fn start_wrapped_engine() -> (Child, Task) {
    let mut command = Command::new("sh");
    command.args(["-c", "sh -c 'echo $$; read -r _'; exit"]).process_group(0);
    let mut wrapper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let id = BufReader::new(wrapper.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (wrapper, Task(id.parse().unwrap()))
}

/// Leaves this thread at most two cores, and returns them with a name for claims that no worker has.
fn narrow_mask() -> (Cores, String) {
    let thread = Task::current();
    let mask = thread.cores().unwrap().into_iter().rev().take(2).collect();
    thread.set_cores(&mask);
    (mask, format!("opposition-test-{}", crate::link::random()))
}

#[test]
fn engines_old_and_new_share_one_core_of_the_mask_and_are_set_free_afterwards() {
    let _turn = TURN.lock();
    let (mask, name) = narrow_mask();
    let (mut old_wrapper, old) = start_wrapped_engine();
    let (mut new_wrapper, new) = on_cores_claimed_as(&name, 1, &[old_wrapper.id()], || {
        let own = Task::current().cores().unwrap();
        assert!(own.len() == 1 && own.is_subset(&mask), "{own:?}");
        let (wrapper, new) = start_wrapped_engine();
        assert_eq!([old.cores().unwrap(), new.cores().unwrap()], [own.clone(), own]);
        (wrapper, new)
    });
    assert!([Task::current(), old, new].iter().all(|task| task.cores().as_ref() == Some(&mask)));
    old_wrapper.wait().unwrap();
    new_wrapper.wait().unwrap();
}

#[test]
fn no_two_pairs_get_one_core_and_a_pair_too_many_is_not_pinned() {
    let _turn = TURN.lock();
    let (mask, name) = narrow_mask();
    let within_a_pair = |inner: &dyn Fn() -> Vec<Cores>| {
        Task::current().set_cores(&mask);
        on_cores_claimed_as(&name, 1, &[], || [vec![Task::current().cores().unwrap()], inner()].concat())
    };
    let cores = within_a_pair(&|| within_a_pair(&|| within_a_pair(&Vec::new)));
    assert_eq!([cores[0].len(), cores[1].len()], [1, 1]);
    assert_eq!([&(&cores[0] | &cores[1]), &cores[2]], [&mask, &mask]);
}

#[test]
fn an_idle_core_is_chosen_before_a_busy_one() {
    let before = Load::read("cpu  9 9 9 9 9\ncpu0 10 0 0 50 0 0\ncpu1 10 0 0 50 0 0\ncpu2 10 0 0 50 0 0\nintr 1");
    let after = Load::read("cpu  9 9 9 9 9\ncpu0 13 0 0 50 0 0\ncpu1 10 0 1 52 0 0\ncpu2 10 3 0 50 0 0\nintr 1");
    let idle = after.idle_since(&before);
    assert_eq!(idle, Cores::from([1]));
    assert!((0..20).all(|_| cores::best_first(&Cores::from([0, 1, 2]), &idle)[0] == 1));
}

#[test]
fn a_pair_is_set_free_only_if_it_waits_while_another_of_its_workers_cores_idles() {
    let pin = Pin { thread: Task::current(), own: Cores::from([2]), allowed: Cores::from([2, 3]) };
    let is_crowded = |millis, idle_core| pin.is_crowded(Duration::from_millis(millis), &Cores::from([idle_core]));
    assert_eq!([is_crowded(1000, 3), is_crowded(10, 3), is_crowded(1000, 0)], [true, false, false]);
}
