//! A workspace with stand-ins for Vivado, HLS, OC-Accel and the programmers.
//! tests/stand_ins/amd/README.md says how to steer them.
#![allow(dead_code, reason = "each test program uses a part")]

use crate::support::{Sandbox, repository};

/// With the example actions `hbm_memcopy` and `cycle_counter`, whose default board is the OC-AD9H7.
pub fn sandbox() -> Sandbox {
    equip(Sandbox::new(), "vitis_hls")
}

pub fn equip(mut sandbox: Sandbox, hls_tool: &str) -> Sandbox {
    let stand_ins = repository("tests/stand_ins/amd");
    for action in ["actions/hbm_memcopy", "actions/cycle_counter"] {
        sandbox.copy(&repository(action), action);
    }
    sandbox.copy(&stand_ins.join("oc-accel"), "../oc-accel").write("../stand-ins/calls.log", "");
    let commit = "git -c user.name=test -c user.email=test@example.com commit -qm start";
    sandbox.shell(&format!("cd ../oc-accel && git init -q && git add -A && {commit}")).exits(0);
    let outside = sandbox.root.parent().unwrap().to_owned();
    sandbox
        .tools(stand_ins.join("bin"))
        .tools(stand_ins.join("flashers"))
        .tools(stand_ins.join("hls").join(hls_tool))
        .env("STAND_IN_DIR", outside.join("stand-ins"))
        .env("BITSWEEP_SYSFS", outside.join("sys"))
        .env("OC_ACCEL_ROOT", outside.join("oc-accel"))
        .env("XILINX_VIVADO", &stand_ins)
        .env("XILINXD_LICENSE_FILE", outside.join("none.lic"));
    sandbox
}

/// The commands that the stand-ins have been given and that start with `prefix`.
pub fn calls(sandbox: &Sandbox, prefix: &str) -> Vec<String> {
    let log = sandbox.read("../stand-ins/calls.log");
    log.lines().filter(|line| line.starts_with(prefix)).map(str::to_owned).collect()
}

/// Puts both PCI functions of an OpenCAPI card into the sandbox's own `/sys`.
pub fn plug_in(sandbox: &Sandbox, domain: &str, subsystem: &str) {
    for function in 0..2 {
        for (file, id) in [("vendor", "0x1014"), ("device", "0x062b"), ("subsystem_device", subsystem)] {
            sandbox
                .write(format!("../sys/bus/pci/devices/{domain}:00:00.{function}/{file}"), format!("{id}\n"));
        }
    }
}
