//! Child processes of this program, which answer requests and end themselves when one takes too long.
//!
//! Messages are in postcard's format, each after its length.

use std::io::{self, BufReader, Read, Write};
use std::process::{self, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use cpu_time::ProcessTime;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The exit code of a child that one request kept busy for too long.
pub const OUT_OF_TIME: i32 = 3;

const CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// This program, without the user's environment.
pub fn own_program() -> io::Result<Command> {
    // Once an upgrade has replaced the running program's file, Linux has only this other name for it.
    let program = std::env::current_exe()?;
    let mut command = Command::new(if program.exists() { program } else { "/proc/self/exe".into() });
    // Dataform compiles in UTC. Windows cannot start a process without its own folder.
    command.env_clear().env("TZ", "UTC").envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
    Ok(command)
}

/// The parent's end. The child is killed when this is dropped.
pub struct Subprocess {
    process: process::Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Subprocess {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { process, input, output: BufReader::new(output) })
    }

    pub fn ask<Answer: DeserializeOwned>(&mut self, request: &impl Serialize) -> io::Result<Answer> {
        send(&mut self.input, request)?;
        self.receive()
    }

    pub fn receive<Message: DeserializeOwned>(&mut self) -> io::Result<Message> {
        receive(&mut self.output)
    }

    /// How the child ended, if that is what caused `error`.
    pub fn end_behind(&mut self, error: &io::Error) -> Option<ExitStatus> {
        (error.kind() == io::ErrorKind::UnexpectedEof).then(|| self.process.wait().ok())?
    }
}

impl Drop for Subprocess {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Limits a child's processor time for each request. A loaded machine does not stretch that.
pub struct Watchdog {
    /// When the running work began.
    started: Arc<Mutex<Option<ProcessTime>>>,
    thread: Thread,
}

impl Watchdog {
    /// `check` is called now and then during work, and may end the process for reasons of its own.
    pub fn start(limit: Duration, check: impl Fn() + Send + 'static) -> Self {
        let started = Arc::new(Mutex::new(None::<ProcessTime>));
        let watched = started.clone();
        let watch = move || {
            loop {
                thread::sleep(CHECK_INTERVAL);
                let started = *watched.lock();
                match started {
                    Some(started) if started.elapsed() > limit => process::exit(OUT_OF_TIME),
                    Some(_) => check(),
                    None => thread::park(),
                }
            }
        };
        Self { started, thread: thread::spawn(watch).thread().clone() }
    }

    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        *self.started.lock() = Some(ProcessTime::try_now()?);
        self.thread.unpark();
        let result = work();
        *self.started.lock() = None;
        Ok(result)
    }
}

/// A child's work is done when its input closes.
pub fn unless_input_closed(served: io::Result<()>) -> io::Result<()> {
    served.or_else(|error| if error.kind() == io::ErrorKind::UnexpectedEof { Ok(()) } else { Err(error) })
}

pub fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    const HEADER: usize = size_of::<usize>();
    // One write wakes the other side once.
    let mut bytes = postcard::to_extend(message, vec![0; HEADER]).map_err(io::Error::other)?;
    let length = bytes.len() - HEADER;
    bytes[..HEADER].copy_from_slice(&length.to_ne_bytes());
    output.write_all(&bytes)?;
    output.flush()
}

pub fn receive<Message: DeserializeOwned>(input: &mut impl Read) -> io::Result<Message> {
    let mut header = [0; size_of::<usize>()];
    input.read_exact(&mut header)?;
    let length = usize::from_ne_bytes(header);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length)?;
    if input.take(length as u64).read_to_end(&mut bytes)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
