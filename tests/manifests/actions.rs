//! What a correct manifest means.

use serde_json::json;

use crate::support::Sandbox;
use crate::{MANIFEST, first_action, sources, with_action};

#[test]
fn values_keep_their_types_and_their_text() {
    let sandbox = with_action(
        r#"[parameters]
        WORDS = 0x200
        FAST = true
        GAIN = 1.0
        DIGITS = "512"
        TEXT = 'é "$x" [y] \n'
        ID = { raw = "32'h41449003" }
        REVISION = { stamp = "Commit" }"#,
    );
    let expected = json!({"WORDS": 512, "FAST": true, "GAIN": 1.0, "DIGITS": "512", "TEXT": "é \"$x\" [y] \\n",
        "ID": {"raw": "32'h41449003"}, "REVISION": {"stamp": "commit"}});
    assert_eq!(first_action(&sandbox)["parameters"], expected);
}

#[test]
fn a_clock_reads_the_same_in_every_spelling() {
    let clock =
        |text: &str| first_action(&with_action(&format!("clocks.clk = {text}")))["clocks"]["clk"].take();
    let plain = clock("\"80 MHz\"");
    assert_ne!(plain, clock("81"));
    for spelling in ["\"80MHz\"", "\"80 mhz\"", "80", "80.0", "\"80\"", "\"12.5 ns\""] {
        assert_eq!(clock(spelling), plain, "{spelling}");
    }
}

#[test]
fn seeds_have_four_forms_and_64_bits() {
    for (written, expected) in [
        ("\"1..16\"", "1..16"),
        ("\"2,3,63\"", "2,3,63"),
        ("[63, 2, \"4..5\", 2]", "63,2,4..5"),
        ("7", "7"),
        ("\"18446744073709551615\"", "18446744073709551615"),
    ] {
        let action = first_action(&with_action(&format!("sweep.seeds = {written}")));
        assert_eq!(action["sweep"]["seeds"], expected);
    }
}

#[test]
fn a_manifest_saved_on_windows_reads_like_a_clean_one() {
    let sandbox = with_action("sources = ['rtl\\*.v']\n[[generate]]\nrun = '''\nmake é\nmake b'''");
    let (clean, text) = (first_action(&sandbox), sandbox.read(MANIFEST));
    assert_eq!(clean["generate"][0]["run"], "make é\nmake b");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), utf16] {
        sandbox.write(MANIFEST, bytes);
        assert_eq!(first_action(&sandbox), clean);
        assert_eq!(sources(&sandbox, "a"), ["a/rtl/top.v"]);
    }
}

fn family() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in ["base/core.v", "base/go.v", "a/more.v", "a/only.v", "a/late.v"] {
        sandbox.write(format!("actions/{file}"), "");
    }
    sandbox.write(
        "actions/base/action.toml",
        r#"top = "t"
        board = "icestick"
        sources = ["core.v"]
        parameters = { A = 1, B = { stamp = "time" } }
        options.ice40 = { synth = ["-dsp"], implement = ["-x"] }
        boards.GO_BOARD.extra_sources = ["go.v"]"#,
    );
    sandbox.write(
        MANIFEST,
        r#"extends = "../base/action.toml"
        extra_sources = ["more.v"]
        parameters.B = { raw = "2" }
        options.ice40.synth = ["-abc9"]
        boards.go-board.extra_sources = ["late.v"]
        boards.icebreaker.sources = ["only.v"]"#,
    );
    sandbox
}

#[test]
fn tables_merge_and_lists_and_values_replace() {
    let action = first_action(&family());
    assert_eq!(action["parameters"], json!({"A": 1, "B": {"raw": "2"}}));
    assert_eq!(action["options"], json!({"ice40": {"synth": ["-abc9"], "implement": ["-x"]}}));
}

#[test]
fn each_path_is_relative_to_the_manifest_that_holds_it() {
    let sandbox = family();
    assert_eq!(sources(&sandbox, "a"), ["base/core.v", "a/more.v"]);
    assert_eq!(sources(&sandbox, "a --board Go-Board"), ["base/core.v", "a/more.v", "base/go.v", "a/late.v"]);
    assert_eq!(sources(&sandbox, "a --board icebreaker"), ["a/only.v"]);
}

#[test]
fn a_mistake_in_a_base_is_shown_in_the_base() {
    let sandbox = family();
    sandbox.replace("actions/base/action.toml", "core.v", "cor.v");
    sandbox.run("list sources a").exits(2).says("actions/base/action.toml:3:20").says("`core.v`?");
}

#[test]
fn the_workspace_is_found_from_below_and_an_action_by_its_folder() {
    let sandbox = with_action("sources = ['rtl/top.v']");
    for arguments in ["a -C actions/a/rtl", "actions/a/", "A"] {
        assert_eq!(sources(&sandbox, arguments), ["a/rtl/top.v"]);
    }
    sandbox.run("list -C ..").exits(2).says("no workspace").says("bitsweep init");
}

#[test]
fn a_description_cannot_drive_the_terminal() {
    with_action(r#"description = "red\u001b[31m""#)
        .run("list")
        .exits(0)
        .says("red [31m")
        .never_says("\u{1b}");
}
