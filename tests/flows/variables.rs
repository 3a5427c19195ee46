//! Declared variables are inputs, unless they only say where something is.

use crate::support::Sandbox;
use crate::{FLOW, MANIFEST, rebuilt, toy};

const RELEASE: &str = "release --out r.tar.gz";

#[test]
#[ignore = "slow: many builds"]
fn each_declared_variable_reruns_the_steps_that_see_it() {
    let mut sandbox = toy("env = ['REVISION']");
    sandbox.append("boards/toy.toml", "requires_env = ['CARD']");
    sandbox.write("bitsweep.toml", "[tools.shell]\nenv = { MODE = 'debug' }");
    assert_eq!(rebuilt(sandbox.env("CARD", "a")), "compile fit pack");
    assert_eq!(rebuilt(sandbox.env("UNDECLARED", "1")), "");
    for value in ["", "private-one", "private-one\n", "private-one\nmore", "1@host", "'$(false)"] {
        assert_eq!(rebuilt(sandbox.env("REVISION", value)), "compile fit pack", "{value:?}");
    }
    assert_eq!(rebuilt(sandbox.env("REVISION", "private-one")), "");
    assert_eq!(rebuilt(sandbox.env("CARD", "/private-card")), "compile fit pack");
    sandbox.shell("grep -r private- .bitsweep Images").exits(1);
    assert_eq!(rebuilt(sandbox.replace("bitsweep.toml", "debug", "production")), "compile");
}

#[test]
fn the_value_is_the_one_after_setup() {
    let sandbox =
        toy("env = ['REVISION']\n[[finish]]\nrun = 'echo $REVISION >>design.img'\noutputs = ['design.img']");
    sandbox.write("bitsweep.toml", "[tools.toy]\nsetup = 'source site.sh'");
    for value in ["A", "B"] {
        rebuilt(sandbox.write("site.sh", format!("export REVISION={value}")));
        assert!(sandbox.read("Images/a/toy/latest/a_500.img").ends_with(&format!("\n{value}\n")));
    }
    sandbox.append(
        "templates/toy/compile.sh.hbs",
        "echo more >>netlist; echo export REVISION=C >\"$SANDBOX_ROOT/site.sh\"\n",
    );
    sandbox.run("build --seeds 1").exits(5).says("REVISION had another value in the job");
}

#[test]
fn runners_that_differ_only_in_where_things_are_share_a_cache() {
    let cache = tempfile::tempdir().unwrap();
    let runner = |name: &str| {
        let mut sandbox = toy("");
        sandbox.append("boards/toy.toml", "requires_env = ['LM_LICENSE_FILE', 'SDK']");
        sandbox.append(FLOW, "[externals.PACKAGE]\nhash = 'nothing'");
        let install = tempfile::tempdir().unwrap();
        let (path, root) = (install.path().display(), sandbox.root.display());
        sandbox.write_program(&format!("{path}/bin/toy-shell"), "#!/bin/sh\necho version 1.0");
        let variables = format!(
            "INSTALL = '{path}/', SERVER = '27000@{name}:1@b', OWN = '{root}/x', PACKAGE = '/{name}'"
        );
        sandbox.write(
            "bitsweep.toml",
            format!("location_variables = ['SDK']\n[tools.toy]\nenv = {{ {variables} }}"),
        );
        sandbox.tools(install.path().join("bin")).env("BITSWEEP_CACHE", cache.path());
        rebuilt(sandbox.env("LM_LICENSE_FILE", format!("/{name}.lic")).env("SDK", format!("/opt/{name}")))
    };
    assert_eq!([runner("one"), runner("two")], ["compile fit pack", ""]);
}

#[test]
fn release_compares_the_variables() {
    let built = || {
        let mut sandbox = toy("env = ['REVISION']");
        rebuilt(
            sandbox.env("REVISION", "A").write("bitsweep.toml", "[tools.shell]\nenv = { MODE = 'debug' }"),
        );
        sandbox
    };
    let refuses = |sandbox: &Sandbox, reason| drop(sandbox.run(RELEASE).exits(1).says(reason));
    refuses(built().env("REVISION", "B"), "$REVISION has another value");
    refuses(built().replace("bitsweep.toml", "debug", "production"), "$MODE has another value");
    refuses(built().write("bitsweep.toml", ""), "$MODE is no longer an input");
    refuses(built().replace("bitsweep.toml", "{ ", "{ FAST = 1, "), "$FAST is a new input");
    built().replace("bitsweep.toml", "{ ", "{ SERVER = '1@a', ").run(RELEASE).exits(0).never_says("compared");
    built().env("REVISION", "").run(RELEASE).exits(0).says("$REVISION was not compared");
}

#[test]
fn a_name_that_is_no_variables_is_refused_at_its_line() {
    toy("env = ['A=1']").run("check").exits(2).says(&format!("{MANIFEST}:4")).says("A=1");
}
