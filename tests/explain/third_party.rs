//! One line of someone else's design is made slow, and must be blamed first.

use serde_json::Value;

use crate::place;
use crate::support::{Sandbox, provided, repository};

/// Returns what `explain` says, once it has blamed the line that holds `slow` first.
#[track_caller]
fn blames_first(sandbox: &Sandbox, file: &str, (fast, slow): (&str, &str), flags: &str) -> Value {
    sandbox.replace(file, fast, slow);
    let line = 1 + sandbox.read(file).lines().position(|line| line.contains(slow)).unwrap();
    sandbox.run(&format!("build {flags}")).exits(3).says(&format!("{file}:{line}: ")).says(slow);
    let explained = sandbox.run("explain --json").exits(0).json()["builds"][0].clone();
    assert_eq!(place(&explained["sources"][0]), format!("{file}:{line}"), "{explained:#}");
    assert_eq!(place(&explained["paths"][0]["sources"][0]), format!("{file}:{line}"), "{explained:#}");
    assert_eq!(explained["sources"][0]["guessed"], false);
    explained
}

fn picorv32(top: &str, file: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&provided("BITSWEEP_PICORV32").join(file), "actions/core/core.v");
    let action = format!(
        "top = '{top}'\npart = 'iCE40HX8K-CT256'\nsources = ['core.v']\nclocks.clk = '90 MHz'\n\
         options.ice40.implement = ['--pcf-allow-unconstrained']\n"
    );
    sandbox.write("actions/core/action.toml", action);
    sandbox
}

#[test]
#[ignore = "needs the Python packages"]
fn a_product_in_the_timer_of_serv() {
    let sandbox = Sandbox::new();
    sandbox.copy(&repository("tests/fixtures/designs/serv.toml"), "actions/serv/action.toml");
    for folder in ["rtl", "servant", "sw/blinky.hex", "data/go_board.pcf"] {
        sandbox.copy(&provided("BITSWEEP_SERV").join(folder), &format!("actions/serv/serv/{folder}"));
    }
    let change = ("mtime <= mtime + 'd1;", "mtime <= mtime + mtime[7:0] * mtime[15:8] + 'd1;");
    let explained = blames_first(&sandbox, "actions/serv/serv/servant/servant_timer.v", change, "--seeds 1");
    assert_eq!(explained["paths"][0]["to"], "servant.genblk1.timer.mtime");
}

#[test]
#[ignore = "needs the Python packages"]
fn a_remainder_in_the_uart_of_picosoc_mapped_by_abc9() {
    let sandbox = picorv32("simpleuart", "picosoc/simpleuart.v");
    let change = ("send_bitcnt <= send_bitcnt - 1;", "send_bitcnt <= send_pattern[7:0] % cfg_divider[3:0];");
    let explained =
        blames_first(&sandbox, "actions/core/core.v", change, "--seeds 1 --strategies no-enables");
    assert_eq!(explained["sources"][0]["what"], "divider");
}

#[test]
#[ignore = "needs the Python packages"]
fn a_long_comparison_in_the_multiplier_of_picorv32() {
    let sandbox = picorv32("picorv32_pcpi_mul", "picorv32.v");
    let change = ("mul_finish <= 1;", "mul_finish <= {rd, rs1} > {rs2, rd};");
    let explained = blames_first(&sandbox, "actions/core/core.v", change, "--seeds 1");
    assert_eq!(
        (&explained["sources"][0]["what"], &explained["paths"][0]["to"]),
        (&"comparison".into(), &"mul_finish".into())
    );
}
