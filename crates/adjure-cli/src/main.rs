//! The `adjure` binary.

fn main() -> std::process::ExitCode {
    adjure_cli::main()
}
