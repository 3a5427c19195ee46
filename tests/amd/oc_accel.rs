use crate::amd::{self, calls};
use crate::support::{Sandbox, repository};
use crate::{build, closes_later_after_one_synthesis, images};

#[test]
#[ignore = "needs g++ and iverilog"]
fn the_hbm_example_closes_on_a_later_trial_and_leaves_the_checkout_alone() {
    let mut sandbox = amd::sandbox();
    // The user's own configuration, in the checkout and in the shell, is for another action.
    sandbox.write("../oc-accel/.snap_config.sh", "export HLS_HELLOWORLD_512=y\n");
    sandbox.env("HLS_HELLOWORLD_512", "y");
    let before = sandbox.files("../oc-accel");
    let sandbox = closes_later_after_one_synthesis(sandbox);
    assert_eq!(calls(&sandbox, "place_design")[0], "place_design -directive Explore");
    assert_eq!(sandbox.files("../oc-accel"), before);
    sandbox.shell("git -C ../oc-accel diff --exit-code").exits(0);
    let kept = sandbox.files("Images/hbm_memcopy/oc-ad9h7/latest/");
    assert!(
        kept.iter().any(|name| name.ends_with("_25G_hbm_memcopy_HBM_OC-AD9H7_42_primary.bin")),
        "{kept:?}"
    );
}

#[test]
#[ignore = "needs iverilog"]
fn the_manifest_configures_the_checkout_from_any_folder() {
    let sandbox = amd::equip(Sandbox::named("my cards"), "vitis_hls");
    sandbox
        .append(
            "actions/cycle_counter/action.toml",
            "memory = \"ddr\"\nbus_width = 512\nphy_speed = \"20G\"\n",
        )
        .append(
            "actions/cycle_counter/action.toml",
            "config = [\"AXI_ID_WIDTH=5\"]\n[hooks]\nafter_synth = \"ila.tcl\"\n",
        )
        .write("actions/cycle_counter/ila.tcl", "create_debug_core ila_0 ila\n");
    let pair = images(&build(&sandbox, "cycle_counter --board 9v3 --seeds 1"));
    assert!(pair[0].ends_with("_20G_cycle_counter_SDRAM_OC-AD9V3_42_primary.bin"), "{pair:?}");
    assert!(sandbox.path(pair[0].replace("_primary.bin", ".ltx")).exists());
    let config = calls(&sandbox, "config ").join("\n");
    for line in [
        "FPGACARD=AD9V3",
        "SDRAM_USED=TRUE",
        "HBM_USED=FALSE",
        "HALF_WIDTH=TRUE",
        "PHY_SPEED=20.0",
        "AXI_ID_WIDTH=5",
        "USER_CLOCK=TRUE",
        "USER_CLOCK_FREQ=250",
    ] {
        assert!(config.contains(line), "no {line} in {config}");
    }
    sandbox.run("build cycle_counter").exits(2).says("has no memory `ddr`");
}

#[test]
#[ignore = "needs iverilog"]
fn a_change_to_the_checkouts_sources_rebuilds_and_its_own_output_does_not() {
    let sandbox = amd::sandbox();
    for (file, syntheses) in [("build/x.dcp", 1), ("logs/x.log", 1), ("hdl/x.v", 2)] {
        sandbox.write(format!("../oc-accel/hardware/{file}"), "x");
        build(&sandbox, "cycle_counter --seeds 1");
        assert_eq!(calls(&sandbox, "make synth").len(), syntheses, "{file}");
    }
}

#[test]
#[ignore = "needs g++ and iverilog"]
fn faults_of_the_action_and_of_the_site_are_told_apart() {
    let mut sandbox = amd::sandbox();
    sandbox.replace("actions/hbm_memcopy/action.toml", "hbm_ports = 2", "hbm_ports = 4");
    sandbox.run("build hbm_memcopy").exits(1).says("HBM_AXI_IF_NB");
    sandbox.replace("actions/cycle_counter/action_wrapper.v", "cycles + 1", "cycles +");
    sandbox.run("build cycle_counter").exits(1).says("actions/cycle_counter/action_wrapper.v:");
    sandbox.replace("actions/cycle_counter/action_wrapper.v", "module action_wrapper", "module mine");
    sandbox.run("build cycle_counter").exits(1).says("no source defines action_wrapper");
    std::fs::remove_file(sandbox.path("../oc-accel/hardware/oc-bip/README.md")).unwrap();
    sandbox.run("build cycle_counter").exits(5).says("git submodule update").never_says("its log ends");
    sandbox.env("OC_ACCEL_ROOT", "").run("build cycle_counter").exits(5).says("OC_ACCEL_ROOT");
}

#[test]
#[ignore = "needs iverilog"]
fn the_250_soc_gets_one_image_from_one_trial_that_is_still_gated() {
    let mut sandbox = amd::sandbox();
    let image = images(&build(&sandbox, "cycle_counter --board 250-SoC")).remove(0);
    assert!(image.ends_with("_noSDRAM_OC-BW250SOC_42.bin"), "{image}");
    sandbox
        .env("STAND_IN_CARD", "BW250SOC")
        .run("flash cycle_counter --board 250-SoC --slot 5 --yes")
        .exits(0);

    sandbox.env("STAND_IN_CLOSES", "never").env("STAND_IN_MISS", "hold");
    sandbox.append("actions/cycle_counter/action_wrapper.v", "// changed\n");
    sandbox.run("build cycle_counter --board 250-SoC").exits(3);
    assert_eq!(calls(&sandbox, "make image").len(), 2);
}

#[test]
#[ignore = "needs g++"]
fn the_hbm_example_copies_memory() {
    let sandbox = amd::sandbox();
    let bench = r#"
        #include "actions/hbm_memcopy/hbm_memcopy.cpp"
        #include <cassert>
        HostBeat host[200];
        HbmBeat hbm[2][800];
        uint32_t copy(Place source, Place target, uint32_t bytes) {
            Registers registers = {0, 0, {}, source, target, bytes, {}};
            hls_action(host, host, hbm[0], hbm[1], &registers);
            return registers.result;
        }
        int main() {
            static_assert(sizeof(Registers) == 124, "OC-Accel's size");
            const uint32_t bytes = 70 * 128;
            for (uint32_t at = 0; at < bytes; at++) host[at / 128].bytes[at % 128] = at % 251 + 1;
            assert(copy({0, 0, HOST}, {256, 0, HBM_PORT_0}, bytes) == SUCCESS);
            assert(copy({256, 0, HBM_PORT_0}, {0, 0, HBM_PORT_1}, bytes) == SUCCESS);
            assert(copy({0, 0, HBM_PORT_1}, {12800, 0, HOST}, bytes) == SUCCESS);
            assert(!memcmp(host, host + 100, bytes) && host[170].bytes[0] == 0);
            assert(copy({1, 0, HOST}, {0, 0, HBM_PORT_0}, 128) == FAILURE);
            assert(copy({0, 0, HOST}, {HBM_PORT_BYTES, 0, HBM_PORT_0}, 128) == FAILURE);
        }"#;
    sandbox.write("bench.cpp", bench).copy(&repository("tests/stand_ins/amd/include"), "include");
    sandbox.shell("g++ -Iinclude bench.cpp -o bench && ./bench").exits(0);
}

#[test]
#[ignore = "needs iverilog"]
fn a_changed_checkout_makes_an_image_stale_and_an_absent_one_is_said() {
    let mut sandbox = amd::sandbox();
    let checkout = sandbox.root.with_file_name("oc-accel");
    let setup = format!("[tools.vivado]\nsetup = 'export OC_ACCEL_ROOT={}'\n", checkout.display());
    sandbox.env("OC_ACCEL_ROOT", "").write("bitsweep.toml", setup);
    build(&sandbox, "cycle_counter --seeds 1");
    let release = |name: &str| sandbox.run(&format!("release cycle_counter --out {name}"));
    sandbox.write("../oc-accel/hardware/logs/x.log", "x");
    release("same.tar.gz").exits(0).never_says("OC_ACCEL_ROOT");
    sandbox.write("../oc-accel/hardware/hdl/x.v", "x");
    release("r.tar.gz").exits(1).says("what $OC_ACCEL_ROOT names has changed").says("--allow-stale");
    sandbox.write("bitsweep.toml", "");
    release("unset.tar.gz").exits(0).says("$OC_ACCEL_ROOT was not compared");
    sandbox.write("bitsweep.toml", "[tools.vivado]\nsetup = 'false'\n");
    release("no-tools.tar.gz").exits(0).says("was not compared").says("setup failed");
}

#[test]
#[ignore = "needs iverilog"]
fn an_ethernet_action_gets_the_mac_of_its_vivado_and_other_releases_a_warning() {
    for (version, is_doubted) in [("2019.2", false), ("2020.1", false), ("2024.2", true)] {
        let mut sandbox = amd::sandbox();
        sandbox.env("STAND_IN_VERSION", version);
        sandbox.append("actions/cycle_counter/action.toml", "config = ['ETHERNET_USED=\"TRUE\"']\n");
        let said = sandbox.run("build cycle_counter --seeds 1").exits(0).text();
        assert_eq!(said.contains("was made for vivado 2019.2..2020.2"), is_doubted, "{said}");
    }
}

#[test]
#[ignore = "needs iverilog"]
fn a_vhd_source_keeps_the_lines_that_its_configuration_selects() {
    let sandbox = amd::sandbox();
    // The stand-in refuses a library that no source is in.
    let vhdl = "entity action_wrapper is end;\nlibrary ddr; -- only for DDRI_USED=TRUE \n\
                library bare; -- only for DDRI_USED!=TRUE\nlibrary nvme; -- only for NVME_USED=TRUE\n";
    sandbox.write("actions/example/wrapper.vhd_source", vhdl);
    for (memory, kept) in [("none", "bare"), ("ddr", "ddr")] {
        let manifest =
            format!("board = '9v3'\nsources = ['wrapper.vhd_source']\nsettings.oc-accel.memory = '{memory}'");
        sandbox.write("actions/example/action.toml", manifest);
        sandbox.run("build example --seeds 1").exits(1).says(&format!("library {kept} is not known"));
    }
    sandbox.replace("actions/example/wrapper.vhd_source", "library ddr;", "");
    build(&sandbox, "example --seeds 1");
    assert!(calls(&sandbox, "add_files").iter().any(|call| call.ends_with("lmb_bram_I_0.mem")));
}

#[test]
#[ignore = "needs iverilog"]
fn another_users_checkout_builds_once_git_is_told_to_trust_it() {
    let mut sandbox = amd::sandbox();
    let (checkout, config) = (sandbox.root.with_file_name("oc-accel"), sandbox.path("../gitconfig"));
    sandbox.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").env("GIT_CONFIG_GLOBAL", config);
    let remedy = format!("git config --global --add safe.directory {}", checkout.display());
    sandbox.run("build cycle_counter --seeds 1").exits(5).says("dubious ownership").says(&remedy);
    sandbox.shell(&remedy).exits(0);
    build(&sandbox, "cycle_counter --seeds 1");
}

#[test]
#[ignore = "needs g++ and iverilog"]
fn hls_is_the_tool_that_oc_accel_would_pick_and_a_slow_path_is_shown() {
    let mut sandbox = amd::sandbox();
    sandbox.tools(repository("tests/stand_ins/amd/hls/vivado_hls")).env("STAND_IN_VERSION", "2020.1");
    sandbox.replace("actions/hbm_memcopy/action.toml", "clock = 200", "clock = 400");
    sandbox.run("build hbm_memcopy --seeds 1").exits(0).says("warning: Estimated clock period");
    assert_eq!(["vivado_hls", "vitis_hls"].map(|tool| calls(&sandbox, tool).len()), [1, 0]);
}

#[test]
fn doctor_misses_the_c_compiler_that_oc_accel_needs() {
    let sandbox = amd::sandbox();
    let hide = "type() { [[ $2 != cc ]] && builtin type \"$@\"; }";
    sandbox.write("bitsweep.toml", format!("[tools.vivado]\nsetup = '''{hide}'''\n"));
    sandbox.run("doctor").says("cc was not found on PATH").never_says("oc-accel: ready");
}
