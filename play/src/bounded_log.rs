//! A log in memory that keeps its start and its end.

use std::collections::VecDeque;
use std::io;

/// Room for the line that says how much is missing.
const NOTICE_BYTES: usize = 64;

pub(crate) struct BoundedLog {
    /// The most bytes in each of `start` and `end`.
    half: usize,
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl BoundedLog {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { half: (max_bytes - NOTICE_BYTES) / 2, start: Vec::new(), end: VecDeque::new(), left_out: 0 }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let room = self.half - self.start.len();
        let (for_start, for_end) = bytes.split_at(room.min(bytes.len()));
        self.start.extend(for_start);
        self.end.extend(for_end);
        let surplus = self.end.len().saturating_sub(self.half);
        self.end.drain(..surplus);
        self.left_out += surplus;
    }

    pub(crate) fn clear(&mut self) {
        self.start.clear();
        self.end.clear();
        self.left_out = 0;
    }

    pub(crate) fn text(&self) -> String {
        let mut bytes = self.start.clone();
        if self.left_out > 0 {
            bytes.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        bytes.extend(&self.end);
        storable_text(&bytes)
    }
}

impl io::Write for BoundedLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A program's output as text that is no longer than it, and without NUL, which PostgreSQL refuses.
pub(crate) fn storable_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += &chunk.valid().replace('\0', "?");
        if !chunk.invalid().is_empty() {
            text.push('?');
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;

    #[test]
    fn a_log_is_whole_until_its_limit_and_then_loses_only_its_middle() {
        let mut random = Pcg64::seed_from_u64(1);
        let mut log = BoundedLog::new(NOTICE_BYTES + 200);
        let mut whole = String::new();
        while whole.len() < 2000 {
            let piece: String = (0..random.random_range(0..150)).map(|_| random.random_range('a'..='z')).collect();
            log.push(piece.as_bytes());
            whole += &piece;
            let expected = match whole.len().saturating_sub(200) {
                0 => whole.clone(),
                missing => format!("{}\n[{missing} bytes left out]\n{}", &whole[..100], &whole[100 + missing..]),
            };
            assert_eq!(log.text(), expected);
        }
    }

    #[test]
    fn bytes_that_are_no_text_become_question_marks() {
        assert_eq!(storable_text(b"caf\xe9 \0 caf\xc3\xa9"), "caf? ? café");
    }
}
