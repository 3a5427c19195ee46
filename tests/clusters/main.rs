//! Builds on clusters: Slurm and Grid Engine for real, LSF and PBS on stand-ins.

#[path = "../support/mod.rs"]
mod support;

mod farms;
mod nextpnr;
mod only_slurm;
mod only_stand_ins;
mod scenarios;

/// Makes a module with a test for each scenario.
macro_rules! run_scenarios {
    ($module:ident, $farm:ty, $reason:literal) => {
        mod $module {
            run_scenarios!(@ $farm, $reason,
                jobs_carry_their_needs_and_only_losers_leave_the_queue,
                a_refusal_or_an_end_to_the_wait_leaves_nothing_in_the_queue,
                a_kill_in_the_middle_of_a_submission_or_an_outage_causes_no_second_job,
                each_way_of_taking_a_job_away_is_told_from_the_others,
                a_copy_of_the_workspace_leaves_its_jobs_alone_and_a_move_keeps_them
            );
        }
    };
    (@ $farm:ty, $reason:literal, $($scenario:ident),*) => {$(
        #[test]
        #[ignore = $reason]
        fn $scenario() {
            crate::scenarios::$scenario(<$farm as crate::farms::Farm>::start());
        }
    )*};
}

run_scenarios!(on_slurm, crate::farms::slurm::Slurm, "needs Slurm");
run_scenarios!(on_grid_engine, crate::farms::grid_engine::GridEngine, "needs Grid Engine, and root");
run_scenarios!(
    on_lsf,
    crate::farms::stand_in::StandIn<crate::farms::stand_in::Lsf>,
    "slow: waits for the scheduler"
);
run_scenarios!(
    on_pbs,
    crate::farms::stand_in::StandIn<crate::farms::stand_in::Pbs>,
    "slow: waits for the scheduler"
);
