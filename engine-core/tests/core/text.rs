use std::io::Write;

use opposition_core::text;

use crate::support::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

/// The ways in which a text with `\n` line ends may have been saved.
pub fn saved_forms(clean: &str) -> Vec<Vec<u8>> {
    let mut forms = Vec::new();
    for line_end in ["\n", "\r\n", "\r"] {
        let text = clean.replace('\n', line_end);
        for text in [format!("\u{FEFF}{text}"), text] {
            forms.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
            forms.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
            forms.extend(text.chars().map(|c| u8::try_from(c).ok()).collect::<Option<Vec<u8>>>());
            forms.push(text.into_bytes());
        }
    }
    forms.extend([gzip(&forms[0]), gzip(clean.as_bytes())]);
    forms
}

#[test]
fn every_saved_form_reads_as_the_clean_text() {
    // Odd lengths put each kind of character across a boundary between chunks.
    for clean in ["caf\u{E9}s\n".repeat(80_000), "a \u{1F600}\u{416}\n".repeat(70_000), "x".into(), String::new()] {
        for (index, form) in saved_forms(&clean).iter().enumerate() {
            assert!(text::read(file_with(form).path(), 1 << 20).unwrap() == clean, "form {index}");
        }
    }
}

#[test]
fn unreadable_and_overlong_files_are_refused_by_name() {
    let packed = gzip(&[b'a'; 100_000]);
    for (bytes, max_bytes, complaint) in [(&packed[..], 99_999, "limit of 99999"), (&packed[..40], 1 << 20, "whole")] {
        let file = file_with(bytes);
        let message = text::read(file.path(), max_bytes).unwrap_err().to_string();
        assert!(message.starts_with(file.path().to_str().unwrap()) && message.contains(complaint), "{message}");
    }
    assert_eq!(text::read(file_with(&packed).path(), 100_000).unwrap().len(), 100_000);
    assert!(text::read("no-such-file".as_ref(), 10).unwrap_err().to_string().starts_with("no-such-file: "));
}

#[test]
fn zstd_files_are_read_across_frames_and_checked() {
    let skipped = vec![0x50, 0x2A, 0x4D, 0x18, 2, 0, 0, 0, 7, 7];
    let mut packed = [skipped.clone(), zstd(b"one\r\n"), skipped, zstd(b"two")].concat();
    assert_eq!(text::read(file_with(&packed).path(), 100).unwrap(), "one\ntwo");
    assert!(text::read(file_with(&packed[..packed.len() - 5]).path(), 100).is_err());
    *packed.last_mut().unwrap() ^= 1;
    assert!(text::read(file_with(&packed).path(), 100).is_err());
    assert!(text::read(file_with(b"PK\x03\x04").path(), 100).unwrap_err().to_string().contains("unpack"));
}
