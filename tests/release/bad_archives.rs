//! Archives that were cut, altered or made by something else.

use std::io::{Read, Write};

use sha2::{Digest, Sha256};
use tar::EntryType;

use crate::fixture::*;
use crate::support::Sandbox;

const RESUM: &str = "find . -type f ! -name SHA256SUMS -printf '%P\\0' | xargs -0 sha256sum > SHA256SUMS";

/// Unpacks r.tar.gz into x/, runs `change` there, and packs it as bad.tar.gz.
fn repack(sandbox: &Sandbox, change: &str) {
    let script = format!("rm -rf x; mkdir x; cd x; tar xzf ../r.tar.gz; {change}; tar czf ../bad.tar.gz .");
    sandbox.shell(&script).exits(0);
}

/// r.tar.gz with one more entry, whose header is written without the tar crate's checks.
fn with_entry(sandbox: &Sandbox, name: &str, kind: EntryType, size: u64) {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    let mut original = Vec::new();
    flate2::read::GzDecoder::new(&bytes(sandbox, "r.tar.gz")[..]).read_to_end(&mut original).unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&[header.as_bytes(), &original[..]].concat()).unwrap();
    sandbox.write("bad.tar.gz", gzip.finish().unwrap());
}

#[test]
fn altered_missing_and_extra_files_are_named() {
    let sandbox = released();
    repack(&sandbox, ":");
    sandbox.run("verify bad.tar.gz").exits(0);
    for (change, cause) in [
        ("echo x >> demo/*/*/demo.rbf".to_owned(), "demo.rbf\" was altered"),
        (format!("echo x >> demo/*/*/demo.rbf; {RESUM}"), "not the one in manifest.json"),
        (format!("echo x >> demo/*/*/sources/{SOURCE}; {RESUM}"), "is not the source"),
        (format!("echo >> demo/*/*/manifest.json; {RESUM}"), "not the one that release.json names"),
        (format!("echo '{{}}' > provenance.intoto.json; {RESUM}"), "is not about the images"),
        ("rm demo/*/*/reports/join/timing.txt".into(), "timing.txt\" is missing"),
        ("touch extra".into(), "extra file \"extra\""),
        (format!("touch extra; {RESUM}"), "extra file \"extra\""),
        ("rm release.json".into(), "not a bitsweep release"),
        ("sed -i 's/\"format\": 1/\"format\": 2/' release.json".into(), "archive format 2, newer"),
    ] {
        repack(&sandbox, &change);
        sandbox.run("verify bad.tar.gz").exits(1).says(cause);
    }
}

#[test]
fn links_and_escaping_paths_are_refused_and_nothing_is_written() {
    let mut sandbox = released();
    let temporary = sandbox.path("tmp");
    std::fs::create_dir(&temporary).unwrap();
    sandbox.env("TMPDIR", &temporary);
    let absolute = format!("{}/escaped", temporary.display());
    for (name, kind, size, cause) in [
        ("../escaped", EntryType::Regular, 0, "`..`"),
        ("a/../../escaped", EntryType::Directory, 0, "`..`"),
        (&absolute, EntryType::Regular, 0, "absolute path"),
        ("link", EntryType::Symlink, 0, "is a link"),
        ("link", EntryType::Link, 0, "is a link"),
        ("pipe", EntryType::Fifo, 0, "not a plain file"),
        ("README.md", EntryType::Regular, 0, "clashes"),
        ("demo", EntryType::Regular, 0, "clashes"),
        ("huge", EntryType::Regular, 17 << 30, "limit of 16.0 GB"),
        ("name", EntryType::GNULongName, 1 << 30, "name longer"),
    ] {
        with_entry(&sandbox, name, kind, size);
        sandbox.run("verify bad.tar.gz").exits(1).says(cause);
        assert!(names(&sandbox, "tmp").is_empty(), "{name}");
    }
    sandbox.run("verify r.tar.gz --max-size 2K").exits(1).says("limit of 2.0 KB");
}

#[test]
fn a_cut_or_extended_archive_is_refused() {
    let sandbox = released();
    let whole = bytes(&sandbox, "r.tar.gz");
    for length in [0, 5, 100, whole.len() / 2, whole.len() - 9, whole.len() - 1] {
        sandbox.write("bad.tar.gz", &whole[..length]).run("verify bad.tar.gz").exits(1).says("cut short");
    }
    sandbox.write("bad.tar.gz", whole.repeat(2)).run("verify bad.tar.gz").exits(1).says("extra data");
}

/// The verdict must come from the reports, and never from what a manifest says of them.
#[test]
fn a_manifest_whose_hashes_all_hold_cannot_outvote_its_reports() {
    let sandbox = built();
    let hash = |text: &str| Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let (report, manifest) = (format!("{LATEST}/reports/join/timing.txt"), format!("{LATEST}/manifest.json"));
    let before = hash(&sandbox.read(&report));
    sandbox.replace(&report, "0.250", "-.250").replace(&manifest, &before, &hash(&sandbox.read(&report)));
    sandbox.replace(&manifest, sandbox.json(&manifest)["seal"].as_str().unwrap(), "");
    sandbox.replace(&manifest, "\"seal\": \"", &format!("\"seal\": \"{}", hash(&sandbox.read(&manifest))));

    sandbox.run(&format!("verify {LATEST}")).exits(1).says("recorded as `met`, but its reports say `failed`");
    sandbox.run("release --out r.tar.gz").exits(1).says("fails verification");
    sandbox.run("release --out r.tar.gz --allow-unverified").exits(0);
    sandbox.run("verify r.tar.gz").exits(1).says("its reports say `failed`");
}
