//! `bitsweep completions`

use clap::CommandFactory;

use super::{Arguments, Context};
use crate::base::{Exit, Result};

/// Print a shell's completion script
///
/// For bash: bitsweep completions bash > ~/.local/share/bash-completion/completions/bitsweep
#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete for
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Arguments::command(), "bitsweep", &mut script);
    let script = String::from_utf8_lossy(&script);
    context.print_verbatim(&serde_json::json!({"script": script}), || script.to_string());
    Ok(Exit::Done)
}
