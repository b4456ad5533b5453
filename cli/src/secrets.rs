//! Keeps secrets out of the help and of errors in the arguments, which end up in logs and bug reports.

use clap::error::{ContextKind, ContextValue};
use clap::{Command, Error};

const SECRET_OPTIONS: [&str; 3] = ["--token ", "--database-url ", "--webhook "];
const HIDDEN: &str = "***";

/// The help names each option's variable, and never what it is set to.
pub(crate) fn without_values_of_variables(command: Command) -> Command {
    command.mut_args(|argument| argument.hide_env_values(true)).mut_subcommands(without_values_of_variables)
}

/// The same error, without the word at fault if that may be a secret.
pub(crate) fn without_secrets(mut error: Error) -> Error {
    let option = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let is_of_secret_option = SECRET_OPTIONS.iter().any(|secret| option.starts_with(secret));
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue] {
        let Some(ContextValue::String(word)) = error.get(kind) else { continue };
        let is_secret_value = is_of_secret_option && kind == ContextKind::InvalidValue && !word.is_empty();
        if is_secret_value || may_be_secret(word) {
            error.insert(kind, ContextValue::String(HIDDEN.to_owned()));
            // A tip may quote the word too.
            error.remove(ContextKind::Suggested);
        }
    }
    error
}

/// Any URL may be a webhook, or hold a password.
fn may_be_secret(word: &str) -> bool {
    word.contains("://") || word.contains("password=") || opposition_play::secrets::is_in(word)
}
