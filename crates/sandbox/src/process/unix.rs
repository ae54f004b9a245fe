//! A program and its descendants, by process group and by a mark in their environment.

use super::Ending;
use rustix::process::{Pid, Signal, kill_process_group};
use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

const TIME_TO_CLEAN_UP: Duration = Duration::from_millis(300);
/// Inherited by every descendant, so it finds those that left the group and lost their parent.
const MARK: &str = "AMBIT_TASK";
/// Its input ends when this process does, however that happens. It is told nothing but the group's number.
const GUARD: &str = r#"read -r _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1""#;

/// A program in a session of its own. Dropping it ends the program's process group.
pub struct Tree {
    pub child: Child,
    mark: OsString,
    guard: Option<Child>,
}

pub fn ending(status: ExitStatus) -> Ending {
    status.code().map_or_else(|| Ending::Signalled(status.signal().unwrap_or(0)), Ending::Exited)
}

impl Tree {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let id = format!("{:032x}", fastrand::u128(..));
        // SAFETY: setsid is one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        let child = command.env(MARK, &id).spawn()?;
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", GUARD, "ambit-guard", &child.id().to_string()]).process_group(0);
        let guard = guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        Ok(Self { child, mark: format!("{MARK}={id}").into(), guard })
    }

    fn signal_group(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_child(&self.child), signal);
    }

    /// Adds the descendants of `members`, and all that bear the mark.
    fn find_members(&self, system: &mut System, members: &mut HashSet<sysinfo::Pid>) {
        let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        members.retain(|id| system.process(*id).is_some());
        loop {
            let known = members.len();
            for (id, process) in system.processes() {
                if process.parent().is_some_and(|parent| members.contains(&parent))
                    || process.environ().contains(&self.mark)
                {
                    members.insert(*id);
                }
            }
            if members.len() == known {
                return;
            }
        }
    }

    /// Also ends the descendants that left the group.
    pub fn end_all(&mut self) {
        let Ok(mut system) = System::new() else { return };
        let mut members = HashSet::from([sysinfo::Pid::from_u32(self.child.id())]);
        self.find_members(&mut system, &mut members);
        self.signal_group(Signal::TERM);
        let start = Instant::now();
        while start.elapsed() < TIME_TO_CLEAN_UP && matches!(self.child.try_wait(), Ok(None)) {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.signal_group(Signal::KILL);
        // A second round catches what was started during the first.
        for _ in 0..2 {
            self.find_members(&mut system, &mut members);
            for process in members.iter().filter_map(|id| system.process(*id)) {
                process.kill();
            }
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.signal_group(Signal::KILL);
        for child in self.guard.iter_mut().chain([&mut self.child]) {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
