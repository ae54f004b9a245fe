//! A throw-away machine with a project on it, and ways to run Ambit there.

mod client;
mod running;

pub use client::{Client, Era, Reply};
pub use running::{audit_log, endless_search, eventually};

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Root may read and write anything, so tests of permissions run Ambit as this user when they run as root.
const NOBODY: u32 = 65534;

/// Holds `proj` (the served folder), `home` and whatever else a test puts beside them.
pub struct Fixture {
    _folder: tempfile::TempDir,
    pub base: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
}

impl Fixture {
    /// Paths are relative to the project: `../outside/x` lies beside it. One that ends in a slash is a folder.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("ambit").tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let fixture = Self { _folder: folder, project: base.join("proj"), home: base.join("home"), base };
        for (path, content) in [("./", ""), ("../home/", "")].iter().chain(files) {
            if path.ends_with('/') {
                std::fs::create_dir_all(fixture.path(path.trim_start_matches("./"))).unwrap();
            } else {
                fixture.write(path, content);
            }
        }
        fixture
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        let relative = relative.as_ref();
        relative.strip_prefix("..").map_or_else(|_| self.project.join(relative), |beside| self.base.join(beside))
    }

    pub fn absolute(&self, relative: &str) -> String {
        self.path(relative).to_str().unwrap().trim_end_matches('/').to_owned()
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn link(&self, relative: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(relative)).unwrap();
    }

    pub fn set_mode(&self, relative: &str, mode: u32) {
        std::fs::set_permissions(self.path(relative), std::fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn configure(&self, toml: &str) {
        self.write("../home/.config/ambit/config.toml", toml);
    }

    /// `ambit` with these arguments, started in the project, with the fixture's home and no other environment.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_ambit").as_ref(), arguments)
    }

    pub fn command_of(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.project).env_clear().env("HOME", &self.home).env("TZ", "UTC");
        command.env("XDG_CONFIG_HOME", self.home.join(".config")).env("XDG_STATE_HOME", self.home.join(".local/state"));
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    /// Like [`Fixture::command`], as a user whom file permissions bind.
    pub fn unprivileged_command(&self, arguments: &[&str]) -> Command {
        if std::os::unix::fs::MetadataExt::uid(&self.base.metadata().unwrap()) != 0 {
            return self.command(arguments);
        }
        // The build folder may be closed to that user.
        let program = self.base.join("ambit");
        let built = env!("CARGO_BIN_EXE_ambit");
        let copy = || Command::new("cp").arg(built).arg(&program).status().map(drop);
        std::fs::hard_link(built, &program).or_else(|_| copy()).unwrap();
        let owner = format!("{NOBODY}:{NOBODY}");
        assert!(
            Command::new("chown").args(["-Rh", &owner]).args([&self.project, &self.home]).status().unwrap().success()
        );
        self.set_mode("..", 0o755);
        let mut command = self.command_of(&program, arguments);
        command.uid(NOBODY).gid(NOBODY);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// A server for the project, with every tool set on, after an old-era handshake.
    pub fn serve(&self) -> Client {
        self.serve_with(&["--tools", "all", "."])
    }

    pub fn serve_with(&self, arguments: &[&str]) -> Client {
        Client::start(self.command(&[&["serve"], arguments].concat()), Era::Old)
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

/// Looks like a GitHub token. It is put together here so that no scanner takes this repository to hold one.
pub fn fake_token() -> String {
    format!("ghp_{}", "Zq7Xw3".repeat(6))
}

#[track_caller]
pub fn assert_contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "expected {wanted:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "did not expect {unwanted:?} in:\n{text}");
}
