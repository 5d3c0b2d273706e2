//! Grants that work, but cost a guarantee.

use std::path::{Path, PathBuf};

use super::Draft;
use crate::{Access, Guarantee, Kind, Level, Origin, RealPath};

/// Whoever reaches a socket with one of these names can have a program started outside.
const CONTROL_SOCKETS: [&str; 7] = [
    "docker.sock",
    "podman.sock",
    "containerd.sock",
    "crio.sock",
    "libvirt-sock",
    "bus",
    "system_bus_socket",
];
/// Where such sockets lie, from a folder that might be granted, such as `/run`, `$XDG_RUNTIME_DIR` or home.
const SOCKET_FOLDERS: [&str; 10] = [
    "",
    "run",
    "podman",
    "containerd",
    "crio",
    "libvirt",
    "dbus",
    "desktop",
    ".docker/run",
    ".docker/desktop",
];

fn is_tmux_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"tmux-"))
}

pub(crate) fn is_control_socket(path: &Path) -> bool {
    CONTROL_SOCKETS.iter().any(|name| path.ends_with(name)) || path.ancestors().take(2).any(is_tmux_folder)
}

impl Draft<'_> {
    pub(super) fn note_weak_grants(&mut self) {
        for socket in self.granted_control_sockets() {
            let reason = format!(
                "the grant of {socket} voids the guarantees, since its service starts programs outside"
            );
            for guarantee in Guarantee::ALL {
                self.policy.guarantees.lower(guarantee, Level::Partial, &reason);
            }
        }
    }

    fn granted_control_sockets(&self) -> Vec<RealPath> {
        let mut candidates: Vec<PathBuf> = Vec::new();
        let granted = self
            .policy
            .grants
            .iter()
            .filter(|grant| grant.access == Access::Write && matches!(grant.origin, Origin::Granted(_)));
        for path in granted.map(|grant| &grant.path) {
            let in_folder = |folder: &Path| CONTROL_SOCKETS.map(|name| folder.join(name));
            candidates.extend(SOCKET_FOLDERS.iter().flat_map(|folder| in_folder(&path.join(folder))));
            candidates.extend(path.parent().into_iter().flat_map(in_folder));
            candidates
                .extend(path.parent().filter(|folder| is_tmux_folder(folder)).map(|_| path.to_path_buf()));
            let folders = self.entries(path).into_iter().map(|(inner, _)| inner).chain([path.clone()]);
            let in_tmux =
                folders.filter(|folder| is_tmux_folder(folder)).flat_map(|folder| self.entries(&folder));
            candidates.extend(in_tmux.map(|(socket, _)| socket.to_path_buf()));
        }
        if !candidates.is_empty() {
            let variable = |name| self.facts.variable(name).and_then(|value| value.to_str());
            candidates.extend(
                variable("DOCKER_HOST").and_then(|host| host.strip_prefix("unix://")).map(PathBuf::from),
            );
            candidates
                .extend(variable("TMUX").and_then(|server| server.split(',').next()).map(PathBuf::from));
            candidates.extend(variable("XDG_RUNTIME_DIR").map(|folder| Path::new(folder).join("bus")));
            candidates.push("/var/run/docker.sock".into());
        }
        // What the user cannot follow, the command cannot connect to.
        let found = candidates
            .iter()
            .filter(|path| path.is_absolute())
            .filter_map(|path| self.resolver.resolve(path).ok());
        let reachable = found
            .filter(|found| found.kind() == Some(Kind::Socket) && *self.access(&found.path) == Access::Write);
        let mut sockets: Vec<_> = reachable.map(|found| found.path).collect();
        sockets.sort();
        sockets.dedup();
        sockets
    }
}
