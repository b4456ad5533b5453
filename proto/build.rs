use std::path::Path;

use protox::prost::Message;

const FILES: [&str; 3] = ["opposition/v1/play.proto", "opposition/v1/fleet.proto", "opposition/v1/control.proto"];
/// The messages and enums of these files are `#[non_exhaustive]`, so they may grow without breaking a Rust program.
const GROWING_FILES: [&str; 3] = ["opposition/v1/runs.proto", "opposition/v1/terms.proto", "opposition/v1/work.proto"];

/// The messages that a stored spec holds as JSON.
const STORED_MESSAGES: [&str; 16] = [
    "Rules",
    "Tuned",
    "Player",
    "Setting",
    "Limit",
    "Clock",
    "Builtin",
    "Policy",
    "Uci",
    "Binary",
    "Git",
    "Artefact",
    "Adjudication",
    "Resign",
    "Draw",
    "Core",
];
/// These are stored too. They may grow, so a build that meets a field which it does not know must not play without it.
const STRICTLY_STORED_MESSAGES: [&str; 3] = ["Terms", "PlayerTerms", "Choices"];
const STORED_ONEOFS: [&str; 2] = ["Player.engine", "Uci.source"];
const DERIVE_SERDE: &str = "#[derive(serde::Serialize, serde::Deserialize)]";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=opposition");
    let mut builder = tonic_prost_build::configure();
    for message in STORED_MESSAGES {
        let attributes = format!("{DERIVE_SERDE} #[serde(default)]");
        builder = builder.message_attribute(format!(".opposition.v1.{message}"), attributes);
    }
    for message in STRICTLY_STORED_MESSAGES {
        let attributes = format!("{DERIVE_SERDE} #[serde(default, deny_unknown_fields)]");
        builder = builder.message_attribute(format!(".opposition.v1.{message}"), attributes);
    }
    // A stored spec has it in its `core`.
    builder = builder.field_attribute(".opposition.v1.Terms.built_in_bench", "#[serde(skip)]");
    // A stored spec has these only where they are set.
    for (field, is_unset) in [
        ("committed_network", "String::is_empty"),
        ("centipawns_from_white", "std::ops::Not::not"),
        ("mates_from_white", "std::ops::Not::not"),
    ] {
        let attribute = format!("#[serde(skip_serializing_if = \"{is_unset}\")]");
        builder = builder.field_attribute(format!(".opposition.v1.PlayerTerms.{field}"), attribute);
    }
    for oneof in STORED_ONEOFS {
        let attributes = format!("{DERIVE_SERDE} #[serde(rename_all = \"lowercase\")]");
        builder = builder.enum_attribute(format!(".opposition.v1.{oneof}"), attributes);
    }
    let descriptors = protox::compile(FILES.iter().chain(&GROWING_FILES), ["."])?;
    for file in descriptors.file.iter().filter(|file| GROWING_FILES.contains(&file.name())) {
        let messages = file.message_type.iter().map(|message| message.name());
        let enums = file.enum_type.iter().map(|enumeration| enumeration.name());
        for name in messages.chain(enums) {
            builder = builder.type_attribute(format!(".opposition.v1.{name}"), "#[non_exhaustive]");
        }
    }
    std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    builder.compile_fds(descriptors)?;
    Ok(())
}
