//! Registers with no clock, and the waivers of the policy.

use crate::*;

const STA_REPORT: &str = "quartus/top.sta.rpt";
const NO_CLOCK: &str = " There are 0 register/latch pins with no clock.\n";
const WARNING: &str = "Warning (332060): Node: div|q[3] was determined to be a clock but was found without an associated clock assignment.\n";
const TWO_CLOCKS: &str = "module counter(input clk, strobe, output reg a, b);\n\
    always @(posedge clk) a <= !a;\nalways @(posedge strobe) b <= !b;\nendmodule\n";

fn vivado_without_clock(sources: &[&str]) -> String {
    let line = |source| {
        format!(" There are 9 register/latch pins with no clock driven by root clock pin: {source} (HIGH)\n")
    };
    edited(SUMMARY, &[(NO_CLOCK, &sources.iter().map(line).collect::<String>())])
}

fn quartus_without_clock(extra: &str) -> String {
    let edits =
        [("Clocks ; 0     ; 0", "Clocks ; 1     ; 1"), ("Info (332102)", &format!("{extra}Info (332102)"))];
    edited(STA_REPORT, &edits)
}

/// A Quartus design whose clock `strobe` has no constraint. Seed 2 also misses hold.
fn workspace(policy: &str) -> Sandbox {
    let mut sandbox = intel::equip(Sandbox::new());
    sandbox.env("STAND_IN_SEEDS", "2 hold");
    let action = "top = \"counter\"\nboard = \"de10-nano\"\nsources = [\"*.v\"]\nclocks.clk = \"50 MHz\"\n";
    sandbox
        .write("bitsweep.toml", "[limits]\nmemory = \"1T\"\n")
        .write("actions/counter/counter.v", TWO_CLOCKS)
        .write("actions/counter/action.toml", format!("{action}[policy]\n{policy}\n"));
    sandbox
}

#[test]
fn the_refusal_gives_the_waiver_that_lifts_it() {
    let table = "; Clock Status Summary ;\n; Target ; Clock ; Type ; Status ;\n\
        ; clk_pin ; clk ; Base ; Constrained ;\n; div|q[3] ; ; Base ; Unconstrained ;\n\n";
    let many: Vec<String> = (0..500).map(|index| format!("latch_{index}/Q")).collect();
    let cases = [
        (vivado_without_clock(&["hub/q_reg[0]/Q", "pin"]), r#"["hub/q_reg[0]/Q", "pin"]"#),
        (vivado_without_clock(&["s_reg[0]/Q", "s_reg[1]/Q"]), r#"["s_reg[*]/Q"]"#),
        (vivado_without_clock(&many.iter().map(String::as_str).collect::<Vec<_>>()), r#"["*"]"#),
        (quartus_without_clock(table), r#"["div|q[3]"]"#),
        (quartus_without_clock(&WARNING.repeat(2)), r#"["div|q[3]"]"#),
        (quartus_without_clock(""), r#"["*"]"#),
    ];
    for (report, line) in cases {
        let sandbox = Sandbox::new();
        let refusal = sandbox.write("report", report).run("timing --json report").exits(4).json();
        assert_eq!(refusal["verdict"], "unconstrained");
        let reasons = refusal["reasons"].as_array().unwrap();
        let remedy = reasons.last().unwrap().as_str().unwrap();
        assert!(reasons.len() <= 10 && remedy.contains(&format!("`unclocked = {line}`")), "{refusal}");
        let flags = remedy.split('`').find(|part| part.starts_with("--")).unwrap();
        sandbox.run(&format!("timing report {flags}")).exits(0).says("waived by");
        sandbox.run("timing report --allow-unclocked 'other/*'").exits(4);
    }
}

#[test]
fn a_waiver_covers_only_the_sources_that_it_names() {
    let sandbox = Sandbox::new();
    sandbox.write("report", vivado_without_clock(&["debug_hub/a/Q", "divider/Q"]));
    let refused = sandbox.run("timing report --allow-unclocked 'debug_hub/*'").exits(4);
    refused.says(r#"unclocked = ["debug_hub/*", "divider/Q"]"#).never_says("debug_hub/a");
}

#[test]
fn a_log_or_the_fitter_names_the_sources_where_only_the_summary_was_kept() {
    for start in ["Info: Command: quartus_sta top\n".to_owned(), fixture("quartus/top.fit.rpt")] {
        let sandbox = Sandbox::new();
        sandbox.write("out/top.sta.summary", fixture(STA_SUMMARY)).write("out/other", start + WARNING);
        sandbox.run("timing out").exits(4).says("`div|q[3]`");
        sandbox.write("out/top.sta.rpt", fixture(STA_REPORT)).run("timing out").exits(0);
    }
}

#[test]
fn what_a_shell_leaves_untimed_is_only_listed() {
    let oc_accel = vivado_without_clock(&["bsp/vio/Q"]).replace(": top\n", ": oc_fpga_top\n");
    let revision =
        quartus_without_clock(WARNING).replace("Device Name  ", "Revision Name ; afu_default ;\n; Device");
    let kernel = quartus_without_clock(WARNING).replace("; clk   ;", "; system|acl_kernel_clk|pll ;");
    for report in [oc_accel, revision, kernel] {
        assert!(judged(&report, 0)["not_checked"].to_string().contains("driven by"));
        Sandbox::new().write("report", report).run("timing report --fully-constrained").exits(4);
    }
    let sandbox = Sandbox::new();
    sandbox.write("bin/top.sta.rpt", quartus_without_clock(WARNING)).run("timing bin").exits(4);
    sandbox
        .write("bin/acl_quartus_report.txt", fixture(ACL_REPORT))
        .run("timing bin")
        .exits(0)
        .says("div|q[3]");
}

#[test]
fn the_jtag_clock_alone_proves_nothing_of_the_design() {
    let jtag = "altera_reserved_tck";
    let quartus = edited(
        STA_SUMMARY,
        &[("Setup 'pll|kernel_clk", &format!("Setup '{jtag}")), ("Setup 'ddr|core_clk", "Setup 'n/a")],
    );
    for report in [quartus, edited(SUMMARY, &[("core_clk", "BSCAN/CK")])] {
        let sandbox = Sandbox::new();
        sandbox.write("report", report).run("timing report --allow-unclocked '*'").exits(4).says("JTAG");
    }
    judged(edited(STA_SUMMARY, &[("pll|kernel_clk", jtag)]), 0);
    let sandbox = Sandbox::new();
    sandbox
        .write("report", edited(STA_REPORT, &[("; clk ", &format!("; {jtag} "))]))
        .run("timing report")
        .exits(4);
    sandbox.run(&format!("timing report --clock {jtag}=50MHz")).exits(0);
}

#[test]
#[ignore = "slow: many runs"]
fn a_flag_is_stored_with_the_image_and_holds_for_every_later_judgement() {
    let sandbox = workspace("");
    sandbox.commit();
    sandbox.run("build counter --seeds 1").exits(4).says("unclocked = [");
    sandbox.run("build counter --seeds 1 --allow-unclocked '*'").exits(0);
    let policy = &sandbox.json("Images/counter/de10-nano/latest/manifest.json")["expectations"]["policy"];
    assert_eq!((&policy["unclocked"][0], &policy["fully_constrained"]), (&"*".into(), &Value::Null));
    sandbox.run("timing Images").exits(0).says("waived by `*`");
    sandbox.run("verify Images/counter/de10-nano/latest").exits(0);
    sandbox.run("reproduce counter").exits(0);
}

/// This is also what every image of the first release has in its manifest.
#[test]
fn an_explicit_false_waives_every_source() {
    let sandbox = workspace("fully_constrained = false");
    sandbox.run("build counter --seeds 1").exits(0);
    sandbox.run("timing Images").exits(0).says("waived by `*`");
    sandbox.run("timing Images --fully-constrained").exits(4);
}

#[test]
fn only_the_named_check_on_the_named_clock_is_ignored() {
    for (check, clock, exit) in [("hold", "other*", 3), ("setup", "strobe", 3), ("hold", "cl*", 0)] {
        let entry = format!("{{ check = \"{check}\", clock = \"{clock}\", reason = \"static data\" }}");
        let sandbox = workspace(&format!("unclocked = [\"*\"]\nignore = [{entry}]"));
        sandbox.run("build counter --seeds 2").exits(exit);
        if exit == 0 {
            sandbox
                .run("timing Images")
                .exits(0)
                .says("hold on clock `clk` (slack -0.069 ns), waived: static data");
            sandbox.run("verify Images/counter/de10-nano/latest").exits(0);
        }
    }
}

#[test]
fn ignoring_all_that_was_timed_proves_nothing() {
    let policy = "unclocked = [\"*\"]\nignore = [{ check = \"setup\", clock = \"*\", reason = \"slow\" }]";
    workspace(policy).run("build counter --seeds 1").exits(4).says("nothing was timed");
}

#[test]
fn a_pulse_width_failure_gives_the_line_that_ignores_it() {
    let advice = judged(edited(STA_SUMMARY, &[("0.330", "-0.050")]), 3)["advice"].clone();
    let line = r#"ignore = [{ check = "pulse_width", clock = "ddr|core_clk", reason = "unused" }]"#;
    assert!(advice.as_str().unwrap().contains(line), "{advice}");
    workspace(line).run("check counter").exits(0);
}

#[test]
fn a_waiver_that_is_not_whole_is_refused() {
    let cases = [
        (r#"ignore = [{ check = "pulse", clock = "a", reason = "b" }]"#, "pulse_width"),
        (r#"ignore = [{ check = "hold", clock = "a" }]"#, "reason"),
        (r#"ignore = [{ check = "hold", clock = "a", reason = " " }]"#, "needs both a clock and a reason"),
        (r#"unclocked = "*""#, "unclocked"),
    ];
    for (policy, cause) in cases {
        workspace(policy).run("check counter").exits(2).says(cause);
    }
}

#[test]
fn a_summary_that_did_not_look_for_them_says_so() {
    let listed =
        |report: String| judged(report, 0)["not_checked"].to_string().contains("registers with no clock");
    assert!(listed(edited(SUMMARY, &[(NO_CLOCK, "")])) && !listed(fixture(SUMMARY)));
}
