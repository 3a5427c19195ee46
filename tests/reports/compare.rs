//! Two builds side by side.

use serde_json::json;

use crate::*;

/// A kernel that was ported from OpenCL to oneAPI, lost Fmax and grew in memory.
fn ported() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("opencl/acl_quartus_report.txt", fixture(ACL_REPORT));
    sandbox.write("opencl/reports/lib/json/quartus.json", fixture("quartus/opencl.quartus.json"));
    let edits = [
        ("300.5", "210.35"),
        ("freq: 300", "freq: 210"),
        ("10,000,000", "25,000,000"),
        ("1,000 /", "1,400 /"),
    ];
    sandbox.write("gemm.prj/acl_quartus_report.txt", edited(ACL_REPORT, &edits));
    sandbox.write("gemm.prj/reports/resources/json/quartus.ndjson", fixture("quartus/oneapi.quartus.ndjson"));
    sandbox
}

#[test]
fn a_port_shows_what_grew_and_in_which_kernel() {
    let comparison = ported().run("compare --json opencl gemm.prj").exits(0).json();
    let change = |index: usize| {
        json!([comparison["changes"][index]["name"], comparison["changes"][index]["change_percent"]])
    };
    assert_eq!(
        [change(0), change(1), change(2)],
        [json!(["memory_bits", 150.0]), json!(["ram_blocks", 40.0]), json!(["fmax", -30.0])]
    );
    // The drain's ALMs grew fourfold, but they are nothing of the whole.
    let first = &comparison["modules"][0];
    assert_eq!([&first["within"], &first["name"]], ["kernel_feeder -> Feeder", "ram_blocks"]);
    assert_eq!(first["change"], 400.0);
}

#[test]
fn thresholds_make_it_a_check() {
    let sandbox = ported();
    let run = |threshold: &str| sandbox.run(&format!("compare opencl gemm.prj --fail-on '{threshold}'"));
    for threshold in ["fmax=-5%", "Fmax down 5%", "fmax=90MHz", "dsp=0,memory_bits=+149%"] {
        run(threshold).exits(1).says("Failed: ");
    }
    for threshold in ["fmax=-30%", "fmax=+1%", "ram_blocks=400", "dsp=0%"] {
        run(threshold).exits(0);
    }
    run("wns=-0.1ns").exits(2).says("do not both report");
    run("fmax").exits(2).says("such as fmax=-5%");
}

#[test]
fn vendors_are_compared_by_their_nearest_resources() {
    with_fixtures()
        .run(&format!("compare vivado {ACL_REPORT}"))
        .exits(0)
        .says("lut/alut")
        .says("differ in size");
}

#[test]
fn slack_is_compared_clock_by_clock_and_markdown_keeps_names_whole() {
    let sandbox = with_fixtures();
    sandbox.write("worse", edited(STA_SUMMARY, &[("0.210", "-0.090")]));
    let ran = sandbox.run(&format!("compare {STA_SUMMARY} worse --markdown --fail-on wns=-100ps")).exits(1);
    ran.says("| ddr\\|core\\_clk: wns | 0.210 ns | -0.090 ns | -0.300 ns |");
}

#[test]
fn a_sweeps_folder_stands_for_its_best_passing_build() {
    let sandbox = with_fixtures();
    sandbox
        .write("seeds/1/t.rpt", failing_summary())
        .write("seeds/2/t.rpt", edited(SUMMARY, &[("0.250", "0.100")]));
    assert_eq!(sandbox.run("compare --json vivado seeds").exits(0).json()["b"]["path"], "seeds/2");
    sandbox.run("compare vivado vivado/drc.rpt").exits(2).says("no Fmax, slack or resources");
}
