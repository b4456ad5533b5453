//! The built-in engine, for chess GUIs and match runners.

fn main() -> std::process::ExitCode {
    opposition_core::uci::main()
}
