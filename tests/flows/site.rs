//! Tools, their set-up and their versions.

use crate::{FLOW, render_and_make, toy};

#[test]
fn setup_runs_under_bash_for_its_own_tool_only() {
    let mut sandbox = toy("[[generate]]\nrun = 'echo \"${VENDOR-unset}\" >seen'\noutputs = ['seen']");
    sandbox.env("LC_ALL", "de_DE.absent").env("LC_NUMERIC", "de_DE.absent");
    sandbox
        .write("vendor/settings.sh", "[[ $# = 0 ]] && export VENDOR=\"$SERVER\" LC_ALL=fr_FR.absent; cd /");
    sandbox.write(
        "bitsweep.toml",
        "[tools.shell]\nsetup = 'source vendor/settings.sh'\nenv = { SERVER = 'a $b' }",
    );
    sandbox.append(
        "templates/toy/note.sh.hbs",
        "echo \"${VENDOR-unset} ${LC_ALL%%.*}\" >seen; locale 2>>seen\n",
    );
    render_and_make(&sandbox).exits(0);
    assert_eq!(sandbox.read("out/compile/seen"), "a $b C\n");
    assert_eq!(sandbox.read("out/fit/seen"), "unset C\n");
    assert_eq!(sandbox.read("actions/a/seen"), "unset\n");
}

#[test]
fn a_fault_of_the_site_exits_5_with_its_cause() {
    let settings = |text: &str| toy("").write("bitsweep.toml", text).run("build").exits(5);
    settings("[tools.shell]\nversion = '99..'").says("bitsweep.toml asks for 99..");
    settings("[tools.shell]\nsetup = 'source /absent/settings.sh'")
        .says("/absent/settings.sh")
        .says("[tools.shell]");
    toy("").append("boards/toy.toml", "requires_env = ['TOY_ROOT']").run("build").exits(5).says("TOY_ROOT");
}

#[test]
fn a_missing_tool_stops_build_but_not_check_or_render() {
    let mut sandbox = toy("");
    sandbox.replace(FLOW, ", \"bash\"]", "]\ninstall = 'ask for a toy'");
    sandbox.run("build").exits(5).says("toy-shell was not found").says("ask for a toy");
    sandbox.run("check").exits(0);
    sandbox.run("render a --out out").exits(0).says("warning: toy-shell was not found");
    sandbox.env("XDG_DATA_HOME", sandbox.path("data"));
    sandbox
        .write_program("data/bitsweep/tools/bin/toy-shell", "#!/bin/sh\necho version 1")
        .run("build")
        .exits(0);
}

#[test]
fn a_fault_of_the_action_outranks_a_missing_tool() {
    let sandbox = toy("");
    sandbox.replace(FLOW, ", \"bash\"]", "]").append("templates/toy/fit.sh.hbs", "{{refuse \"not so\"}}");
    sandbox.run("build").exits(2).says("not so");
}

#[test]
fn only_a_native_program_with_no_setup_is_remembered() {
    let remembered = |settings: &str| {
        let mut sandbox = toy("");
        let state = sandbox.path("state");
        sandbox.env("XDG_STATE_HOME", state);
        sandbox.write("bitsweep.toml", settings).run("render a --out out").exits(0);
        sandbox.files("state").len()
    };
    assert_eq!(remembered(""), 1);
    assert_eq!(remembered("[tools.shell]\nsetup = 'true'"), 0);
}
