//! Which systems can run a program, so that it goes only to workers that can.

use std::env::consts::{ARCH, OS};

/// Scripts, and programs for processors that have no name here.
const ANY_UNIX: &str = "unix";
/// Where an ELF file names its processor.
const ELF_MACHINE: std::ops::Range<usize> = 18..20;

/// The system that a program with these bytes is made for, if they show it.
pub fn system_of(program: &[u8]) -> Option<&'static str> {
    Some(match program {
        [0x7f, b'E', b'L', b'F', ..] => match program.get(ELF_MACHINE)? {
            [0x3e, 0] => "linux-x86_64",
            [0xb7, 0] => "linux-aarch64",
            _ => ANY_UNIX,
        },
        [b'M', b'Z', ..] => "windows",
        [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => "macos",
        [b'#', b'!', ..] => ANY_UNIX,
        _ => return None,
    })
}

/// The systems whose programs this machine runs.
pub fn systems_offered() -> Vec<String> {
    match OS {
        "windows" => vec![OS.to_owned()],
        "macos" => vec![OS.to_owned(), ANY_UNIX.to_owned()],
        // The other systems of Unix use Linux's format.
        _ => vec![format!("linux-{ARCH}"), ANY_UNIX.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_offers_to_run_this_test_and_no_foreign_program() {
        let is_offered = |program: &[u8]| systems_offered().iter().any(|system| Some(&**system) == system_of(program));
        assert!(is_offered(&std::fs::read(std::env::current_exe().unwrap()).unwrap()));
        assert_eq!([is_offered(b"MZ\x90\0"), is_offered(b"#!/bin/sh\n")], [cfg!(windows), cfg!(unix)]);
        assert_eq!(system_of(b"\x7fELF"), None);
    }
}
