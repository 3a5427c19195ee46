//! Files that are not what they should be, and files that only look different.

use std::io::Write;

use crate::*;

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn what_is_no_report_is_refused_with_its_cause() {
    let packed = gzipped(fixture(SUMMARY).as_bytes());
    let cases: [(&[u8], &str); 5] = [
        (b"", "is empty"),
        (&[0; 4096], "is a binary file"),
        (b"\x7fELF\x02\x01\x01", "emulator build"),
        (b"All user specified timing constraints are met.\n", "not a report in any known format"),
        (&packed[..packed.len() / 2], "cannot read"),
    ];
    let sandbox = Sandbox::new();
    for (content, cause) in cases {
        for command in ["timing file", "inspect file", "compare file file"] {
            sandbox.write("file", content).run(&format!("{command} --json")).exits(2).says(cause).json();
        }
    }
    sandbox.run("timing nowhere").exits(2).says("nowhere");
}

/// When a new version changes a report, a parser that returns zeros passes every build.
#[test]
fn a_changed_layout_is_never_a_number() {
    for edit in [("WNS(ns)", "WNS(ps)"), ("0.250", "0,250"), ("Design Timing Summary", "Overview")] {
        assert_ne!(judged(edited(SUMMARY, &[edit]), 4)["verdict"], "met");
    }
    judged(edited(STA_SUMMARY, &[("Slack :", "Margin :")]), 4);
    let sandbox = with_fixtures();
    sandbox.replace("vivado/utilization.rpt", "Slice LUTs", "Lookups");
    let ran = sandbox.run("inspect --json vivado/utilization.rpt").exits(4).says("lacks the `lut` count");
    assert_eq!(ran.json()["resources"], serde_json::json!({}));
}

#[test]
fn a_passing_report_that_is_cut_is_incomplete() {
    for name in [SUMMARY, STA_SUMMARY, "quartus/top.sta.rpt", "nextpnr/report.json", "nextpnr/nextpnr.log"] {
        let text = fixture(name);
        let line_end = text[..text.len() * 4 / 5].rfind('\n').unwrap() + 1;
        assert_eq!(judged(&text[..line_end], 4)["verdict"], "incomplete", "{name}");
    }
}

#[test]
fn line_ends_marks_stray_bytes_and_gzip_change_nothing() {
    let sandbox = with_fixtures();
    for name in sandbox.files(".") {
        let text = fixture(&name);
        let inspected =
            |bytes: &[u8]| sandbox.write("file", bytes).run("inspect --json file").exits(0).json();
        let clean = inspected(text.as_bytes());
        assert_eq!(
            inspected(&gzipped(format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes())),
            clean,
            "{name}"
        );
        if let Some(date) = text.find(" Mar ") {
            let latin = [&text.as_bytes()[..date], b" M\xe4r ", &text.as_bytes()[date + 5..]].concat();
            assert_eq!(inspected(&latin), clean, "{name}");
        }
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = with_fixtures();
    let file = std::fs::File::options().append(true).open(sandbox.path(SUMMARY)).unwrap();
    file.set_len(3 << 30).unwrap();
    sandbox.run(&format!("timing {SUMMARY}")).exits(2).says("limit of 2 GB");
    sandbox.run("timing vivado").exits(4).says("limit of 2 GB");

    let mut packed = gzipped(fixture(SUMMARY).as_bytes());
    packed.resize(4 << 20, 0);
    packed.extend((3_u32 << 30).to_le_bytes());
    sandbox.write("huge.gz", packed).run("timing huge.gz").exits(2).says("limit of 2 GB");
}
