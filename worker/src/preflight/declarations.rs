//! Compares the tuned parameters with the options that an engine declares.

use super::{Identity, OptionKind, PreflightError, Range};

pub(super) fn check_parameters(identity: &Identity, parameters: &[Range]) -> Result<(), PreflightError> {
    for range in parameters {
        check_parameter(identity, range)
            .map_err(|message| PreflightError { message, parameter: Some(range.name.clone()) })?;
    }
    Ok(())
}

fn check_parameter(identity: &Identity, range: &Range) -> Result<(), String> {
    let option = identity.require(&range.name)?;
    let (engine, name) = (&identity.name, &option.name);
    match option.kind {
        _ if name.eq_ignore_ascii_case("Threads") => {
            Err(format!("`{name}` cannot be tuned, since cores are allotted by it; make it a fixed option"))
        }
        OptionKind::Spin { .. } if !range.integer => Err(format!(
            "option `{name}` of {engine} takes whole numbers only; make the parameter an integer, \
             or declare the option with `type string`"
        )),
        OptionKind::Spin { min, max, .. } if range.min.round() < min as f64 || range.max.round() > max as f64 => {
            Err(format!(
                "option `{name}` of {engine} takes {min} to {max}, but is to be tuned from {} to {}; \
             narrow that range, or widen the engine's",
                range.min, range.max
            ))
        }
        OptionKind::Spin { .. } | OptionKind::String { .. } => Ok(()),
        _ => Err(format!("option `{name}` of {engine} is not a number; only `spin` and `string` options can be tuned")),
    }
}
