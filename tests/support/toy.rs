//! A workspace with a flow of shell one-liners, which a test steers from outside the steps' keys.
//!
//! The action is `demo`, the board `toy`, and the steps `synth`, `implement` and `pack`.

use std::ops::{Deref, DerefMut};

use super::{Sandbox, repository, wait_until};

pub const LATEST: &str = "Images/demo/toy/latest";

pub struct Toy(Sandbox);

impl Toy {
    /// Every seed misses by 1 ns, but for those that pass.
    pub fn passing(seeds: &[u64]) -> Self {
        let mut sandbox = Sandbox::new();
        let control = sandbox.path("control");
        sandbox.copy(&repository("tests/fixtures/toy"), "").write("control/events", "");
        sandbox.env("TOY", control);
        let toy = Self(sandbox);
        for seed in seeds {
            toy.on_seed(*seed, "slack=0.100");
        }
        toy
    }

    /// Adds shell lines to the start of a step. They see `$seed`, `$strategy` and `$TOY`, and may set `$slack`.
    pub fn on(&self, step: &str, lines: &str) -> &Self {
        let path = format!("control/{step}.sh");
        let before = if self.path(&path).exists() { self.read(&path) } else { String::new() };
        self.write(&path, format!("{before}{lines}\n"));
        self
    }

    pub fn on_seed(&self, seed: u64, lines: &str) -> &Self {
        self.on("implement", &format!("if [ \"$seed\" = {seed} ]; then\n{lines}\nfi"))
    }

    /// Shell that waits until the test calls `open` with this name.
    pub fn gate(name: &str) -> String {
        format!("until [ -e \"$TOY/{name}.open\" ]; do [ -d \"$TOY\" ]; sleep 0.02; done")
    }

    pub fn open(&self, gate: &str) {
        self.write(format!("control/{gate}.open"), "");
    }

    /// Shell that waits until an event has happened.
    pub fn after(event: &str) -> String {
        format!("until grep -qx '{event}' \"$TOY/events\"; do [ -d \"$TOY\" ]; sleep 0.02; done")
    }

    /// Shell that runs `lines` in the first `times` attempts that reach it.
    pub fn first(times: usize, lines: &str) -> String {
        format!(
            "echo >> \"$TOY/$step$seed.count\"\nif [ \"$(wc -l < \"$TOY/$step$seed.count\")\" -le {times} ]; then\n{lines}\nfi"
        )
    }

    /// Lines such as "start synth -", "start implement 3" and "end implement 3".
    pub fn events(&self) -> Vec<String> {
        self.read("control/events").lines().map(str::to_owned).collect()
    }

    pub fn count(&self, event: &str) -> usize {
        self.events()
            .iter()
            .filter(|line| line.starts_with(event) && !line[event.len()..].starts_with(char::is_numeric))
            .count()
    }

    pub fn wait_for(&self, event: &str) {
        wait_until(event, || self.count(event) > 0);
    }

    /// The seed that made the latest image.
    pub fn latest_seed(&self) -> u64 {
        let image = self.read(format!("{LATEST}/demo.img"));
        image.lines().last().unwrap().strip_prefix("seed ").unwrap().parse().unwrap()
    }
}

impl Deref for Toy {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for Toy {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}
