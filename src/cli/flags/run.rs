//! The flags of any command that starts a run.

use std::num::NonZeroUsize;

use super::outputs::OutputFlags;
use super::policy::PolicyFlags;
use super::sweep::SweepFlags;
use crate::sweep::Request;
use crate::timing::Slack;
use crate::workspace::{ExecutorKind, Target};

const JOBS: &str = "Jobs";

#[derive(clap::Args)]
pub struct RunFlags {
    #[command(flatten)]
    sweep: SweepFlags,
    /// Try the next N trials that have not been tried on these inputs
    #[arg(long, value_name = "N", help_heading = "Search")]
    more: Option<NonZeroUsize>,
    /// Run at most N jobs at once; by default, as many as cores and memory allow
    #[arg(long, short, value_name = "N", help_heading = JOBS)]
    jobs: Option<NonZeroUsize>,
    /// Where jobs run
    #[arg(long, help_heading = JOBS)]
    executor: Option<ExecutorKind>,
    /// If no trial passes, deposit a marked lab image that misses by at most this, such as 0.2ns
    #[arg(long, value_name = "SLACK", allow_hyphen_values = true, help_heading = "Policy")]
    allow_slack: Option<Slack>,
    #[command(flatten)]
    pub outputs: OutputFlags,
    /// Run every step again, and replace what the cache holds
    #[arg(long, help_heading = JOBS)]
    no_cache: bool,
    /// Say what would run and which inputs changed, and start no step
    #[arg(long, help_heading = JOBS)]
    pub dry_run: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl RunFlags {
    pub fn request(&self) -> Request {
        Request {
            more: self.more.map(NonZeroUsize::get),
            jobs: self.jobs.map(NonZeroUsize::get),
            executor: self.executor,
            allow_slack: self.allow_slack.map(|slack| Slack::from_ps(slack.ps().abs())),
            no_cache: self.no_cache,
            ..Request::default()
        }
    }

    /// Puts the sweep and policy flags over the action's own settings.
    pub fn apply(&self, target: &mut Target) {
        target.action.sweep = self.sweep.over(std::mem::take(&mut target.action.sweep));
        self.policy.apply(&mut target.action.policy);
    }
}
