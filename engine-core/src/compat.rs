//! What is kept only because the first release did it.

/// The byte-order mark that UTF-16 text beginning with `head` lacks; nothing for any other text.
///
/// The release read UTF-16 without a mark, which the decoding libraries do not look for. It shows in the zero halves of
/// its ASCII characters.
pub(crate) fn missing_utf16_mark(head: &[u8]) -> &'static [u8] {
    let zeros = |offset| head.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
    match head {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => &[],
        _ if zeros(1) > zeros(0) + head.len() / 32 => &[0xFF, 0xFE],
        _ if zeros(0) > zeros(1) + head.len() / 32 => &[0xFE, 0xFF],
        _ => &[],
    }
}
