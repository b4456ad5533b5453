//! How errors are worded.

/// Returns a `Refusal` with this `Blame` and a formatted message.
macro_rules! refuse {
    ($blame:ident, $($message:tt)*) => {
        return Err(opposition_model::Refusal::new(opposition_model::Blame::$blame, format!($($message)*)))
    };
}
pub(crate) use refuse;

/// Another program's text as one printable line of at most `max_bytes`.
pub(crate) fn one_line(text: &str, max_bytes: usize) -> String {
    let mut line = String::new();
    for character in text.trim().chars().map(|character| if character.is_control() { ' ' } else { character }) {
        if line.len() + character.len_utf8() > max_bytes {
            break;
        }
        line.push(character);
    }
    line
}
