//! Names end up in UCI commands, PGN tags and logs, where a line break would start something new.

const MAX_NAME_BYTES: usize = 200;

/// What is wrong with a name, and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NameError(String);

/// Accepts the name of a run, worker, player, parameter or token.
pub fn check_name(name: &str) -> Result<(), NameError> {
    if name.len() > MAX_NAME_BYTES {
        return Err(NameError(format!("a name is longer than {MAX_NAME_BYTES} bytes; shorten it")));
    }
    if name.trim().is_empty() {
        return Err(NameError("a name is empty; give it some text".to_owned()));
    }
    check_one_line(name)
}

pub fn check_one_line(text: &str) -> Result<(), NameError> {
    if text.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
        return Err(NameError(format!("{text:?} holds a line break or a control character; remove it")));
    }
    Ok(())
}
