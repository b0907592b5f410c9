//! What passes between the binary and its sandbox processes: postcard messages, each after its length.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The exit code of a child that a script kept busy for too long.
pub const OUT_OF_TIME: i32 = 3;

/// Generic, so that the sender can borrow what the receiver owns. The answer is a `Result<Trace, Failure>`.
#[derive(Serialize, Deserialize)]
pub struct Request<Job, Config, Includes> {
    pub job: Job,
    /// Sent only when it has changed, as are the includes.
    pub config: Option<Config>,
    pub includes: Option<Includes>,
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
