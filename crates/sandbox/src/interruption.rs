//! Ctrl-C and its kin, held back until a command or a server has ended its children or finished its write.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub struct Interruption {
    signal: Arc<AtomicUsize>,
}

impl Interruption {
    /// From now on the first request to end is only noted. A second one ends the process at once.
    pub fn hold_back() -> io::Result<Self> {
        let (signal, was_asked) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        for number in [SIGINT, SIGTERM] {
            flag::register_conditional_default(number, was_asked.clone())?;
            flag::register(number, was_asked.clone())?;
            flag::register_usize(number, signal.clone(), number as usize)?;
        }
        // Under nohup, which takes stderr off the terminal, a hang-up must stay ignored.
        #[cfg(unix)]
        if io::IsTerminal::is_terminal(&io::stderr()) {
            let number = signal_hook::consts::SIGHUP;
            flag::register_usize(number, signal.clone(), number as usize)?;
        }
        Ok(Self { signal })
    }

    pub fn has_come(&self) -> bool {
        self.signal.load(Ordering::SeqCst) != 0
    }

    /// Ends the process by the signal that came, if any: only that makes a shell leave the loop around the command.
    pub fn let_through(self) {
        if self.has_come() {
            let _ = low_level::emulate_default_handler(self.signal.load(Ordering::SeqCst) as i32);
        }
    }
}

/// From now on a request to end only calls `notify`, on a thread of its own. For a server, which ends in steps.
pub fn on_request_to_end(mut notify: impl FnMut() + Send + 'static) -> io::Result<()> {
    let mut next_request = listen()?;
    let waiting = std::thread::Builder::new().name("signals".into()).spawn(move || {
        while next_request().is_ok() {
            notify();
        }
    });
    waiting.map(drop)
}

#[cfg(unix)]
fn listen() -> io::Result<impl FnMut() -> io::Result<()> + Send> {
    let (mut requests, sender) = io::pipe()?;
    for number in [SIGINT, SIGTERM] {
        low_level::pipe::register(number, sender.try_clone()?)?;
    }
    Ok(move || io::Read::read_exact(&mut requests, &mut [0]))
}

/// On Windows, signal-hook can only set a flag.
#[cfg(windows)]
fn listen() -> io::Result<impl FnMut() -> io::Result<()> + Send> {
    let was_asked = Arc::new(AtomicBool::new(false));
    flag::register(SIGINT, was_asked.clone())?;
    Ok(move || {
        while !was_asked.swap(false, Ordering::SeqCst) {
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        Ok(())
    })
}
