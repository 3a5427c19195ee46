//! Random awkward text goes through each quoting function into the real interpreter, and must come back.

use std::path::Path;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::*;

const AWKWARD: &str = r#"[ -~\t\n\r\x01\x1a\x7f"'$\\{}\[\]`;#éß日]{0,12}"#;

fn samples(pattern: &'static str) -> Vec<String> {
    let mut runner = TestRunner::deterministic();
    let random = (0..300).map(|_| pattern.new_tree(&mut runner).unwrap().current());
    let chosen = ["a b", "$(x)", "[exit]", "{", "end\\", "~", "#", "a;", "??=", "// x", "é"];
    random.chain(chosen.map(str::to_owned)).collect()
}

fn run(dir: &Path, file: &str, script: String, command: &str) -> String {
    std::fs::write(dir.join(file), script).unwrap();
    duct::cmd!("bash", "-ec", command).dir(dir).env("LC_ALL", "C").read().unwrap()
}

/// `line` must print its text and then a NUL.
fn round_trip(head: &str, line: impl Fn(&str) -> String, tail: &str, command: &str) {
    let texts = samples(AWKWARD);
    let lines: String = texts.iter().map(|text| line(text) + "\n").collect();
    let output =
        run(tempfile::tempdir().unwrap().path(), "script", format!("{head}\n{lines}{tail}"), command);
    assert_eq!(output.split_terminator('\0').collect::<Vec<_>>(), texts);
}

#[test]
fn bash_reads_back_what_was_quoted() {
    round_trip("", |text| format!(r"printf '%s\0' {}", sh(text)), "", "bash script");
}

#[test]
fn make_reads_back_what_was_quoted() {
    let line = |text: &str| format!("\t@printf '%s\\0' {}", make(text));
    round_trip("SHELL := bash\nall:", line, "", "make -sf script");
}

#[test]
fn tcl_reads_back_what_was_quoted_even_in_a_braced_body() {
    let line = |text: &str| format!("if 1 {{ puts -nonewline [lindex [list {}] 0]\\0 }}", tcl(text));
    round_trip("fconfigure stdout -encoding utf-8 -translation lf", line, "", "tclsh script");
}

#[test]
fn a_c_compiler_reads_back_what_was_quoted() {
    let line = |text: &str| format!("fputs({}, stdout); putchar(0);", c_string(text));
    round_trip("#include <stdio.h>\nint main(void) {", line, "}", "cc -std=c99 -xc script && ./a.out");
}

#[test]
fn yosys_opens_the_file_that_was_named() {
    let dir = tempfile::tempdir().unwrap();
    let names: Vec<String> = (samples(r"[ -!#-.0-~é;#]{0,12}").iter().enumerate())
        .map(|(index, text)| format!("f{index}{}", text.replace('/', "")))
        .collect();
    let script = names.iter().map(|name| format!("write_rtlil {}\n", yosys(name).unwrap())).collect();
    run(dir.path(), "script.ys", script, "yosys -q script.ys");
    for name in names {
        assert!(dir.path().join(&name).exists(), "{name}");
    }
    assert!(yosys("a\"b").is_err());
}

#[test]
fn yosys_reads_back_a_string_from_a_macro() {
    let texts = samples(AWKWARD);
    let mut script = String::from("module strings;\n");
    for (index, text) in texts.iter().enumerate() {
        let bits: String = format!("<{text}").bytes().map(|byte| format!("{byte:02x}")).collect();
        script += &format!("`define S{index} {}\n", verilog_string(&format!("<{text}")));
        script += &format!("if (`S{index} != 512'h{bits}) wrong_{index} found();\n");
    }
    let command = "yosys -q -p 'read_verilog strings.v; hierarchy -check -top strings' && echo same";
    assert_eq!(
        run(tempfile::tempdir().unwrap().path(), "strings.v", script + "endmodule\n", command),
        "same"
    );
}

#[test]
fn vhdl_doubles_quotes_and_keeps_its_decimal_point() {
    assert_eq!(vhdl_string("a\"b\\").unwrap(), r#""a""b\""#);
    assert!(vhdl_string("a\nb").is_err());
    assert_eq!([real(2.0), real(1e-7), real(1.5e300)], ["2.0", "1.0e-7", "1.5e300"]);
}
