//! The lines that hold an engine's version or its bench. Many authors change them in every commit, so that any two
//! branches would conflict there.

/// [`is_label`], as a pattern of git's.
pub(super) const LABEL_PATTERN: &str = "(^|[^Nn])[Vv][Ee][Rr][Ss][Ii][Oo][Nn]|[Bb][Ee][Nn][Cc][Hh]";

/// A conversion or an inversion is no version.
fn is_label(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line).to_ascii_lowercase();
    line.contains("bench") || line.replace("nversion", "").contains("version")
}

/// Where a line stands among the markers of a conflict.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Outside,
    Ours,
    Ancestor,
    Theirs,
}

/// Settles each conflict in a merged file for our side, which git has marked with the name `ours`.
///
/// `None` if a conflict has any line but labels, or if none is marked, as in a binary file.
pub(super) fn keep_our_labels(merged: &[u8], ours: &str) -> Option<Vec<u8>> {
    let opening = format!("<<<<<<< {ours}");
    let (mut section, mut has_conflict, mut settled) = (Section::Outside, false, Vec::new());
    for line in merged.split_inclusive(|&byte| byte == b'\n') {
        match section {
            Section::Outside if line.starts_with(opening.as_bytes()) => (section, has_conflict) = (Section::Ours, true),
            Section::Outside => settled.extend(line),
            Section::Ours if line.starts_with(b"||||||| ") => section = Section::Ancestor,
            Section::Ancestor if line.trim_ascii_end() == b"=======" => section = Section::Theirs,
            Section::Theirs if line.starts_with(b">>>>>>> ") => section = Section::Outside,
            _ if !is_label(line) => return None,
            Section::Ours => settled.extend(line),
            Section::Ancestor | Section::Theirs => {}
        }
    }
    (has_conflict && section == Section::Outside).then_some(settled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settle([ours, ancestor, theirs]: [&str; 3]) -> Option<String> {
        let merged = format!("=======\n<<<<<<< us\n{ours}||||||| old\n{ancestor}=======\n{theirs}>>>>>>> them\nend");
        keep_our_labels(merged.as_bytes(), "us").map(|settled| String::from_utf8(settled).unwrap())
    }

    #[test]
    fn only_a_conflict_of_nothing_but_labels_is_settled() {
        let labels = ["UCI_VERSION 2\r\n// Bench 7\n", "uciVersion 1\n", ""];
        assert_eq!(settle(labels).unwrap(), "=======\nUCI_VERSION 2\r\n// Bench 7\nend");
        for code in ["version 3\nmargin 5\n", "int conversion = 3;\n", "\n"] {
            for side in 0..3 {
                let mut sides = labels;
                sides[side] = code;
                assert_eq!(settle(sides), None, "{sides:?}");
            }
        }
        assert_eq!(keep_our_labels(b"\0binary", "us"), None);
    }
}
