use crate::support::repository;
use crate::{build_of, image_names, recorded, workspace};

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
