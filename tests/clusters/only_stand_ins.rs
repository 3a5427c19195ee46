//! States of a site that only the stand-ins can be put in at will.

use std::fs;

use crate::farms::stand_in::{Dialect, Lsf, Pbs, StandIn};
use crate::farms::{Farm, Limit};
use crate::scenarios::{OBLIGING_TOOL, running_job, wait_for_event};
use crate::support::toy::Toy;
use crate::support::{Ran, wait_until};

fn waits_for_room<D: Dialect>() {
    let (farm, mut toy) = (StandIn::<D>::start(), Toy::passing(&[1]));
    farm.serve(&mut toy, "");
    fs::write(farm.path("full"), "").unwrap();
    let build = toy.on("synth", "exit 1").spawn("build --seeds 1 --events events");
    wait_for_event(&toy, "takes no jobs for now");
    fs::remove_file(farm.path("full")).unwrap();
    Ran::from(build).exits(1).says("synth failed");
}

#[test]
#[ignore = "slow: waits for the scheduler"]
fn a_job_waits_for_room_under_the_limit_on_queued_jobs() {
    waits_for_room::<Lsf>();
    waits_for_room::<Pbs>();
}

#[test]
#[ignore = "slow: waits for the scheduler"]
fn a_time_limit_is_recognised_where_pbs_keeps_no_history() {
    let (farm, mut toy) = (StandIn::<Pbs>::start(), Toy::passing(&[1]));
    farm.serve(&mut toy, "time = '1s'");
    fs::write(farm.path("no-history"), "").unwrap();
    let build = toy.on("synth", OBLIGING_TOOL).spawn("build --seeds 1");
    let id = running_job(&farm, &toy, 1);
    let polls = || fs::read_to_string(farm.path("calls")).unwrap().matches("qstat -f").count();
    let before = polls();
    wait_until("a second has passed since a listing", || polls() > before + 3);
    farm.enforce(Limit::Time, || id);
    Ran::from(build).exits(5).says("time limit");
    assert_eq!(toy.count("start synth"), 1);
}

#[test]
#[ignore = "slow: waits for the scheduler"]
fn a_time_limit_costs_one_seed_and_is_the_site_s_fault_only_if_none_is_timed() {
    let (farm, mut toy) = (StandIn::<Lsf>::start(), Toy::passing(&[]));
    farm.serve(&mut toy, "");
    toy.on_seed(1, OBLIGING_TOOL);
    for (attempt, seeds, exit) in [(1, "1", 5), (2, "1..2", 3)] {
        let build = toy.spawn(&format!("build --seeds {seeds} --jobs 1 --json"));
        farm.enforce(Limit::Time, || running_job(&farm, &toy, attempt));
        assert_eq!(Ran::from(build).exits(exit).json()["builds"][0]["trials"][0]["state"], "timed_out");
    }
}

#[test]
fn a_flag_that_would_hide_a_job_is_refused() {
    for (executor, flag) in
        [("slurm", "--clusters=b"), ("sge", "-t"), ("lsf", "-Is"), ("pbs", "-Wblock=true")]
    {
        let toy = Toy::passing(&[1]);
        toy.write("bitsweep.toml", format!("{executor}.extra_args = ['{flag}']"));
        toy.run(&format!("build --executor {executor}")).exits(2).says(flag).says(&format!("[{executor}]"));
    }
}
