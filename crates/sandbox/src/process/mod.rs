//! Runs a program, and sees to it that nothing it started outlives a timeout, a cancellation or this process.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod tree;

use crate::{ApprovedPath, Stop};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const CHECK_EVERY: Duration = Duration::from_millis(20);
/// A daemon that the program left may hold the pipe open for good.
const LAST_OUTPUT_WITHIN: Duration = Duration::from_millis(300);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// By the deadline or a cancellation.
    Stopped,
}

#[derive(Debug, thiserror::Error)]
#[error("{program}: {}", crate::error::describe(source))]
pub struct CannotRun {
    program: String,
    source: io::Error,
}

/// Runs `command` without a shell, with no input and no terminal. `on_output` gets what it prints on either stream,
/// and an empty slice now and then while it is silent.
pub fn run(
    command: &[String],
    folder: &ApprovedPath,
    stop: &Stop,
    on_output: impl FnMut(&[u8]),
) -> Result<Ending, CannotRun> {
    let (program, arguments) = command.split_first().map_or(("", command), |(first, rest)| (first.as_str(), rest));
    let running =
        start(program, arguments, &folder.absolute()).and_then(|(tree, output)| follow(tree, &output, stop, on_output));
    running.map_err(|source| CannotRun { program: program.to_owned(), source })
}

fn start(program: &str, arguments: &[String], folder: &Path) -> io::Result<(tree::Tree, Receiver<Vec<u8>>)> {
    let program: PathBuf = crate::places::expand_home(Path::new(program));
    // Systems differ on what a relative program is relative to.
    let mut command = Command::new(if program.components().count() > 1 { folder.join(program) } else { program });
    let (mut reader, writer) = io::pipe()?;
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let is_ambits = |name: &std::ffi::OsString| name.as_encoded_bytes().to_ascii_uppercase().starts_with(b"AMBIT_");
    for name in std::env::vars_os().map(|(name, _)| name).filter(is_ambits) {
        command.env_remove(name);
    }
    command.env("NO_COLOR", "1").env("PWD", folder);
    let tree = tree::Tree::start(command)?;
    // Bounded, so that a program which prints faster than we read waits.
    let (sender, output) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match reader.read(&mut buffer) {
                Ok(count @ 1..) if sender.send(buffer[..count].to_vec()).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    });
    Ok((tree, output))
}

fn follow(
    mut tree: tree::Tree,
    output: &Receiver<Vec<u8>>,
    stop: &Stop,
    mut on_output: impl FnMut(&[u8]),
) -> io::Result<Ending> {
    let ending = loop {
        match output.recv_timeout(CHECK_EVERY) {
            Ok(bytes) => on_output(&bytes),
            Err(silence) => {
                on_output(&[]);
                if silence == RecvTimeoutError::Disconnected {
                    std::thread::sleep(CHECK_EVERY / 10);
                }
            }
        }
        if let Some(status) = tree.child.try_wait()? {
            break tree::ending(status);
        } else if stop.is_due() {
            tree.end_all();
            break Ending::Stopped;
        }
    };
    drop(tree);
    let end = Instant::now() + LAST_OUTPUT_WITHIN;
    let last = std::iter::from_fn(|| output.recv_timeout(end.checked_duration_since(Instant::now())?).ok());
    // Collected first, so that slow handling cannot use up the time. This is more than the pipe and channel hold.
    last.take(64).collect::<Vec<_>>().iter().for_each(|bytes| on_output(bytes));
    Ok(ending)
}
