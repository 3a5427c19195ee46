//! Files that a tool reads in place, and checkouts that a step asks, are never served stale.

use std::path::Path;

use crate::support::{Sandbox, provided, repository, wait_until};
use crate::{FLOW, MANIFEST, TOP, counter, rebuilt, toy};

const RELEASE: &str = "release --out r.tar.gz";
const IMAGE: &str = "Images/a/toy/latest/a_500.img";
const COMPILE: &str = "templates/toy/compile.sh.hbs";

/// The toy flow, whose first step reads a file by its absolute path and lists it.
fn reading(path: &Path) -> Sandbox {
    let sandbox = toy("");
    let path = path.display().to_string();
    sandbox.replace(FLOW, "outputs = [\"netlist\"]", "outputs = [\"netlist\"]\ndependency_files = ['*.d']");
    let listed = path.replace(' ', "\\ ");
    sandbox.append(
        COMPILE,
        &format!("grep -v '^#' '{path}' >>netlist\necho 'netlist: compile.sh {listed}' >read.d\n"),
    );
    sandbox
}

#[test]
fn an_edit_reruns_the_step_on_every_runner_that_shares_the_cache() {
    let site = Sandbox::new();
    let [mut one, mut two] = [(); 2].map(|()| reading(&site.path("site file")));
    one.env("BITSWEEP_CACHE", site.path("cache"));
    two.env("BITSWEEP_CACHE", site.path("cache"));
    site.write("site file", "old\n");
    assert_eq!([rebuilt(&one), rebuilt(&two)], ["compile fit pack", ""]);
    site.write("site file", "new\n");
    one.run(RELEASE).exits(1).says("site file changed");
    assert_eq!([rebuilt(&two), rebuilt(&one)], ["compile fit pack", ""]);
    assert!(one.read(IMAGE).contains("new\n"));
    site.write("site file", "old\n");
    assert_eq!(rebuilt(&one), "");
    assert!(one.read(IMAGE).contains("old\n"));

    // The image is the same, but its record must name the file as it is now.
    site.append("site file", "# a comment\n");
    assert_eq!(rebuilt(&one), "compile");
    one.run(&format!("{RELEASE} --with-sources")).exits(0).says("site file is not among the sources");

    std::fs::remove_file(site.path("site file")).unwrap();
    one.run("build --seeds 1").exits(1);
    assert!(!one.path(IMAGE).exists());
}

#[test]
fn a_file_that_changes_while_it_is_read_serves_only_that_build() {
    let site = Sandbox::new();
    let sandbox = reading(&site.write("file", "old\n").path("file"));
    sandbox.append(COMPILE, &format!("grep -q new '{0}' || echo new >'{0}'\n", site.path("file").display()));
    sandbox.run("build --seeds 1,2 --goal best -j 1").exits(0);
    assert_eq!(crate::steps_run(&sandbox), "compile fit fit pack");
    sandbox.run(RELEASE).exits(1).says("file changed");
    assert_eq!(rebuilt(&sandbox), "compile fit pack");
    assert!(sandbox.read(IMAGE).contains("new\n"));
}

#[test]
fn a_file_of_the_checkout_must_be_committed_for_a_release() {
    let sandbox = toy("");
    sandbox.replace(FLOW, "outputs = [\"netlist\"]", "outputs = [\"netlist\"]\ndependency_files = ['*.d']");
    sandbox
        .append(COMPILE, "echo 'netlist: ../../../../../rom.hex' >read.d\n")
        .write("rom.hex", "old")
        .commit();
    rebuilt(sandbox.write("rom.hex", "new"));
    sandbox.run(RELEASE).exits(1).says("not committed at HEAD: rom.hex");
    sandbox.commit();
    sandbox.run(RELEASE).exits(0);
}

/// A memory by a parameter's absolute path, and a site's script by a hook's.
fn follows_what_yosys_reads(sandbox: &Sandbox) {
    // YoWASP tools cannot see the host's /tmp.
    let site = tempfile::tempdir_in("/var/tmp").unwrap();
    let [memory, script] = ["rom data.hex", "common.ys"].map(|name| site.path().join(name));
    let rom = "module top #(parameter INIT = \"\") (input clk, output reg uart_tx);
        reg rom [0:3]; reg [1:0] count = 0;
        initial if (INIT != \"\") $readmemh(INIT, rom);
        always @(posedge clk) begin count <= count + 1; uart_tx <= rom[count]; end
        endmodule";
    sandbox.append(MANIFEST, &format!("hooks.before_synth = 'hook.ys'\nparameters.INIT = {memory:?}\n"));
    sandbox.write(TOP, rom).write("actions/a/hook.ys", format!("script {}\n", script.display()));
    sandbox.write(&memory, "0 1 1 0\n").write(&script, "log one\n").run("build --seeds 1").exits(0);
    let manifest = sandbox.json("Images/a/icestick/latest/manifest.json");
    let read: Vec<_> =
        manifest["outside"].as_array().unwrap().iter().map(|input| input["file"].as_str()).collect();
    assert_eq!(read, [script.to_str(), memory.to_str()]);
    let first = std::fs::read(sandbox.path("Images/a/icestick/latest/a.bin")).unwrap();
    assert_eq!(sandbox.run("--json build --seeds 1 --dry-run").json()["builds"][0]["cached_trials"], 1);

    sandbox.write(&memory, "1 0 0 0\n").run(RELEASE).exits(1).says("rom data.hex changed");
    sandbox.run("build --seeds 1").exits(0);
    assert_ne!(std::fs::read(sandbox.path("Images/a/icestick/latest/a.bin")).unwrap(), first);
    sandbox.write(&script, "no_such_command\n").run("build --seeds 1").exits(1).says("no_such_command");
}

#[test]
#[ignore = "slow: many builds"]
fn yosys_lists_what_it_reads_under_a_template_of_the_users() {
    let sandbox = counter("");
    sandbox.copy(&repository("templates/common/yosys.toml"), "templates/common/yosys.toml");
    follows_what_yosys_reads(
        sandbox.write("templates/common/synth.sh.hbs", "bash -c 'yosys -q -s synth.ys'\n"),
    );
}

#[test]
#[ignore = "needs YoWASP"]
fn yowasp_lists_what_it_reads() {
    let mut sandbox = counter("");
    sandbox.tools(provided("BITSWEEP_YOWASP").join("bitsweep/tools/bin"));
    sandbox.copy(&repository("templates/common/yosys.toml"), "templates/common/yosys.toml");
    follows_what_yosys_reads(sandbox.replace("templates/common/yosys.toml", "[\"yosys\", ", "["));
}

fn describing(command: &str) -> Sandbox {
    let sandbox = toy("[[finish]]\nrun = './stamp.sh'\ninputs = ['stamp.sh']\noutputs = ['design.img']");
    sandbox.write_program("actions/a/stamp.sh", &format!("#!/bin/sh\n{command} >>design.img\n"));
    sandbox.write("README", "");
    // The steps write to it, so it must not be tracked.
    sandbox.shell("git init -q; echo /ran >.git/info/exclude").exits(0);
    sandbox.commit();
    sandbox
}

fn stamp(sandbox: &Sandbox) -> String {
    rebuilt(sandbox);
    sandbox.read(IMAGE).lines().last().unwrap().to_owned()
}

#[test]
fn a_step_that_asks_git_follows_the_checkout() {
    let sandbox = describing("echo finish >>\"$SANDBOX_ROOT/ran\"; git describe --tags --dirty --always");
    let git = |command: &str| sandbox.shell(&format!("git {command}")).exits(0).stdout().trim().to_owned();
    git("tag v1.0");
    assert_eq!(stamp(&sandbox), "v1.0");
    assert_eq!(rebuilt(sandbox.write("untracked", "")), "");
    assert_eq!(stamp(sandbox.write("README", "edited")), "v1.0-dirty");
    sandbox.commit();
    assert_eq!(stamp(&sandbox), git("describe --tags"));
    git("tag v2.0");
    sandbox.run(RELEASE).exits(1).says("a step asked the git checkout");
    assert_eq!(rebuilt(&sandbox), "finish");
    assert_eq!(stamp(&sandbox), "v2.0");
    sandbox.run(RELEASE).exits(0);
}

#[test]
fn a_tag_that_comes_while_the_step_runs_is_not_taken_for_seen() {
    let sandbox = describing("{ git describe --tags --always; git tag v1.0 || true; }");
    assert_ne!(stamp(&sandbox), "v1.0");
    assert_eq!(stamp(&sandbox), "v1.0");
}

#[test]
fn another_checkout_counts_and_the_workspaces_then_does_not() {
    let other = Sandbox::new();
    let first = other.commit();
    let sandbox =
        describing(&format!("echo finish >>\"$SANDBOX_ROOT/ran\"; git -C {:?} rev-parse HEAD", other.root));
    assert_eq!(stamp(&sandbox), first);
    sandbox.commit();
    assert_eq!(rebuilt(&sandbox), "");
    let second = other.commit();
    assert_eq!(stamp(&sandbox), second);
}

#[test]
fn a_git_that_fails_in_a_step_is_a_fault_of_the_site() {
    describing("git describe --always")
        .write(".git/config", "[")
        .run("build --seeds 1")
        .exits(5)
        .says("bad config");
}

#[test]
fn a_job_of_a_killed_build_is_not_adopted_once_its_file_has_changed() {
    let site = Sandbox::new();
    let sandbox = reading(&site.write("file", "old\n").path("file"));
    let wait = "cd \"$SANDBOX_ROOT\"; touch read; until [ -e go ]; do [ -d actions ]; sleep 0.02; done\n";
    let mut killed = sandbox.append(COMPILE, wait).spawn("build --seeds 1");
    wait_until("the file is read", || sandbox.path("read").exists());
    killed.kill().unwrap();
    killed.wait().unwrap();
    site.write("file", "new\n");
    assert_eq!(rebuilt(sandbox.write("go", "")), "compile compile fit pack");
    assert!(sandbox.read(IMAGE).contains("new\n"));
}
