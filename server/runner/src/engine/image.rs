//! The engine's memory once it has started, which is quicker to put back than to work out again.
//!
//! An image is the memory's size, then each block that starting changed, after its place. It ends a file, followed by
//! its own length and hash.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use wasmtime::{Result, SharedMemory, ensure, format_err};
use xxhash_rust::xxh3::xxh3_64;

use super::wasi;

const BLOCK: usize = 4096;
const NUMBER: usize = size_of::<u64>();

pub(super) fn contents(memory: &SharedMemory) -> Result<Vec<u8>> {
    wasi::read(memory, 0, u32::try_from(memory.data_size())?)
}

/// `fresh` is what the memory held before the engine started.
pub(super) fn take(memory: &SharedMemory, fresh: &[u8]) -> Result<Vec<u8>> {
    let mut image = memory.size().to_le_bytes().to_vec();
    let before = fresh.chunks(BLOCK).chain(std::iter::repeat(&[0; BLOCK][..]));
    for ((block, before), place) in contents(memory)?.chunks(BLOCK).zip(before).zip((0_u64..).step_by(BLOCK)) {
        if block != before {
            image.extend(place.to_le_bytes().iter().chain(block));
        }
    }
    let footer = [image.len() as u64, xxh3_64(&image)].map(u64::to_le_bytes);
    image.extend(footer.as_flattened());
    Ok(image)
}

pub(super) fn restore(memory: &SharedMemory, file: &Path) -> Result<()> {
    let image = read(file)?;
    let (pages, blocks) = split_number(&image)?;
    memory.grow(pages.saturating_sub(memory.size()))?;
    blocks.chunks(NUMBER + BLOCK).try_for_each(|entry| {
        let (place, block) = split_number(entry)?;
        wasi::write(memory, u32::try_from(place)?, block)
    })
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let (mut file, mut footer) = (File::open(file)?, [[0; NUMBER]; 2]);
    let end = file.seek(SeekFrom::End(-2 * NUMBER as i64))?;
    file.read_exact(footer.as_flattened_mut())?;
    let [length, hash] = footer.map(u64::from_le_bytes);
    ensure!(length <= end, "it has no image of the engine's memory");
    let mut image = vec![0; usize::try_from(length)?];
    file.seek(SeekFrom::Start(end - length))?;
    file.read_exact(&mut image)?;
    ensure!(xxh3_64(&image) == hash, "its image of the engine's memory is damaged");
    Ok(image)
}

fn split_number(bytes: &[u8]) -> Result<(u64, &[u8])> {
    let (number, rest) = bytes.split_first_chunk().ok_or_else(|| format_err!("its image is cut short"))?;
    Ok((u64::from_le_bytes(*number), rest))
}
