//! What an archive holds.

use crate::fixture::*;

#[test]
fn an_archive_checks_with_stock_tools_and_on_a_host_with_no_workspace() {
    let sandbox = workspace();
    let commit = sandbox.commit();
    let folder = build(&sandbox, "").replace("Images/", "");
    sandbox.run("release demo --out out/r.tar.gz --name 'v1 <rc>' --with-sources").exits(0);
    assert_eq!(names(&sandbox, "out"), ["r.tar.gz"]);
    assert_eq!(sandbox.json("Images/_releases/v1 <rc>.json")["images"][0], folder);

    let host = bare_host();
    host.copy(&sandbox.path("out/r.tar.gz"), "r.tar.gz");
    host.run("verify r.tar.gz").exits(0).says("origin was not checked").says("judged again: met");
    host.run("verify r.tar.gz --board icestick").exits(1).says("test-part");
    host.shell("mkdir x && cd x && tar xzf ../r.tar.gz && sha256sum --strict -c SHA256SUMS").exits(0);
    assert_eq!(host.read("x/SHA256SUMS").lines().count() + 1, host.files("x").len());
    assert_eq!(host.read(format!("x/{folder}/sources/{SOURCE}")), sandbox.read(SOURCE));
    host.run("verify x").exits(0);

    let page = host.read("x/README.md");
    for expected in [r"v1 \<rc\>", "+0.250 ns", "load demo.rbf", &commit] {
        assert!(page.contains(expected), "{expected} in {page}");
    }
    let statement = host.json("x/provenance.intoto.json");
    assert_eq!(statement["predicateType"], "https://slsa.dev/provenance/v1");
    assert_eq!(
        statement["subject"][0]["digest"]["sha256"],
        sandbox.shell(&format!("sha256sum {IMAGE}")).stdout()[..64]
    );
    assert_eq!(
        statement["predicate"]["buildDefinition"]["resolvedDependencies"][0]["digest"]["gitCommit"],
        commit
    );
}

/// Dates, owners, the order of arguments and unrelated commits must all stay out of the bytes.
#[test]
fn the_same_images_give_the_same_bytes() {
    let sandbox = workspace();
    sandbox.write("boards/other.toml", "extends = 'bench'\n").commit();
    build(&sandbox, "--board bench --board other");
    let result = sandbox.run("release --out one.tar.gz --with-sources --json").exits(0).json();
    assert_eq!(result["images"].as_array().unwrap().len(), 2);
    sandbox.write("notes.txt", "unrelated").commit();
    sandbox.shell("find Images actions -type f -exec touch -d 2001-01-01 {} + -exec chmod 600 {} +").exits(0);
    sandbox.run("release demo demo --board other --board BENCH --out two.tar.gz --with-sources").exits(0);
    assert!(bytes(&sandbox, "one.tar.gz") == bytes(&sandbox, "two.tar.gz"));
}

#[test]
fn an_archive_is_never_overwritten() {
    let sandbox = built();
    sandbox.write("r.tar.gz", "precious").run("release --out r.tar.gz").exits(2).says("never overwritten");
    assert_eq!(sandbox.read("r.tar.gz"), "precious");
    sandbox.run("release --out s.tar.gz --name ../up").exits(2).says("cannot name a release");
    assert!(names(&sandbox, "Images/_releases").is_empty());
}

#[test]
fn the_site_stays_out_even_when_the_tool_prints_it() {
    let sandbox = workspace();
    let settings = "[tools.joiner]\nsetup = 'export LM_LICENSE_FILE=27000@flex.example # secret-setup'\n\
                    env = { SITE_TOKEN = 'secret-token' }\n";
    sandbox.write("bitsweep.toml", settings).commit();
    build(&sandbox, "");
    sandbox.run("release --out r.tar.gz --with-sources").exits(0);
    let everything =
        sandbox.shell("gzip -dc r.tar.gz").exits(0).says("Checked out from [withheld], with [withheld]");
    everything.never_says("secret-").never_says("flex.example").never_says(sandbox.root.to_str().unwrap());
}

#[test]
fn long_and_odd_names_survive() {
    let sandbox = workspace();
    let name = format!("actions/demo/{} é [1] $x\\y.v", "long".repeat(40));
    sandbox.write(&name, "// odd\n").commit();
    build(&sandbox, "");
    sandbox.run("release --out r.tar.gz --with-sources").exits(0);
    sandbox.run("verify r.tar.gz").exits(0);
    sandbox
        .shell("mkdir x && cd x && tar xzf ../r.tar.gz && sha256sum --strict -c SHA256SUMS")
        .exits(0)
        .says("é [1] $x");
}

/// Somebody holds a bitstream, under any name, and wants to know which commit made it.
#[test]
fn a_stray_image_is_traced_by_its_content() {
    let sandbox = released();
    let (folder, commit) = (build(&sandbox, ""), sandbox.shell("git rev-parse HEAD").stdout());
    sandbox.copy(&sandbox.path(IMAGE), "final2.rbf");
    sandbox.run("inspect final2.rbf").exits(0).says(&folder).says(commit.trim()).says("released as r");

    let host = bare_host();
    host.copy(&sandbox.path(IMAGE), "final2.rbf").copy(&sandbox.path("r.tar.gz"), "vault/2026/r.tar.gz");
    host.write("vault/broken.tar.gz", "not an archive");
    host.run("inspect final2.rbf").exits(0).never_says(commit.trim());
    host.run("inspect final2.rbf --archives vault")
        .exits(0)
        .says("vault/2026/r.tar.gz")
        .says(commit.trim())
        .says("broken.tar.gz");
    host.append("final2.rbf", "x").run("inspect final2.rbf --archives vault").never_says(commit.trim());
}

#[test]
fn an_image_that_is_a_program_can_still_be_run() {
    let sandbox = workspace();
    sandbox.append("templates/plain/join.sh.hbs", "chmod +x design.rbf\n");
    build(&sandbox, "");
    sandbox.run("release --out r.tar.gz").exits(0);
    sandbox
        .shell(&format!("test -x {IMAGE}; tar xzf r.tar.gz; test -x demo/*/*/demo.rbf; test ! -x README.md"))
        .exits(0);
}
