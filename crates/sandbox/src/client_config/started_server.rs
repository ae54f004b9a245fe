//! A server as a child process, to be talked to line by line.

use parking_lot::Mutex;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

const LONGEST_LINE: u64 = 10_000_000;
const LOG_BYTES: u64 = 16_000;
const TIME_TO_EXIT: Duration = Duration::from_secs(2);

/// A server started as a client would start it. Dropping it ends it.
pub struct StartedServer {
    process: Child,
    lines: Receiver<String>,
    log: Arc<Mutex<Vec<u8>>>,
    log_ended: Receiver<()>,
}

impl StartedServer {
    pub fn start(
        program: &Path,
        arguments: &[String],
        variables: &[(String, String)],
        working_folder: &Path,
    ) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).envs(variables.iter().cloned()).current_dir(working_folder);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (output, errors) = process.stdout.take().zip(process.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let ((sender, lines), (ends_log, log_ended)) = (sync_channel(16), sync_channel(0));
        let server = Self { process, lines, log: Arc::default(), log_ended };
        std::thread::spawn(move || {
            let (mut output, mut line) = (BufReader::new(output), Vec::new());
            while output.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0)
                && sender.send(String::from_utf8_lossy(&line).into_owned()).is_ok()
            {
                line.clear();
            }
        });
        let log = server.log.clone();
        std::thread::spawn(move || {
            let mut errors = BufReader::new(errors);
            for line in errors.by_ref().take(LOG_BYTES).split(b'\n').map_while(Result::ok) {
                log.lock().extend(line.into_iter().chain([b'\n']));
            }
            let _ = io::copy(&mut errors, &mut io::sink());
            drop::<std::sync::mpsc::SyncSender<()>>(ends_log);
        });
        Ok(server)
    }

    /// A server that has ended shows at the next [`StartedServer::receive`].
    pub fn send(&mut self, line: &str) {
        let _ = self.process.stdin.as_mut().map(|input| input.write_all(format!("{line}\n").as_bytes()));
    }

    pub fn receive(&self, deadline: Instant) -> Result<String, RecvTimeoutError> {
        self.lines.recv_timeout(deadline.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout)?)
    }

    /// Closes the server's input, and returns what it wrote to stderr.
    pub fn finish(mut self) -> String {
        self.process.stdin = None;
        let _ = self.log_ended.recv_timeout(TIME_TO_EXIT);
        String::from_utf8_lossy(&self.log.lock()).into_owned()
    }
}

impl Drop for StartedServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
