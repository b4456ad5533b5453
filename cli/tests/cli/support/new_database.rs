//! Making an embedded database takes longer than most tests, so they get copies of one.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::Place;

static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let place = Place::without_database();
    // This makes the tables, but no key that the copies would share.
    place.text("backup empty.gz");
    let packed = Command::new("tar").args(["-cf", "-", "data/database"]).current_dir(place.path("")).output().unwrap();
    assert!(packed.status.success(), "{packed:?}");
    packed.stdout
});

pub(super) fn copy_into(place: &Place) {
    let mut unpack = Command::new("tar");
    let mut unpacking = unpack.args(["-xf", "-"]).current_dir(place.path("")).stdin(Stdio::piped()).spawn().unwrap();
    unpacking.stdin.take().unwrap().write_all(&ARCHIVE).unwrap();
    assert!(unpacking.wait().unwrap().success());
}
