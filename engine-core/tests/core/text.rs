use std::io::Write;

use opposition_core::{Params, text};
use rand::RngExt;

use crate::support::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The ways in which a text with `\n` line ends may have been saved.
pub(crate) fn saved_forms(clean: &str) -> Vec<Vec<u8>> {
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
    forms.extend([gzip(&forms[0]), gzip(clean.as_bytes()), zip(&[("text", &forms[0])])]);
    forms
}

#[test]
fn every_saved_form_reads_as_the_clean_text() {
    // Odd lengths put each kind of character across a boundary between chunks.
    for clean in ["caf\u{E9}s\n".repeat(24_000), "a \u{1F600}\u{416}\n".repeat(15_000), "x".into(), String::new()] {
        for (index, form) in saved_forms(&clean).iter().enumerate() {
            assert!(text::read(file_with(form).path(), 1 << 20).unwrap() == clean, "form {index}");
        }
    }
}

/// Lines of PGN and parameter files whose letters are all in Latin-1.
const WESTERN_LINES: [&str; 16] = [
    "[White \"Hübner, Robert\"]",
    "[Black \"Ólafsson, Friðrik\"]",
    "[Black \"Þórhallsson, Þröstur\"]",
    "[Site \"São Paulo\"]",
    "[Site \"Malmö\"]",
    "[Site \"TROMSØ\"]",
    "[Event \"España, 1ª División\"]",
    "[Annotator \"Jyväskylä, Pääkkönen\"]",
    "1. e4 {déjà} e5 {é} 2. Nf3 {±} Nc6 {größer}",
    "1.\u{A0}e4\u{A0}e5 2.\u{A0}Nf3",
    "41. Kf2 ½-½",
    "½-½",
    "{« très créé »} {¿qué?} {ação}",
    "Größe, 5, 1, 9",
    "# © 2024, 20 °C, 5 µs",
    "é",
];

#[test]
fn files_of_different_encodings_read_properly_when_joined() {
    let mut random = random(1);
    let mut clean = String::new();
    let mut joined = Vec::new();
    for _ in 0..5_000 {
        let line = WESTERN_LINES[random.random_range(0..WESTERN_LINES.len())];
        clean += &format!("{line}\n");
        match random.random_range(0..3) {
            0 => joined.extend(line.chars().map(|c| u8::try_from(c).unwrap())),
            1 => joined.extend(line.bytes()),
            _ => joined.extend(format!("\u{FEFF}{line}").bytes()),
        }
        joined.extend(["\n", "\r\n", "\r"][random.random_range(0..3)].bytes());
    }
    let read = text::read(file_with(joined).path(), 1 << 20).unwrap();
    read.lines().zip(clean.lines()).for_each(|(read, clean)| assert_eq!(read, clean));
    assert!(read == clean);
}

#[test]
fn a_long_line_is_never_cut_within_a_character() {
    let line = "{\"größe\":\"\u{1F600}\u{416}\"},".repeat(20_000);
    assert!(text::read(file_with(&line).path(), 1 << 20).unwrap() == line);
}

#[test]
fn the_punctuation_of_windows_is_read() {
    assert_eq!(text::read(file_with(b"1\x85 e5 {\x93best\x94}").path(), 100).unwrap(), "1… e5 {“best”}");
}

#[test]
fn only_a_close_name_is_suggested() {
    let known = ["net", "git", "tc", "nodes", "time_margin_ms", "Bishop Value"];
    for (name, expected) in [
        ("ndoes", Some("nodes")),
        ("NETT", Some("net")),
        ("timemargin", Some("time_margin_ms")),
        ("bishop", Some("Bishop Value")),
        ("dir", None),
        ("st", None),
        ("Knight Value", None),
        ("", None),
    ] {
        assert_eq!(text::nearest(name, known), expected, "{name}");
    }
    let refusal = |name| Params::default().set(name, 1).unwrap_err().to_string();
    assert_eq!(refusal("qeen"), "unknown parameter `qeen`; the nearest is `queen`");
    assert_eq!(refusal("dir"), "unknown parameter `dir`; `opposition params` lists them");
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
    assert!(text::read(file_with(b"BZh9").path(), 100).unwrap_err().to_string().contains("unpack"));
}

#[test]
fn a_zip_archive_is_read_if_it_holds_one_file() {
    let read = |bytes: &[u8]| text::read(file_with(bytes).path(), 1000).map_err(|error| error.to_string());
    let from_a_mac = zip(&[("books/", b""), ("books/a.epd", b"one\r\n"), ("__MACOSX/books/._a.epd", b"\0")]);
    assert_eq!(read(&from_a_mac).unwrap(), "one\n");
    assert!(read(&zip(&[("a.epd", b"one"), ("b.epd", b"two")])).unwrap_err().contains("2 files (a.epd, b.epd)"));
    assert!(read(&zip(&[("books/", b"")])).unwrap_err().contains("no file"));
}

#[test]
fn a_damaged_zip_archive_never_gives_other_text() {
    let clean = "rnbqkbnr/pppppppp\n".repeat(20);
    let archive = zip(&[("a.epd", clean.as_bytes())]);
    let read = |bytes: &[u8]| text::read(file_with(bytes).path(), 1000).ok();
    assert_eq!(read(&archive).as_ref(), Some(&clean));
    // Without its first four bytes it is no archive at all.
    for at in 4..archive.len() {
        let mut damaged = archive.clone();
        damaged[at] ^= 4;
        assert!(read(&damaged).is_none_or(|text| text == clean), "byte {at}");
        assert_eq!(read(&archive[..at]), None, "cut at {at}");
    }
}
