//! `[tools.*]`, and the surroundings that a tool starts in.

use crate::support::repository;
use crate::{recorded, workspace};

/// Vendor set-up scripts need bash, read unset variables, and break other programs.
#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn setup_runs_under_bash_for_the_tool_alone() {
    let sandbox = workspace("");
    let generate = "[[generate]]\nrun = 'echo \"[${FROM_SETUP-}]\" > seen.txt'\noutputs = [\"seen.txt\"]\n";
    sandbox
        .write("init_env.sh", "parts=(a b)\nfalse\nexport FROM_SETUP=${parts[1]}$NEVER_SET\n")
        .append("bitsweep.toml", "[tools.aoc]\nsetup = 'source \"$SANDBOX_ROOT/init_env.sh\"'\n")
        .append("actions/vector_add/action.toml", generate);
    sandbox.run("build vector_add counter --seeds 1").exits(0);
    let mut seen = recorded(&sandbox, "surroundings", "FROM_SETUP");
    seen.sort();
    assert_eq!(seen, ["FROM_SETUP=", "FROM_SETUP=b"]);
    assert_eq!(sandbox.read("actions/vector_add/seen.txt"), "[]\n");
}

/// A decimal comma breaks vendor Tcl, and a prompt would wait for ever.
#[test]
fn a_tool_gets_a_fixed_locale_no_input_and_its_own_temporary_folder() {
    let mut sandbox = workspace("1 setup");
    sandbox.env("LC_ALL", "de_DE.UTF-8");
    sandbox
        .shell(&format!("echo typed | '{}' build vector_add --seeds 1,2 --jobs 1", crate::support::BINARY))
        .exits(0);
    let locales = recorded(&sandbox, "surroundings", "LC_ALL");
    assert!(locales.len() == 2 && locales.iter().all(|line| line.starts_with("LC_ALL=C")), "{locales:?}");
    assert_eq!(recorded(&sandbox, "surroundings", "stdin"), ["stdin=", "stdin="]);
    let folders = recorded(&sandbox, "surroundings", "TMPDIR=/");
    assert_ne!(folders[0], folders[1]);
}

#[test]
fn a_wrong_version_is_named_before_any_work() {
    let sandbox = workspace("");
    sandbox.append("bitsweep.toml", "[tools.aoc]\nversion = \"19.4..20.3\"\n");
    sandbox.run("build vector_add").exits(5).says("19.2").says("19.4..20.3");
    assert_eq!(recorded(&sandbox, "words", ""), [""; 0]);
}

#[test]
fn a_missing_variable_is_named_before_any_work_and_setup_may_give_it() {
    let mut sandbox = workspace("");
    sandbox.env("AOCL_BOARD_PACKAGE_ROOT", "").env("OPAE_PLATFORM_ROOT", "");
    sandbox.run("build vector_add").exits(5).says("AOCL_BOARD_PACKAGE_ROOT");
    sandbox.run("build echo").exits(5).says("OPAE_PLATFORM_ROOT");
    assert_eq!(recorded(&sandbox, "words", ""), [""; 0]);

    let platform = repository("tests/stand_ins/intel/platform");
    sandbox.append(
        "bitsweep.toml",
        &format!("[tools.quartus]\nsetup = 'export OPAE_PLATFORM_ROOT={platform:?}'\n"),
    );
    sandbox.run("build echo --seeds 1").exits(0);
}

#[test]
fn a_changed_board_package_is_compiled_again() {
    let mut sandbox = workspace("");
    let package = sandbox.path("package");
    sandbox.env("AOCL_BOARD_PACKAGE_ROOT", package);
    for text in ["shell", "shell", "newer shell"] {
        sandbox
            .write("package/hardware/pac_s10_dc/build/dcp.qdb", text)
            .run("build vector_add --seeds 1")
            .exits(0);
    }
    assert_eq!(recorded(&sandbox, "words", "-seed").len(), 2);
}

#[test]
fn a_changed_package_of_the_sycl_compiler_is_a_changed_input() {
    let mut sandbox = workspace("");
    let (sdk, database) = (sandbox.path("sdk"), "sdk/board/intel_s10sx_pac/hardware/pac_s10/dcp.qdb");
    sandbox.copy(&crate::support::repository("tests/stand_ins/intel/sdk"), "sdk").write(database, "shell");
    sandbox.env("INTELFPGAOCLSDKROOT", sdk).run("build gemm_sycl --seeds 1").exits(0);
    sandbox.write(database, "newer shell");
    sandbox.run("build gemm_sycl --seeds 1 --dry-run").exits(0).says("INTELFPGAOCLSDKROOT").says("compile");
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn each_image_has_its_programmer() {
    let sandbox = workspace("");
    sandbox.run("build vector_add echo counter --seeds 1").exits(0);
    for (action, command) in
        [("vector_add", "aocl program acl0"), ("echo", "fpgasupdate"), ("counter", "counter.sof@2")]
    {
        sandbox.run(&format!("flash {action} --dry-run")).exits(0).says(command);
    }
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn another_quartus_or_a_patch_to_it_is_compiled_again() {
    let mut sandbox = workspace("");
    let root = sandbox.path("quartus");
    sandbox.env("QUARTUS_ROOTDIR_OVERRIDE", root);
    for patches in ["", "", "Patches 0.01dc"] {
        let script = format!("#!/bin/sh\necho Version 19.2.0 Build 57 {patches} SJ Pro Edition\n");
        sandbox.write("quartus/bin/quartus_sh", script).shell("chmod +x quartus/bin/quartus_sh");
        sandbox.run("build vector_add gemm_sycl --seeds 1").exits(0);
    }
    assert_eq!(recorded(&sandbox, "fits", "").len(), 4);
}

#[test]
fn setvars_runs_although_the_shell_has_sourced_it_and_flash_uses_it_too() {
    let mut sandbox = workspace("");
    let setvars =
        "[ -z \"$SETVARS_COMPLETED\" ] || return 3\nexport SETVARS_COMPLETED=1 PATH=$PWD/sdk:$PATH\n";
    sandbox
        .env("SETVARS_COMPLETED", "1")
        .write("setvars.sh", setvars)
        .write("sdk/aocl", "#!/bin/sh\necho aocl was given \"$@\"\n")
        .append("bitsweep.toml", "[tools.oneapi]\nsetup = 'source ./setvars.sh'\n")
        .shell("chmod +x sdk/aocl");
    sandbox.run("build gemm_sycl --seeds 1").exits(0);
    sandbox.run("flash gemm_sycl --yes").exits(0).says("aocl was given program acl0");
}
