//! The processes of one sandbox, for a test to kill.

use std::fs;
use std::path::PathBuf;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::Sandbox;

pub struct Victim {
    id: i32,
    parent: i32,
    group: i32,
    /// The job's folder, if this is a supervisor.
    pub supervises: Option<PathBuf>,
}

impl Victim {
    pub fn all(sandbox: &Sandbox) -> Vec<Self> {
        let marker = format!("SANDBOX_ROOT={}", sandbox.root.display());
        let read = |entry: fs::DirEntry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let text = |file: &str| fs::read_to_string(entry.path().join(file)).ok();
            text("environ")?.split('\0').find(|pair| *pair == marker)?;
            let status = text("stat")?;
            let mut numbers =
                status.rsplit(')').next()?.split_whitespace().filter_map(|field| field.parse().ok());
            let command = text("cmdline")?;
            let job =
                command.strip_prefix("bitsweep\0supervise\0").map(|dir| dir.trim_end_matches('\0').into());
            Some(Self { id, parent: numbers.next()?, group: numbers.next()?, supervises: job })
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(read).collect()
    }

    pub fn is_tool_of(&self, supervisor: &Self) -> bool {
        self.parent == supervisor.id && self.group == self.id
    }

    /// Says whether it was still there.
    pub fn send(&self, signal: Signal) -> bool {
        kill_process(Pid::from_raw(self.id).unwrap(), signal).is_ok()
    }
}
