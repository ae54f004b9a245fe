//! A program and its descendants, as a job.

use super::Ending;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command, ExitStatus};
use win32job::{ExtendedLimitInfo, Job};

/// A program in a job. The system ends all of a job when its handle closes, at this process's end too.
pub struct Tree {
    pub child: Child,
    job: Option<Job>,
}

pub fn ending(status: ExitStatus) -> Ending {
    Ending::Exited(status.code().unwrap_or(-1))
}

impl Tree {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())
            .map_err(io::Error::other)?;
        let mut child = command.spawn()?;
        if let Err(error) = job.assign_process(child.as_raw_handle() as isize)
            && child.try_wait()?.is_none()
        {
            child.kill()?;
            return Err(io::Error::other(error));
        }
        Ok(Self { child, job: Some(job) })
    }

    pub fn end_all(&mut self) {
        drop(self.job.take());
    }
}
