//! The kernel's mount table, which shows a home directory's other names.

use crate::RealPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MountEntry {
    pub device: Vec<u8>,
    /// The folder of the file system that is mounted.
    pub root: RealPath,
    pub point: RealPath,
    pub file_system: Vec<u8>,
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
        let mount = |device: &str, root, point| MountEntry {
            device: device.into(),
            root: RealPath::assume(root),
            point: RealPath::assume(point),
            file_system: Vec::new(),
        };
        let table = [
            mount("8:1", "/", "/"),
            mount("8:2", "/@home", "/home"),
            mount("8:2", "/", "/mnt/whole disk"),
            mount("8:2", "/@home/me/notes", "/srv/notes"),
            mount("8:2", "/@logs", "/var/log"),
        ];
        let expected = [("/mnt/whole disk/@home/me", true), ("/srv/notes", false)];
        let found = aliases(&table, &RealPath::assume("/home/me"));
        assert_eq!(found, expected.map(|(path, whole)| (RealPath::assume(path), whole)));
    }
}
