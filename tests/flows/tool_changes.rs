//! A tool that is replaced during a sweep never lends its result to the old version.

use crate::support::Ran;
use crate::support::toy::{LATEST, Toy};

/// The toy flow with a tool in its step `implement`, which writes that tool's version into the image.
fn routing(programs: &str) -> Toy {
    let mut toy = Toy::passing(&[1]);
    let bin = toy.path("bin");
    toy.tools(bin);
    toy.replace(
        "templates/toy/flow.toml",
        "name = \"implement\"",
        "name = \"implement\"\ntools = ['router']",
    );
    let table = "version_args = ['--version']\nversion_pattern = '(?:router|\\)) ([0-9.]+)'";
    toy.append("templates/toy/flow.toml", &format!("\n[tools.router]\nprograms = [{programs}]\n{table}\n"));
    toy
}

fn router(version: &str) -> String {
    format!("#!/bin/sh\necho asked >>\"$TOY/asked\"\necho router {version}\n")
}

fn recorded_version(toy: &Toy) -> serde_json::Value {
    toy.json(format!("{LATEST}/manifest.json"))["tools"]["router"]["version"].clone()
}

#[test]
fn a_tool_that_is_replaced_before_or_during_its_step_leaves_nothing() {
    for (step, new, runs) in [("synth", "2.0", 0), ("synth", "1.0.1", 1), ("implement", "2.0", 1)] {
        let toy = routing("'router'");
        // The program on PATH stays as it is, as a site's wrapper would.
        toy.write_program("bin/router", "#!/bin/sh\nexec sh \"$TOY/real\"\n")
            .write("control/real", router("1.0"));
        toy.write("control/new", router(new));
        toy.on(step, &Toy::first(1, "cp \"$TOY/new\" \"$TOY/real\""));
        toy.run("build --seeds 1").exits(5).says(&format!("router was `router {new}` in the job"));
        assert_eq!(toy.count("start implement"), runs, "{step} {new}");
        assert!(!toy.path(LATEST).exists());

        toy.write("control/real", router("1.0")).run("build --seeds 1").exits(0);
        assert_eq!(toy.count("start implement"), runs + 1, "{step} {new}");
        assert_eq!(recorded_version(&toy), "1.0");
    }
}

#[test]
fn a_pinned_version_holds_in_every_job() {
    let toy = routing("'router'");
    toy.write("bitsweep.toml", "[tools.router]\nversion = '1.0'").write_program("bin/router", &router("1.0"));
    let build = toy.on("synth", &Toy::gate("synth")).spawn("build --seeds 1");
    toy.wait_for("start synth");
    toy.write_program("bin/router", &router("2.0"));
    toy.open("synth");
    Ran::from(build).exits(5).says("router is version 2.0, but bitsweep.toml asks for 1.0");
}

#[test]
fn a_native_program_that_is_replaced_or_removed_is_noticed() {
    for (change, said) in [("cp /bin/cat", "(GNU coreutils)"), ("rm", "router was not found")] {
        let mut toy = routing("'router'");
        let state = toy.path("state");
        toy.env("XDG_STATE_HOME", state);
        toy.replace(
            "templates/toy/flow.toml",
            "'(?:router|\\)) ([0-9.]+)'",
            "'.*version ([0-9.]+)|.*coreutils.*'",
        );
        toy.shell("mkdir bin; cp /bin/bash bin/router").exits(0);
        toy.on("implement", &format!("{change} \"$SANDBOX_ROOT/bin/router\""));
        toy.run("build --seeds 1").exits(5).says(said);
        assert_eq!(toy.files("state"), [""; 0]);
    }
}

#[test]
fn a_link_to_a_native_program_of_another_name_is_asked_each_time() {
    let toy = routing("'router'");
    // Given no input, `sh` runs this file in place of a tool, as a starter of many programs would.
    toy.replace("templates/toy/flow.toml", "'--version'", "'-c', '. \"$SANDBOX_ROOT/tool\"'");
    toy.shell("mkdir bin; ln -s /bin/bash bin/router").exits(0);
    toy.write("tool", "echo router 1.0").run("build --seeds 1").exits(0);
    toy.write("tool", "echo router 1.1").run("build --seeds 1").exits(0);
    assert_eq!(recorded_version(&toy), "1.1");
    toy.on("implement", "echo 'echo router 1.2' >\"$SANDBOX_ROOT/tool\"");
    toy.run("build --seeds 2").exits(5).says("router 1.2");
}

#[test]
fn a_yowasp_launcher_is_asked_only_when_its_file_has_changed() {
    let toy = routing("'yowasp-router'");
    toy.write_program("bin/yowasp-router", &router("1.0")).run("build --seeds 1,2,3 --goal best").exits(0);
    assert_eq!(toy.read("control/asked"), "asked\n");
    toy.write("control/new", router("1.1"));
    toy.on_seed(4, "cat \"$TOY/new\" >\"$SANDBOX_ROOT/bin/yowasp-router\"");
    toy.run("build --seeds 4").exits(5).says("router 1.1");
}

#[test]
fn a_launcher_that_pip_wrote_is_remembered_until_it_changes_and_a_shim_of_its_name_is_not() {
    let toy = routing("'yowasp-router'");
    let asked_by_two_runs = |program: &str| {
        toy.write("control/asked", "").write_program("bin/yowasp-router", program);
        for _ in 0..2 {
            toy.run("build --seeds 1").exits(0);
            toy.shell("rm -r .bitsweep").exits(0);
        }
        toy.read("control/asked").lines().count()
    };
    toy.shell("mkdir -p bin; ln -s /bin/sh bin/python").exits(0);
    let launcher = |version| router(version).replace("/bin/sh", toy.path("bin/python").to_str().unwrap());
    assert_eq!(asked_by_two_runs(&launcher("1.0")), 1);
    assert_eq!(asked_by_two_runs(&launcher("1.1")), 1);
    assert_eq!(recorded_version(&toy), "1.1");
    assert_eq!(asked_by_two_runs(&router("1.1")), 2);
}

#[test]
fn the_same_version_installed_again_and_one_failed_question_cost_nothing() {
    let toy = routing("'router'");
    let flaky = "#!/bin/sh\nrm \"$TOY/fail\" 2>/dev/null && exit 1\ndate +%N\necho router 1.0\n";
    toy.write_program("bin/router", flaky);
    toy.on("implement", "touch \"$TOY/fail\" \"$SANDBOX_ROOT/bin/router\"");
    toy.run("build --seeds 1").exits(0);
    assert_eq!(toy.count("start implement"), 1);
}
