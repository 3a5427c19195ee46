use crate::support::{Sandbox, repository};
use crate::{build_of, first_image, image_names, recorded, workspace};

const MANIFEST: &str = "actions/gemm_sycl/action.toml";

/// From 2023.1 the compiler fails and deletes the image when timing fails.
#[test]
fn an_error_with_failing_clocks_is_a_timing_miss() {
    let sandbox = workspace("* setup 63 met");
    sandbox.run("build gemm_sycl --seeds 2,3").exits(3).says("dcp_iopll_clk2x");
    let build = build_of(&sandbox.run("build gemm_sycl --seeds 2,3,63 --json").exits(0));
    assert_eq!(image_names(&build), ["gemm_sycl.fpga", "gemm_sycl.aocx"]);
    assert_eq!(recorded(&sandbox, "words", "-Xsseed").len(), 3);
    assert_eq!(recorded(&sandbox, "words", "-Xstarget")[0], "-Xstarget=intel_s10sx_pac:pac_s10");
    sandbox.shell("test -x Images/gemm_sycl/d5005/latest/gemm_sycl.fpga").exits(0);
}

#[test]
fn an_error_without_them_is_a_failure() {
    workspace("* too_big").run("build gemm_sycl --seeds 2").exits(1).says("does not fit");
}

/// Behind dpcpp the compiler's own timing check is off, so it says nothing.
#[test]
fn an_old_release_gets_its_own_spelling_and_is_judged_by_its_reports() {
    let mut sandbox = workspace("2 hold");
    sandbox.shell(&format!(
        "mkdir old; ln -s '{}' old",
        repository("tests/stand_ins/intel/bin/dpcpp").display()
    ));
    sandbox.env("STAND_IN_VERSION", "2022.1.0");
    sandbox.append("bitsweep.toml", "[tools.oneapi]\nsetup = 'PATH=$SANDBOX_ROOT/old:${PATH#*:}'\n");
    let build =
        build_of(&sandbox.run("build gemm_sycl --board d5005-usm --seeds 2,3 --jobs 1 --json").exits(0));
    assert_eq!(build["winner"]["seed"], 3);
    assert_eq!(recorded(&sandbox, "calls", "dpcpp -fintelfpga").len(), 2);
    assert_eq!(recorded(&sandbox, "words", "-Xsboard")[0], "-Xsboard=intel_s10sx_pac:pac_s10_usm");
}

#[test]
fn an_ofs_board_takes_its_package_from_the_environment() {
    let mut sandbox = workspace("");
    sandbox.run("build gemm_sycl --board n6001 --seeds 1").exits(5).says("OFS_ASP_ROOT");
    let package = sandbox.write("my asp/board_env.xml", "<board_env/>").path("my asp");
    sandbox.env("OFS_ASP_ROOT", &package);
    sandbox.run("build gemm_sycl --board n6001 --seeds 1 --strategies high-effort").exits(0);
    assert_eq!(
        recorded(&sandbox, "words", "-Xstarget"),
        [format!("-Xstarget={}:ofs_n6001", package.display())]
    );
}

/// Its log tells of a miss from before the clock is tuned, and the compiler exits 0 whatever the lists say.
#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn an_ofs_package_is_judged_by_the_lists_of_its_shell() {
    let mut sandbox = workspace("1 hold 2 silent 3 met:412");
    let package = sandbox.write("asp/board_env.xml", "<board_env/>").path("asp");
    sandbox.env("OPAE_PLATFORM_ROOT", "");
    sandbox.append(MANIFEST, &format!("[settings.oneapi]\npackage = {package:?}\n"));
    for (seed, code) in [(1, 3), (2, 4), (3, 0)] {
        sandbox.run(&format!("build gemm_sycl --board n6001 --seeds {seed}")).exits(code);
    }
    sandbox.run("verify Images").exits(0);
    sandbox.write("asp/hardware/ofs_n6001/board_spec.xml", "newer");
    sandbox.run("build gemm_sycl --board n6001 --seeds 3 --dry-run").exits(0).says("OFS_ASP_ROOT");

    sandbox.run("render gemm_sycl --board n6001 --seeds 3 --out by-hand").exits(0);
    sandbox.shell("make -C by-hand").exits(0);
    for folder in ["by-hand/compile/design.fpga.prj", "by-hand/compile/design.fpga.prj/fim_platform"] {
        sandbox.run(&format!("timing {folder}")).exits(0).says("412");
    }
}

fn with_host_program(seeds: &str) -> Sandbox {
    let sandbox = workspace(seeds);
    sandbox
        .write("actions/gemm_sycl/host.cpp", "#include \"options.hpp\"\nint main() {}\n")
        .write("actions/gemm_sycl/options.hpp", "// first\n")
        .replace(MANIFEST, "[\"gemm.cpp\"]", "['*.cpp']\nhost_sources = ['host.cpp']");
    sandbox
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn an_edit_to_host_code_runs_no_hardware_compile() {
    let sandbox = with_host_program("1 setup 2 unroutable");
    let seed = build_of(&sandbox.run("build gemm_sycl --jobs 1 --json").exits(0))["winner"]["seed"].clone();
    let compiles = recorded(&sandbox, "fits", "").len();

    sandbox.write("actions/gemm_sycl/options.hpp", "\nSYNTAX_ERROR\n");
    sandbox.run("build gemm_sycl --jobs 4").exits(1).says("actions/gemm_sycl/options.hpp:2");
    sandbox.write("actions/gemm_sycl/options.hpp", "UNDEFINED_FUNCTION\n");
    sandbox.run("build gemm_sycl --jobs 4").exits(1).says("undefined reference");
    sandbox.write("actions/gemm_sycl/options.hpp", "// second\n");
    sandbox.append(MANIFEST, "[options.oneapi]\nlink = ['-lm']\n");
    let build = build_of(&sandbox.run("build gemm_sycl --jobs 4 --json").exits(0));
    assert_eq!(image_names(&build), ["gemm_sycl.fpga", "gemm_sycl.aocx"]);
    let program = first_image(&sandbox, &build);
    assert!(program.contains("// second") && program.contains(&format!("-Xsseed={seed} ")));
    assert_eq!(recorded(&sandbox, "fits", "").len(), compiles);

    sandbox.append("actions/gemm_sycl/gemm.cpp", "// a kernel's edit\n");
    sandbox.run("build gemm_sycl --seeds 3").exits(0);
    assert_eq!(recorded(&sandbox, "fits", "").len(), compiles + 1);
    sandbox.run("reproduce Images/gemm_sycl/d5005/latest").exits(0);
}

#[test]
fn a_wrong_split_of_host_and_kernels_is_named() {
    let sandbox = with_host_program("");
    sandbox.append("actions/gemm_sycl/host.cpp", "// q.single_task(old);\nq.single_task<Add>(add);\n");
    let ran = sandbox.run("build gemm_sycl --seeds 1").exits(0);
    ran.says("actions/gemm_sycl/host.cpp:4: this kernel is in a host source").never_says("host.cpp:3");
    sandbox.append(MANIFEST, "[options.oneapi]\nlink = ['-Xshardware']\n");
    sandbox.run("check gemm_sycl").exits(2).says("must not build hardware");
    sandbox.replace(MANIFEST, "-Xshardware", "-lm").replace(MANIFEST, "['host.cpp']", "['*.cpp']");
    sandbox.run("check gemm_sycl").exits(2).says("leaves no file with a kernel");
    sandbox.append("actions/counter/action.toml", "host_sources = ['counter.v']\n");
    sandbox.run("check counter").exits(2).says("cannot link `host_sources`");
}
