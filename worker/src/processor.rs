//! The name of this machine's processor, by which results are told apart.

const MAX_NAME_CHARS: usize = 60;

/// The model where Linux or Windows names it, and otherwise the architecture.
pub(crate) fn model() -> String {
    let on_linux = std::fs::read_to_string("/proc/cpuinfo").ok().and_then(|text| model_in(&text).map(str::to_owned));
    let name = on_linux.or_else(|| std::env::var("PROCESSOR_IDENTIFIER").ok());
    let words: Vec<_> = name.as_deref().unwrap_or(std::env::consts::ARCH).split_whitespace().collect();
    words.join(" ").chars().filter(|character| !character.is_control()).take(MAX_NAME_CHARS).collect()
}

fn model_in(cpu_info: &str) -> Option<&str> {
    cpu_info.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1))
}
