//! A temporary workspace and the real binary, for every test program.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod bare;
pub mod toy;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use serde_json::Value;
use signal_hook::consts::{SIGHUP, SIGINT};

pub const BINARY: &str = env!("CARGO_BIN_EXE_bitsweep");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A folder that the test script announces in `variable`.
pub fn provided(variable: &str) -> PathBuf {
    let value = std::env::var_os(variable).filter(|value| !value.is_empty());
    value.unwrap_or_else(|| panic!("{variable} is not set; run the tests with scripts/test")).into()
}

pub struct Sandbox {
    home: tempfile::TempDir,
    pub root: PathBuf,
    environment: Vec<(String, OsString)>,
    search_path: Vec<PathBuf>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::named("workspace")
    }

    pub fn named(folder: &str) -> Self {
        let_programs_hear_signals();
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join(folder);
        fs::create_dir_all(root.join("actions")).unwrap();
        let search_path = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
        Self { home, root, environment: Vec::new(), search_path }
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Puts a folder of programs, such as stand-ins, first on the search path.
    pub fn tools(&mut self, dir: impl Into<PathBuf>) -> &mut Self {
        self.search_path.insert(0, dir.into());
        self
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_program(&self, path: &str, content: &str) -> &Self {
        self.write(path, content);
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn append(&self, path: &str, content: &str) -> &Self {
        self.write(path, self.read(path) + content)
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}");
        self.write(path, text.replace(old, new))
    }

    /// Copies a file or a folder to `to` in the workspace.
    pub fn copy(&self, from: &Path, to: &str) -> &Self {
        for entry in walkdir::WalkDir::new(from) {
            let entry = entry.unwrap();
            if !entry.file_type().is_dir() {
                let inner = entry.path().strip_prefix(from).unwrap();
                let target: PathBuf = self.path(to).join(inner).components().collect();
                fs::create_dir_all(target.parent().unwrap()).unwrap();
                fs::copy(entry.path(), target).unwrap();
            }
        }
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        let bytes = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Every file under a folder, relative to it and sorted.
    pub fn files(&self, dir: &str) -> Vec<String> {
        let dir = self.path(dir);
        let entries = walkdir::WalkDir::new(&dir).sort_by_file_name().into_iter().flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.path().strip_prefix(&dir).unwrap().to_string_lossy().into_owned())
            .collect()
    }

    /// The scripts of a rendered folder, each under its name.
    pub fn scripts(&self, dir: &str) -> String {
        let names =
            self.files(dir).into_iter().filter(|name| name.contains('/') && !name.starts_with("src/"));
        names.map(|name| format!("==> {name}\n{}\n", self.read(format!("{dir}/{name}")))).collect()
    }

    /// Any program, in the workspace, and apart from the user's own settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("PATH", std::env::join_paths(&self.search_path).unwrap())
            .env("XDG_CONFIG_HOME", self.home.path().join("config"))
            .env("XDG_DATA_HOME", self.home.path().join("data"))
            .env("XDG_STATE_HOME", self.home.path().join("state"))
            .env("BITSWEEP_LIMITS_DIR", self.home.path().join("limits"))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("SANDBOX_ROOT", &self.root)
            .env_remove("BITSWEEP_CACHE")
            .env_remove("BITSWEEP_REMOTE_CACHE")
            .env_remove("GITHUB_STEP_SUMMARY")
            .envs(self.environment.iter().map(|(name, value)| (name, value)));
        command
    }

    /// Runs bitsweep with arguments split as a shell would.
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::from(self.spawn(arguments))
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        let mut command = self.command(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn shell(&self, script: &str) -> Ran {
        Ran(self.command("bash").args(["-euc", script]).output().unwrap())
    }

    /// Commits everything but bitsweep's own output, and returns the commit.
    pub fn commit(&self) -> String {
        self.write(".gitignore", "/.bitsweep\n/Images\n");
        let script = "git init -q && git add -A \
            && git -c user.name=test -c user.email=test@example.com commit -qm change --allow-empty \
            && git rev-parse HEAD";
        self.shell(script).exits(0).stdout().trim().to_owned()
    }

    /// The command lines of live processes that were started from this sandbox.
    pub fn processes(&self) -> Vec<String> {
        let marker = format!("SANDBOX_ROOT={}", self.root.display());
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let text = |path: PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        processes
            .filter(|process| text(process.join("environ")).split('\0').any(|pair| pair == marker))
            .map(|process| text(process.join("cmdline")).replace('\0', " "))
            .collect()
    }
}

/// Under `nohup` or in the background, the tests start with signals ignored, and their programs would too.
/// A handler that does nothing has the same effect here, but no program inherits a handler.
fn let_programs_hear_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
        let ignored = u64::from_str_radix(mask.trim(), 16).unwrap();
        for signal in [SIGHUP, SIGINT].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 1) {
            signal_hook::flag::register(signal, Arc::new(AtomicBool::new(false))).unwrap();
        }
    });
}

/// Waits for a state, not for a time: the limit only ends a test that would hang.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn kill(mut child: Child) {
    child.kill().and_then(|()| child.wait()).unwrap();
}

pub fn signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

pub struct Ran(pub Output);

impl From<Child> for Ran {
    fn from(child: Child) -> Self {
        Self(child.wait_with_output().unwrap())
    }
}

impl Ran {
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.0.stdout).into_owned()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    pub fn text(&self) -> String {
        self.stderr() + &self.stdout()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.0.status.code(), Some(code), "\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, expected: &str) -> Self {
        assert!(self.text().contains(expected), "expected {expected:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, unwanted: &str) -> Self {
        assert!(!self.text().contains(unwanted), "found {unwanted:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let document: Value = serde_json::from_slice(&self.0.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}", self.text()));
        assert_eq!(document["schema"], 1);
        document
    }
}
