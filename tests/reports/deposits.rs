//! bitsweep's own builds, judged again.

use crate::support::toy::{LATEST, Toy};

#[test]
fn a_deposit_is_judged_by_its_reports_and_the_policy_it_was_built_with() {
    let toy = Toy::passing(&[1]);
    toy.run("build --seeds 1 --margin 0.2ns").exits(3).says("required margin");
    toy.run("build --seeds 1 --margin 0.1ns").exits(0);
    for path in ["Images", LATEST, &format!("{LATEST}/demo.img")] {
        assert_eq!(
            toy.run(&format!("timing --json {path}")).exits(0).json()["builds"].as_array().unwrap().len(),
            1
        );
    }
    let manifest = toy.json(format!("{LATEST}/manifest.json"));
    let id = manifest["id"].as_str().unwrap();
    assert_eq!(toy.run(&format!("compare --json {id} {LATEST}")).exits(0).json()["changes"][0]["a"], 0.1);

    for report in manifest["evidence"].as_array().unwrap() {
        let report = format!("{LATEST}/{}", report.as_str().unwrap());
        let worse = toy.read(&report).replace("0.100", "0.050");
        std::fs::remove_file(toy.path(&report)).unwrap();
        toy.write(&report, worse);
    }
    toy.run("timing Images").exits(3).says("required margin");
}
