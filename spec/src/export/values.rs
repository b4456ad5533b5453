//! A tune's values in the forms that authors paste elsewhere.

use opposition_model::status::{ParameterStatus, Status};
use opposition_optimiser::Parameter;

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

pub fn render(status: &Status, format: Format) -> String {
    let lines = |line: &dyn Fn(&ParameterStatus) -> String| {
        status.parameters().iter().map(|p| line(p) + "\n").collect::<String>()
    };
    match format {
        Format::Values => lines(&|p| format!("{}, {}", name_field(&p.name), name_field(&p.value_text()))),
        Format::Json => format!("{:#}\n", serde_json::Value::Object(status.values())),
        Format::Csv => "name,value,start,min,max,uncertainty,importance,note\n".to_owned() + &lines(&csv_row),
        Format::OpenBench => lines(&|p| {
            let kind = if p.integer { "int" } else { "float" };
            let (c_end, r_end) = spsa_rates(p);
            format!("{}, {kind}, {}, {}, {}, {c_end}, {r_end}", name_field(&p.name), p.value, p.min, p.max)
        }),
        Format::Fishtest => lines(&|p| {
            let (c_end, r_end) = spsa_rates(p);
            format!("{},{},{},{},{c_end},{r_end}", name_field(&p.name), p.value, p.min, p.max)
        }),
        Format::Uci => lines(&|p| format!("setoption name {} value {}", p.name, p.value_text())),
    }
}

fn spsa_rates(&ParameterStatus { min, max, c_end, r_end, .. }: &ParameterStatus) -> (f64, f64) {
    Parameter { min, max, c_end, r_end, ..Parameter::default() }.spsa_rates()
}

fn csv_row(parameter: &ParameterStatus) -> String {
    let ParameterStatus { name, value, start, min, max, uncertainty, importance, note, .. } = parameter;
    let [uncertainty, importance] = [uncertainty, importance].map(|x| x.map(|x| x.to_string()).unwrap_or_default());
    let note = note.as_deref().unwrap_or_default();
    let cell = |text: &str| if looks_like_formula(text) { quoted(text) } else { name_field(text) };
    let values = if parameter.is_choice() {
        format!("{},{},,", cell(&parameter.value_text()), cell(&parameter.start_text()))
    } else {
        format!("{value},{start},{min},{max}")
    };
    format!("{},{values},{uncertainty},{importance},{note}", cell(name))
}

/// A name as it is, unless a reader would take a part of it for a separator, a comment or a command.
fn name_field(name: &str) -> String {
    let is_plain = !name.contains([',', ';', '"', '#'])
        && !name.contains("//")
        && !["{", "```", "sep=", "setoption name "].iter().any(|start| name.starts_with(start));
    if is_plain { name.to_owned() } else { quoted(name) }
}

/// A field of CSV that a spreadsheet shows as text and never evaluates.
fn quoted(text: &str) -> String {
    let guard = if looks_like_formula(text) { "'" } else { "" };
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    writer.write_record([format!("{guard}{text}")]).expect("writing to memory cannot fail");
    let record = writer.into_inner().expect("writing to memory cannot fail");
    String::from_utf8_lossy(&record).trim_end().to_owned()
}

/// Also after apostrophes, so that the one which [`quoted`] adds can be told from a name's own.
pub(crate) fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@'])
}
