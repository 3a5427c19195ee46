//! `bitsweep man`

use std::path::PathBuf;

use clap::CommandFactory;

use super::{Arguments, Context};
use crate::base::{Exit, IoContext, Result, files};

/// Print the man page
///
/// To read it: bitsweep man | man -l -
#[derive(clap::Args)]
pub struct Args {
    /// Write a page for each command into DIR instead, such as ~/.local/share/man/man1
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    if let Some(dir) = args.out {
        files::create_dir(&dir)?;
        clap_mangen::generate_to(Arguments::command(), &dir).or_site("write to", &dir)?;
        let dir = dir.to_string_lossy();
        context.print(&serde_json::json!({"dir": dir}), || format!("Wrote the man pages to {dir}"));
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Arguments::command()).render(&mut page).expect("memory takes every write");
        let page = String::from_utf8_lossy(&page);
        context.print_verbatim(&serde_json::json!({"page": page}), || page.to_string());
    }
    Ok(Exit::Done)
}
