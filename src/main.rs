//! bitsweep builds FPGA images that are proven to meet timing.
//!
//! Each folder uses only those above it in this list; docs/architecture.md says why.

mod base;

mod timing;

mod netlist;

mod reports;

mod project;

mod workspace;

mod bitstream;

mod import;

mod flow;

mod inputs;

mod site;

mod plan;

mod gate;

mod exec;

mod cache;

mod images;

mod flash;

mod release;

mod search;

mod explain;

mod journal;

mod sweep;

mod wrap;

mod reproduce;

mod analysis;

mod doctor;

mod views;

mod cli;

fn main() -> std::process::ExitCode {
    base::static_libc::use_built_in_name_services();
    cli::main()
}
