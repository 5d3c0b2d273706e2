//! The text of `/proc/self/mountinfo`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use pinfold_policy::{MountEntry, RealPath};

/// `None` if a line is not in its format.
pub fn parse_mount_table(text: &[u8]) -> Option<Vec<MountEntry>> {
    let parse = |line: &[u8]| {
        let mut fields = line.split(|byte| *byte == b' ').skip(2);
        Some(MountEntry {
            device: fields.next()?.to_vec(),
            root: unescape(fields.next()?),
            point: unescape(fields.next()?),
            file_system: fields.skip_while(|field| *field != b"-").nth(1)?.to_vec(),
        })
    };
    text.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).map(parse).collect()
}

fn unescape(mut field: &[u8]) -> RealPath {
    let mut bytes = Vec::with_capacity(field.len());
    loop {
        field = match field {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                bytes.push((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'));
                rest
            }
            [byte, rest @ ..] => {
                bytes.push(*byte);
                rest
            }
            [] => return RealPath::assume(OsString::from_vec(bytes)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_gives_its_mount_and_one_in_another_format_is_an_error() {
        let table = parse_mount_table(b"3 1 8:2 /@home /mnt/whole\\040disk rw shared:1 - btrfs /dev/b rw\n");
        let (root, point) = (RealPath::assume("/@home"), RealPath::assume("/mnt/whole disk"));
        assert_eq!(
            table.unwrap(),
            [MountEntry { device: b"8:2".into(), root, point, file_system: b"btrfs".into() }]
        );
        assert_eq!(parse_mount_table(b"1 0 8:1 / /\n"), None);
    }
}
