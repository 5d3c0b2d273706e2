//! Maps a git index. Reading a large one into fresh memory would take ten times as long.

use std::fs::File;
use std::io;

use memmap2::{Mmap, MmapOptions};
use pinfold_policy::git::index::MOST_INDEX_BYTES;

pub fn map_index(file: &File) -> io::Result<Mmap> {
    if file.metadata()?.len() > MOST_INDEX_BYTES {
        return Err(io::Error::other("it is larger than 1 GiB"));
    }
    // SAFETY: git replaces an index and never rewrites one, and the filter lets no command do so. Only another run
    // that is still going could, in a git dir that is not filtered. The parser checks every bound against the
    // map's fixed length, so at worst this process dies of SIGBUS, and its record is settled by the next.
    unsafe { MmapOptions::new().populate().map(file) }
}
