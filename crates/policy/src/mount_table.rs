//! The kernel's mount table, which shows a home directory's other names.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use crate::RealPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MountEntry {
    pub device: Vec<u8>,
    /// The folder of the file system that is mounted.
    pub root: RealPath,
    pub point: RealPath,
    pub file_system: Vec<u8>,
}

/// Parses `/proc/self/mountinfo`. `None` if a line is not in its format.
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

/// The mount that `path` lies on.
pub fn mount_of<'a>(mounts: &'a [MountEntry], path: &RealPath) -> Option<&'a MountEntry> {
    mounts.iter().filter(|mount| path.within(&mount.point)).max_by_key(|mount| &mount.point)
}

/// Other paths at which `folder`, or a part of it, can be reached. Each comes with whether it shows the whole.
pub(crate) fn aliases(mounts: &[MountEntry], folder: &RealPath) -> Vec<(RealPath, bool)> {
    let on_disk = |path: &RealPath| {
        let mount = mount_of(mounts, path)?;
        Some((&mount.device, mount.root.child(path.below(&mount.point)?)))
    };
    let Some((device, place)) = on_disk(folder) else { return Vec::new() };
    mounts
        .iter()
        .filter(|mount| mount.device == *device)
        .filter_map(|mount| match place.below(&mount.root) {
            Some(rest) => Some((mount.point.child(rest), true)),
            None => mount.root.within(&place).then(|| (mount.point.clone(), false)),
        })
        .filter(|(alias, _)| !alias.within(folder))
        // A later mount may have covered the alias with something else.
        .filter(|(alias, _)| on_disk(alias).is_some_and(|(on, at)| on == device && at.within(&place)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_is_found_under_each_of_its_names() {
        let table = parse_mount_table(
            b"1 0 8:1 / / rw - ext4 /dev/a rw\n\
              2 1 8:2 /@home /home rw shared:1 - btrfs /dev/b rw\n\
              3 1 8:2 / /mnt/whole\\040disk rw - btrfs /dev/b rw\n\
              4 1 8:2 /@home/me/notes /srv/notes rw - btrfs /dev/b rw\n\
              5 1 8:2 /@logs /var/log rw - btrfs /dev/b rw\n",
        )
        .unwrap();
        let expected = [("/mnt/whole disk/@home/me", true), ("/srv/notes", false)];
        let found = aliases(&table, &RealPath::assume("/home/me"));
        assert_eq!(found, expected.map(|(path, whole)| (RealPath::assume(path), whole)));
    }

    #[test]
    fn a_line_in_another_format_is_an_error() {
        assert_eq!(parse_mount_table(b"1 0 8:1 / /\n"), None);
    }
}
