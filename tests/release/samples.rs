//! Files as each format version wrote them. They are never regenerated: every later version must open them.

use crate::fixture::*;
use crate::support::repository;

#[test]
fn a_format_1_archive_and_manifest_open() {
    let host = bare_host();
    host.copy(&repository("tests/release/samples/format-1"), ".");
    host.run("verify release.tar.gz --allowed-signers allowed_signers").exits(0).says("judged again: met");
    host.shell("mkdir -p actions Images && tar xzf release.tar.gz -C Images && cmp manifest.json Images/*/*/*/manifest.json").exits(0);
    let listing = host.run("list images --json").exits(0).json();
    assert_eq!(listing["images"][0]["id"], host.json("manifest.json")["id"]);

    host.shell(r"sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' Images/*/*/*/manifest.json").exits(0);
    host.run("verify Images").exits(0);
    host.shell(r#"echo '{"format": 2, "shape": "unknown"}' | tee Images/*/*/*/manifest.json"#).exits(0);
    host.run("verify Images").exits(1).says("manifest format 2, newer than format 1");
}
