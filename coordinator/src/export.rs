//! A tune's values in the forms that authors paste elsewhere.

use std::borrow::Cow;

use opposition_optimiser::Parameter;

use crate::status::{ParameterStatus, RunStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `name, value` lines.
    Values,
    /// An object of names and values.
    Json,
    Csv,
    /// Input lines for a further tune, starting from the values.
    OpenBench,
    /// The same for fishtest, which takes only integers.
    Fishtest,
    /// `setoption` commands.
    Uci,
}

pub fn render(status: &RunStatus, format: Format) -> String {
    let lines =
        |line: fn(&ParameterStatus) -> String| status.parameters.iter().map(|p| line(p) + "\n").collect::<String>();
    match format {
        Format::Values => lines(|p| format!("{}, {}", p.name, p.value)),
        Format::Json => format!("{:#}\n", serde_json::Value::Object(status.values.clone())),
        Format::Csv => "name,value,start,min,max,uncertainty,importance,note\n".to_owned() + &lines(csv_row),
        Format::OpenBench => lines(|p| {
            let (kind, (c_end, r_end)) = (if p.integer { "int" } else { "float" }, spsa_rates(p));
            format!("{}, {kind}, {}, {}, {}, {c_end}, {r_end}", p.name, p.value, p.min, p.max)
        }),
        Format::Fishtest => lines(|p| {
            let (c_end, r_end) = spsa_rates(p);
            format!("{},{},{},{},{c_end},{r_end}", p.name, p.value, p.min, p.max)
        }),
        Format::Uci => lines(|p| format!("setoption name {} value {}", p.name, p.value)),
    }
}

fn spsa_rates(&ParameterStatus { min, max, c_end, r_end, .. }: &ParameterStatus) -> (f64, f64) {
    Parameter { min, max, c_end, r_end, ..Parameter::default() }.spsa_rates()
}

fn csv_row(parameter: &ParameterStatus) -> String {
    let ParameterStatus { name, value, start, min, max, uncertainty, importance, note, .. } = parameter;
    let [uncertainty, importance] = [uncertainty, importance].map(|x| x.map(|x| x.to_string()).unwrap_or_default());
    let note = note.as_deref().unwrap_or_default();
    format!("{},{value},{start},{min},{max},{uncertainty},{importance},{note}", csv_text(name))
}

/// A cell that a spreadsheet shows as text and never evaluates.
fn csv_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if !is_formula && !text.contains([',', ';', '"']) {
        return text.into();
    }
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\"")).into()
}

#[cfg(test)]
mod tests {
    use super::csv_text;

    #[test]
    fn names_stay_text_in_a_spreadsheet() {
        assert_eq!(csv_text("Razor Margin"), "Razor Margin");
        assert_eq!(csv_text("=1+1"), "\"'=1+1\"");
        assert_eq!(csv_text("@SUM(A1)"), "\"'@SUM(A1)\"");
        assert_eq!(csv_text("a,\"b\""), "\"a,\"\"b\"\"\"");
    }
}
