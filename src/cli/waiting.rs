//! What goes on beside a running call: the progress bar, and the watch for Ctrl-C.

use super::style;
use ambit_sandbox::{Interruption, Stop};
use ambit_tools::Progress;
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use unicode_width::UnicodeWidthChar;

const TICK: Duration = Duration::from_millis(50);
/// Most calls are over before a bar would be of use.
const SHOW_AFTER: Duration = Duration::from_millis(300);
const BAR_WIDTH: usize = 24;

type OnProgress<'a> = Option<&'a (dyn Fn(Progress) + Sync)>;

/// Runs `call`, which reports its progress to the function that it is given.
pub fn accompany<T>(stop: &Stop, interruption: Option<&Interruption>, call: impl FnOnce(OnProgress) -> T) -> T {
    // With stdout in a pipe, a pager may be drawing on the same screen.
    let shows_bar = std::io::stderr().is_terminal()
        && std::io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
    if !shows_bar && interruption.is_none() {
        return call(None);
    }
    let latest = &Mutex::new(None);
    let record = |progress| {
        if let Ok(mut latest) = latest.try_lock() {
            *latest = Some(progress);
        }
    };
    std::thread::scope(|scope| {
        let (_running, ended) = channel::<()>();
        scope.spawn(move || {
            let (started, mut drawn) = (Instant::now(), 0);
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if interruption.is_some_and(Interruption::has_come) {
                    stop.cancel();
                }
                if shows_bar && started.elapsed() >= SHOW_AFTER {
                    let progress = latest.lock().ok().and_then(|latest| latest.clone());
                    drawn = redraw(&status(progress, started.elapsed()), drawn);
                }
            }
            if drawn > 0 {
                redraw("", drawn);
            }
        });
        call(shows_bar.then_some(&record))
    })
}

fn status(progress: Option<Progress>, elapsed: Duration) -> String {
    let seconds = elapsed.as_secs();
    let Some(Progress { done, total, message }) = progress else { return format!("Working… {seconds} s") };
    let message = ambit_text::one_line(&ambit_text::redact(&message), 200);
    match total.filter(|total| *total > 0) {
        Some(total) => {
            format!(
                "▕{:BAR_WIDTH$}▏ {done}/{total} {message}",
                style::bar(done as f64 * 100.0 / total as f64, BAR_WIDTH)
            )
        }
        None => format!("{seconds} s  {message}"),
    }
}

/// Writes over the last line with spaces, which needs no escape codes. Returns the width now in use.
fn redraw(line: &str, drawn: usize) -> usize {
    let (room, mut width) = (style::terminal_width().saturating_sub(1), 0);
    let fits = |character: &char| {
        width += character.width().unwrap_or(0);
        width <= room
    };
    let line: String = line.chars().take_while(fits).collect();
    let width = width.min(room);
    let _ = std::io::stderr().write_all(format!("\r{line}{}\r", " ".repeat(drawn.saturating_sub(width))).as_bytes());
    width
}
