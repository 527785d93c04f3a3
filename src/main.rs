//! The `houdini` command.

mod cli;

use clap::Parser;

fn main() -> std::process::ExitCode {
    houdini::run::exit_code(cli::Cli::parse().run())
}
