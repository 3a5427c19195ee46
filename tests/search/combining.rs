//! Choices, and how the search combines them.

use serde_json::Value;

use crate::support::toy::Toy;
use crate::support::{Ran, wait_until};
use crate::{MANIFEST, slack_ps, trials};

const FLOW: &str = "templates/toy/flow.toml";

/// Each name is a choice that adds its own flag to synthesis, with further lines of TOML.
fn with_choices(choices: &[(&str, &str)]) -> Toy {
    let toy = Toy::passing(&[]);
    for (name, more) in choices {
        toy.append(FLOW, &format!("[[choices]]\nname = '{name}'\noptions.synth = ['-{name}']\n{more}\n"));
    }
    toy.on("implement", "has() { grep -c -- \"-$1\" ../synth/netlist.txt || true; }");
    toy
}

fn strategies(document: &Value) -> Vec<&str> {
    trials(document).iter().map(|trial| trial["strategy"].as_str().unwrap()).collect()
}

#[test]
fn stock_goes_first_then_the_best_guess_and_the_search_learns_what_each_choice_is_worth() {
    let toy = with_choices(&[("a", "gain = 4"), ("b", "gain = 2"), ("c", "gain = -1"), ("d", "gain = 1")]);
    toy.on("implement", &slack_ps("luck - 1150 + 300 * ($(has a) - $(has b) + $(has c) + $(has d))"));
    let document = toy.run("build --json --jobs 1 --max-trials 40").exits(0).json();
    assert_eq!(strategies(&document)[..2], ["default", "a+b+d"]);
    assert_eq!(document["builds"][0]["winner"]["strategy"], "a+c+d");
    assert!(toy.count("start synth") < 12, "there are 16 netlists: {:?}", strategies(&document));
    toy.run("reproduce demo").exits(0);
    toy.run("build --seeds 1 --strategies a+d+e").exits(2).says("unknown strategy");
    assert_eq!(strategies(&toy.run("build --json --seeds 7").exits(3).json()), ["default"]);
}

#[test]
fn stock_seeds_keep_their_share_while_they_have_a_chance() {
    let toy = with_choices(&[("a", "gain = 20"), ("b", "gain = 20")]);
    toy.on("implement", &slack_ps("luck - 420 + 10 * $(has a)"));
    toy.on_seed(3, "[ $strategy != default ] || slack=0.001");
    let document = toy.run("build --json --jobs 1 --max-trials 18").exits(0).json();
    assert_eq!(document["builds"][0]["winner"]["strategy"], "default");
}

#[test]
fn a_netlist_is_not_placed_again_under_another_name() {
    let toy = with_choices(&[("a", "gain = 5"), ("idle", "gain = 5"), ("b", "")]);
    toy.replace("templates/toy/synth.sh.hbs", ">> netlist.txt", "| sed 's/ -idle//' >> netlist.txt");
    toy.on("implement", "echo $seed $(tail -1 ../synth/netlist.txt) >>\"$TOY/placed\"");
    toy.on("implement", &slack_ps("luck - 500"));
    toy.run("build --jobs 1 --max-trials 30").exits(3).says("its netlist is the same as that of strategy");
    toy.shell("sort control/placed | uniq -d").exits(0).never_says("options");

    let again = toy.run("build --json --jobs 1 --max-trials 1 --strategies a+idle").exits(3).json();
    assert_eq!((&trials(&again)[0]["seed"], &trials(&again)[0]["verdict"]), (&1.into(), &"failed".into()));
}

#[test]
fn choices_that_together_change_nothing_are_all_left_out() {
    let toy =
        with_choices(&[("idle1", "gain = 9"), ("idle2", "gain = 9"), ("a", "gain = -9"), ("b", "gain = -9")]);
    toy.replace("templates/toy/synth.sh.hbs", ">> netlist.txt", "| sed 's/ *-idle.//g' >> netlist.txt");
    toy.on("implement", &slack_ps("luck - 500"));
    let document = toy.run("build --json --jobs 1 --max-trials 30").exits(3).json();
    let tried = strategies(&document);
    assert_eq!(tried[1], "idle1+idle2");
    assert!(tried.iter().any(|name| name.contains('a') && *name != "default"), "{tried:?}");
    assert!(tried[2..].iter().all(|name| !name.contains("idle")), "{tried:?}");
}

#[test]
fn a_users_strategy_that_repeats_a_combination_does_not_make_its_choices_idle() {
    let toy = with_choices(&[("a", "gain = 9"), ("b", "gain = 9"), ("c", "gain = -9")]);
    toy.append(MANIFEST, "[strategies.mine]\nsynth = ['-a', '-b', '-idle']\n");
    toy.replace("templates/toy/synth.sh.hbs", ">> netlist.txt", "| sed 's/ -idle//' >> netlist.txt");
    toy.on("implement", &slack_ps("luck - 500"));
    let document = toy.run("build --json --jobs 1 --max-trials 40").exits(3).json();
    let tried = strategies(&document);
    let repeat = ["mine", "a+b"].map(|name| tried.iter().position(|other| *other == name).unwrap());
    assert!(tried[repeat[0].max(repeat[1])..].contains(&"a+b+c"), "{tried:?}");
}

#[test]
fn a_combination_with_the_options_of_a_named_strategy_goes_by_that_name() {
    let toy = with_choices(&[("a", "gain = 9"), ("b", "gain = 9")]);
    toy.append(MANIFEST, "[strategies.mine]\nsynth = ['-a', '-b']\n");
    toy.on("implement", &slack_ps("luck - 500"));
    let document = toy.run("build --json --jobs 1").exits(3).json();
    assert_eq!(strategies(&document)[1], "mine");
    assert!(!strategies(&document).contains(&"a+b"));
    toy.run("build --seeds 1 --strategies a+b").exits(3);
}

#[test]
fn a_choice_that_moves_registers_needs_the_users_leave() {
    let toy = with_choices(&[("retime", "gain = 9\nmoves_registers = true")]);
    toy.on("implement", &slack_ps("luck - 500 + 900 * $(has retime)"));
    toy.run("build").exits(3).never_says("retime");
    toy.run("build --move-registers --more 2").exits(0).says("retime");
}

#[test]
fn a_strategy_that_moves_registers_needs_that_leave_too_or_its_name() {
    for asking in ["--move-registers", "--strategies retime"] {
        let toy = with_choices(&[]);
        toy.append(
            FLOW,
            "[[strategies]]\nname = 'retime'\noptions.synth = ['-retime']\nmoves_registers = true\n",
        );
        toy.on("implement", &slack_ps("luck - 500 + 900 * $(has retime)"));
        toy.run("build --max-trials 4").exits(3).never_says("retime");
        toy.append("actions/demo/demo.v", "// edited\n")
            .run(&format!("build {asking}"))
            .exits(0)
            .says("retime");
    }
}

#[test]
fn a_rule_that_only_a_choice_breaks_costs_that_choice_and_not_the_build() {
    let toy = with_choices(&[("big", "gain = 10")]);
    toy.append(MANIFEST, "[policy]\nerrors = ['Synth 8-327']\n");
    let warn = "echo 'CRITICAL WARNING: [Synth 8-327] inferring a latch'";
    toy.on(
        "implement",
        &format!("slack=0.100; if [ $strategy = big ]; then {warn}; else {}; fi", Toy::gate("stock")),
    );
    let build = toy.spawn("build --json --jobs 2");
    let has_failed =
        || toy.shell("grep -qs '\"verdict\":\"failed\"' .bitsweep/runs/*/journal.jsonl").0.status.success();
    wait_until("the choice has failed", has_failed);
    toy.open("stock");
    assert_eq!(Ran::from(build).exits(0).json()["builds"][0]["winner"]["strategy"], "default");

    toy.on("implement", warn).append("actions/demo/demo.v", "// edited\n");
    toy.run("build --jobs 2").exits(3).says("Synth 8-327");
}

#[test]
fn a_hint_in_the_log_brings_its_choice_forward() {
    for (printed, second) in [("carry", "a"), ("enable", "b")] {
        let hinted = |word: &str| format!("group = 'g'\nhint = '(?m)^ends at {word}'\nhinted_gain = 15");
        let toy = with_choices(&[("a", &hinted("carry")), ("b", &hinted("enable"))]);
        toy.on("implement", &format!("echo ends at {printed}"));
        assert_eq!(strategies(&toy.run("build --json --jobs 1 --max-trials 2").exits(3).json())[1], second);
    }
}

#[test]
fn a_small_further_gain_goes_first_only_if_it_costs_little_time() {
    for (cost, second) in [(1.0, "strong"), (1.5, "quick")] {
        let strong = format!("group = 'g'\ngain = 22\ncost = {cost}");
        let toy = with_choices(&[("quick", "group = 'g'\ngain = 20"), ("strong", &strong)]);
        assert_eq!(strategies(&toy.run("build --json --jobs 1 --max-trials 2").exits(3).json())[1], second);
    }
}

#[test]
fn a_choice_whose_tool_fails_costs_the_build_nothing() {
    let toy = with_choices(&[("bad", "gain = 9"), ("good", "")]);
    toy.append(
        "templates/toy/synth.sh.hbs",
        "if grep -q -- -bad netlist.txt; then echo 'ERROR: no'; exit 1; fi\n",
    );
    toy.on("implement", &slack_ps("luck - 500 + 900 * $(has good)"));
    assert_eq!(toy.run("build --json --jobs 1").exits(0).json()["builds"][0]["winner"]["strategy"], "good");
}

#[test]
fn a_wrong_choice_is_refused_with_its_place() {
    for (name, wrong, said) in [
        ("a+b", "", "cannot name a choice"),
        ("a", "needs = ['later']", "earlier choice"),
        ("a", "gain = nan", "must lie between"),
        ("a", "cost = 0", "between 0.1 and 10"),
        ("a", "hint = 'x'", "go together"),
    ] {
        with_choices(&[(name, wrong)]).run("check").exits(2).says(said).says("flow.toml");
    }
}
