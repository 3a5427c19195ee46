//! What a person reads: advice that fits the miss, and text that fits the terminal.

use crate::support::toy::Toy;
use crate::support::{BINARY, Sandbox, repository};

/// A sweep of the scripted nextpnr, which reaches 80 MHz with every seed.
fn next_step_at(target_mhz: u32, flags: &str) -> (String, String) {
    let mut sandbox = Sandbox::new();
    let control = sandbox.path("control");
    sandbox.tools(repository("tests/sweep/commands")).env("CONTROL", control);
    sandbox.write("control/events", "").write("top.json", "design\n");
    let call = format!("nextpnr-toy --json top.json --asc top.asc --freq {target_mhz}");
    let text = sandbox.run(&format!("sweep --name top {flags} -- {call}")).exits(3).stdout();
    let next = text.lines().find_map(|line| line.strip_prefix("  next: ")).unwrap().to_owned();
    (next, text)
}

#[test]
fn the_first_advice_follows_the_size_of_the_miss() {
    for (target_mhz, size, first) in [
        (82, "small: the path must lose 3%", "the same command with `--more 4`"),
        (94, "not small: the path must lose 15%", "try other strategies"),
        (115, "large: the path must lose 31%", "shorten the failing paths, or lower the clock"),
    ] {
        let (next, text) = next_step_at(target_mhz, "--seeds 1,2");
        assert!(next.starts_with(first) && text.contains(size), "{text}");
        assert!(text.contains("`bitsweep explain top`"), "{text}");
    }
}

#[test]
fn a_design_that_never_routes_is_not_told_to_lower_its_clock() {
    let toy = Toy::passing(&[]);
    toy.on("implement", "echo cannot route; exit 1");
    toy.run("build --seeds 1,2").says("make the design smaller").never_says("lower the clock");
}

#[test]
fn the_list_of_all_runs_has_one_line_for_each_build() {
    let toy = Toy::passing(&[2]);
    toy.run("build --seeds 1").exits(3);
    toy.run("build --seeds 2").exits(0);
    let text = toy.run("status --all").exits(0).stdout();
    let rows = text.lines().skip(1).take_while(|line| !line.is_empty());
    let rows: Vec<String> =
        rows.map(|row| Vec::from_iter(row.split_whitespace().skip(1).take(7)).join(" ")).collect();
    assert_eq!(rows, ["demo on toy missed -1.000 ns 1", "demo on toy met +0.100 ns 1"]);
}

fn on_terminal(sandbox: &Sandbox, columns: usize, arguments: &str) -> String {
    let command = format!("stty rows 40 cols {columns}; '{BINARY}' {arguments}");
    let screen = sandbox.shell(&format!("TERM=dumb script -qec \"{command}\" /dev/null")).stdout();
    screen.replace("\r\n", "\n")
}

#[test]
fn a_terminal_gets_lines_that_fit_and_loses_no_word() {
    let toy = Toy::passing(&[]);
    toy.run("build --seeds 1,2").exits(3);
    for arguments in
        ["status", "status --all", "list boards", "list strategies ice40", "list flows", "logs nothing"]
    {
        let piped = toy.run(arguments).text();
        for columns in [60, 80] {
            let screen = on_terminal(&toy, columns, arguments);
            // A path or a run of options is left for the terminal to fold, so that it can be copied.
            let is_one_piece = |line: &str| !line.trim().contains(' ') || line.contains(": --");
            assert!(screen.lines().all(|line| line.len() <= columns || is_one_piece(line)), "{screen}");
            let words: Vec<&str> = screen.split_whitespace().collect();
            // A column that moves under its rows has its heading there in small letters.
            let is_heading = |word: &str| word.chars().all(|letter| letter.is_ascii_uppercase());
            assert!(
                piped.split_whitespace().all(|word| words.contains(&word) || is_heading(word)),
                "{screen}"
            );
        }
    }
}

#[test]
fn scripts_and_json_are_not_wrapped_on_a_terminal() {
    let toy = Toy::passing(&[]);
    for arguments in ["completions fish", "man", "schema board", "list flows --json"] {
        assert_eq!(on_terminal(&toy, 40, arguments), toy.run(arguments).stdout(), "{arguments}");
    }
}

#[test]
fn an_action_in_place_of_a_path_leads_to_its_image() {
    let toy = Toy::passing(&[1]);
    toy.run("verify demo").exits(2).says("it has no latest image");
    toy.run("build --seeds 1").exits(0);
    for command in ["verify", "timing", "inspect"] {
        toy.run(&format!("{command} demo")).exits(2).says("give Images/demo/toy/latest");
    }
}
