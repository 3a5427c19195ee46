//! What a step finds in its folder.

use crate::support::Sandbox;
use crate::{COUNTER, MANIFEST, TOP, counter, render_and_make, toy};

fn preprocessed(sandbox: &Sandbox) -> String {
    sandbox.run("render a --out out").exits(0);
    let script = "cd \"$(dirname \"$(find out -name synth.ys)\")\" \
        && yosys -p \"$(grep -E '^(verilog_defaults -add|read_verilog)' synth.ys | sed 's/-defer/-ppdump/')\"";
    sandbox.shell(script).exits(0).stdout()
}

#[test]
fn undeclared_headers_are_found_under_the_names_that_include_them() {
    let sandbox = counter("include_dirs = ['../../shared inc']");
    sandbox.write(TOP, format!("`include \"sub dir/one.vh\"\n`include \"../../../above.vh\"\n{COUNTER}"));
    sandbox.write("actions/a/sub dir/one.vh", "`include \"two.vh\"\n`include \"three.vh\"\n");
    sandbox.write("actions/a/sub dir/two.vh", "module from_two; endmodule\n");
    sandbox.write("shared inc/three.vh", "module from_three; endmodule\n").write("shared inc/unused.vh", "");
    sandbox.write("../above.vh", "module from_above; endmodule\n");
    let text = preprocessed(&sandbox);
    assert!(["from_two", "from_three", "from_above"].iter().all(|module| text.contains(module)), "{text}");
    assert!(!sandbox.files("out").iter().any(|file| file.contains("unused")));
}

#[test]
fn headers_that_include_each_other_end() {
    let sandbox = counter("");
    sandbox
        .append(TOP, "`include \"loop/x.vh\"\n")
        .write("actions/a/x.vh", "`include \"../a/top.v\"\n`include \"loop/x.vh\"");
    std::os::unix::fs::symlink(".", sandbox.path("actions/a/loop")).unwrap();
    sandbox.run("check").exits(0);
}

#[test]
fn data_is_found_as_written_and_by_its_bare_name_and_stays_in_the_folder() {
    let sandbox = toy("data = ['../../../far/one.hex', 'fw/t w o.hex']");
    sandbox.write("../far/one.hex", "1\n").write("actions/a/fw/t w o.hex", "2\n");
    sandbox.append(
        "templates/toy/compile.sh.hbs",
        "cat ../../../far/one.hex one.hex 'fw/t w o.hex' 't w o.hex' >netlist",
    );
    render_and_make(&sandbox).exits(0);
    assert!(sandbox.read("out/images/a_500.img").starts_with("1\n1\n2\n2\n"));
    assert!(!sandbox.path("far").exists());
}

#[test]
fn a_bare_name_that_two_data_files_share_finds_neither() {
    let sandbox = toy("data = ['x/init.hex', 'y/init.hex']");
    sandbox.write("actions/a/x/init.hex", "1").write("actions/a/y/init.hex", "2");
    sandbox.run("render a --out out").exits(0).says("several data files are called init.hex");
    assert_eq!(sandbox.files("out/compile"), ["compile.sh", "x/init.hex", "y/init.hex"]);
}

#[test]
fn two_checkouts_render_the_same_files() {
    let rendered = || {
        let sandbox = counter("extra_sources = ['../../../ip/core.v']");
        sandbox.write("../ip/core.v", "module core; endmodule").run("render a --out out").exits(0);
        let names = sandbox.files("out").into_iter().filter(|name| name != "env.sh");
        names.map(|name| (sandbox.read(format!("out/{name}")), name)).collect::<Vec<_>>()
    };
    let first = rendered();
    assert!(first.iter().any(|(_, name)| name == "src/_outside/core.v"));
    assert_eq!(first, rendered());
}

#[test]
fn a_damaged_snapshot_never_reaches_a_tool() {
    let sandbox = counter("");
    sandbox.run("check").exits(0);
    for name in sandbox.files(".bitsweep/inputs") {
        let path = format!(".bitsweep/inputs/{name}");
        sandbox.write(&path, "x".repeat(sandbox.read(&path).len()));
    }
    sandbox.run("render a --out out").exits(0);
    assert_eq!(sandbox.read("out/src/actions/a/top.v"), COUNTER);
    assert!(sandbox.read("out/src/_outside-board/icestick.pcf").contains("set_io"));
}

#[test]
fn rendering_replaces_its_own_files_and_no_others() {
    let sandbox = toy("files = ['old.txt']");
    sandbox.write("actions/a/old.txt", "").write("out/notes", "mine").write("taken/src/mine.c", "mine");
    render_and_make(&sandbox).exits(0);
    sandbox.replace(MANIFEST, "files = ['old.txt']", "").run("render a --out out").exits(0);
    assert!(!sandbox.path("out/src/actions/a/old.txt").exists() && !sandbox.path("out/images").exists());
    assert_eq!(sandbox.read("out/notes"), "mine");
    sandbox.run("render a --out taken").exits(2).says("is in the way");
    assert_eq!(sandbox.files("taken"), ["src/mine.c"]);
}
