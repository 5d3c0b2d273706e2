//! Whether a loose object is what its name says. Git takes that on trust, and so one that is not would stand in for
//! the real one.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;
use sha2::Digest;

use crate::text::hex;

/// The first byte of a zlib stream with the full window. Git's zlib may fail on another where ours does not.
const FULL_WINDOW: u8 = 0x78;

/// `name` is the object's hash, in hex.
pub fn is_named(name: &[u8], file: impl Read) -> bool {
    let hash = if name.len() == 64 { hash::<sha2::Sha256> } else { hash::<sha1::Sha1> };
    hash(&mut BufReader::new(file)).is_ok_and(|hash| hash.as_bytes() == name)
}

fn hash<H: Digest + io::Write>(packed: &mut dyn BufRead) -> io::Result<String> {
    let (mut hasher, is_usual) = (H::new(), packed.fill_buf()?.first() == Some(&FULL_WINDOW));
    io::copy(&mut ZlibDecoder::new(&mut *packed), &mut hasher)?;
    // Git takes an object with anything after it for a corrupt one.
    if !is_usual || !packed.fill_buf()?.is_empty() {
        return Err(io::ErrorKind::InvalidData.into());
    }
    Ok(hex(&hasher.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The empty blob, as git stores it.
    const EMPTY: &[u8] = b"\x78\x01\x4b\xca\xc9\x4f\x52\x30\x60\x00\x00\x09\xb0\x01\xf0";
    const SHA1: &[u8] = b"e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
    const SHA256: &[u8] = b"473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813";

    #[test]
    fn only_the_whole_object_has_its_name() {
        assert!(is_named(SHA1, EMPTY) && is_named(SHA256, EMPTY));
        assert!(!is_named(&[b'0'; 40], EMPTY) && !is_named(&SHA1[..39], EMPTY));
        assert!(!is_named(SHA1, &[EMPTY, b"x"].concat()[..]));
        for length in 0..EMPTY.len() {
            assert!(!is_named(SHA1, &EMPTY[..length]), "{length}");
        }
        for at in 0..EMPTY.len() {
            let mut changed = EMPTY.to_vec();
            changed[at] ^= 1;
            assert!(!is_named(SHA1, &changed[..]), "{at}");
        }
    }
}
