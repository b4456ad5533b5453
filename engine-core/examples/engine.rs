//! `opposition-engine` without the rest of the workspace, so that a test of a branch builds it in a minute.

fn main() -> std::process::ExitCode {
    opposition_core::uci::main()
}
