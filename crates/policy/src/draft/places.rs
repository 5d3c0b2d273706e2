//! The layout that every run starts from: homes, temporary folders and the host's runtime state.

use std::path::{Path, PathBuf};

use crate::mount_table::aliases;
use crate::secrets::moved_secrets;
use crate::tools::{BASE_FOLDERS, locate};
use crate::{Access, Error, Facts, Grants, Kind, Link, Origin, RealPath, Resolved, Resolver, Seed, System};

/// Where one kind of system keeps things.
struct Layout {
    homes: &'static [&'static str],
    /// Beside [`TEMPORARY_FOLDERS`].
    more_temporary: &'static [&'static str],
    /// Where those really lie.
    real_root: &'static str,
    /// What stays readable under `--read-confine`.
    system: &'static [&'static str],
    /// Folders in home that many programs share, beside those of XDG.
    bases: &'static [&'static str],
}

const LINUX: Layout = Layout {
    // The last is where WSL shows the same user's Windows home.
    homes: &["/home", "/root", "/Users", "/mnt/c/Users"],
    more_temporary: &[],
    real_root: "",
    system: &[
        "/bin", "/etc", "/gnu", "/lib", "/lib32", "/lib64", "/libexec", "/libx32", "/nix", "/opt", "/sbin",
        "/snap", "/sys", "/usr",
    ],
    bases: &[],
};

const MACOS: Layout = Layout {
    homes: &["/home", "/Users", "/var/root"],
    // It holds each user's temporary files and system caches.
    more_temporary: &["/var/folders"],
    real_root: "/private",
    // `git`, `cc` and `python3` are shims, which find Xcode by a link in `db` or `select`.
    system: &[
        "/Applications",
        "/Library",
        "/System",
        "/bin",
        "/nix",
        "/opt",
        "/private/etc",
        "/private/var/db",
        "/private/var/select",
        "/sbin",
        "/usr",
    ],
    bases: &["Library/Application Support", "Library/Caches", "Library/Preferences"],
};

/// macOS shows what is writable a second time here, with no symlink to tell of it.
pub const DATA_VOLUME: &str = "/System/Volumes/Data";
/// Every system has these.
pub const TEMPORARY_FOLDERS: [&str; 2] = ["/tmp", "/var/tmp"];
const RUNTIME: [&str; 2] = ["/run", "/var/run"];
/// Service accounts have such folders for a home, and hiding one would hide the system.
const NO_HOMES: [&str; 8] =
    ["/dev", "/proc", "/run", "/usr/bin", "/usr/lib", "/usr/local", "/usr/sbin", "/usr/share"];

#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub home: RealPath,
    /// Every home directory, the user's own included, under each of its names.
    pub homes: Vec<RealPath>,
    /// Folders in which many programs keep their files, such as `~/.config`.
    pub bases: Vec<RealPath>,
    /// Where variables have moved well-known secrets.
    pub moved_secrets: Vec<PathBuf>,
    temporary: Vec<RealPath>,
    runtime: Vec<RealPath>,
    user_runtime: Option<RealPath>,
    links: Vec<Link>,
}

pub(super) fn holds_system(folder: &Path) -> bool {
    LINUX.system.iter().chain(MACOS.system).chain(&NO_HOMES).any(|system| {
        let rest = system.as_bytes().strip_prefix(folder.as_os_str().as_encoded_bytes());
        rest.is_some_and(|rest| rest.is_empty() || rest[0] == b'/' || folder == Path::new("/"))
    })
}

fn layout(facts: &Facts) -> &'static Layout {
    match facts.system {
        System::Linux => &LINUX,
        System::MacOs => &MACOS,
    }
}

pub(super) fn real_temporary_folders(facts: &Facts) -> [String; 2] {
    TEMPORARY_FOLDERS.map(|folder| [layout(facts).real_root, folder].concat())
}

/// `None` if there is no such folder, or none that the user may reach, since then the command cannot either.
fn folder(resolver: &Resolver<'_>, path: &Path) -> Result<Option<Resolved>, Error> {
    match resolver.resolve(path) {
        Ok(found) => Ok(Some(found).filter(|found| found.kind() == Some(Kind::Folder))),
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => Ok(None),
        Err(error) => Err(Error::unreachable(path)(error)),
    }
}

impl Places {
    pub fn find(facts: &Facts, resolver: &Resolver<'_>) -> Result<Self, Error> {
        let unusable = |why| Error::UnusableHome { path: facts.home.clone(), why };
        if !facts.home.is_absolute() {
            return Err(unusable("it is not an absolute path"));
        }
        let home = folder(resolver, &facts.home)?
            .ok_or_else(|| unusable("it is not a folder that you can reach"))?;
        if holds_system(&home.path) {
            return Err(unusable("it holds the system's own files"));
        }
        let mut links = home.links;
        let mut folders = |paths: &mut dyn Iterator<Item = &Path>| {
            let mut real = Vec::new();
            for path in paths.filter(|path| path.is_absolute()) {
                if let Some(found) = folder(resolver, path)? {
                    links.extend(found.links);
                    real.push(found.path);
                }
            }
            Ok::<_, Error>(real)
        };
        let temporary =
            folders(&mut TEMPORARY_FOLDERS.iter().chain(layout(facts).more_temporary).map(Path::new))?;
        let runtime = folders(&mut RUNTIME.iter().map(Path::new))?;
        let user_runtime = folders(&mut facts.variable("XDG_RUNTIME_DIR").map(Path::new).into_iter())?.pop();
        let account_home = facts.account.as_ref().map(|account| account.home.as_path());
        let mut homes = folders(&mut layout(facts).homes.iter().map(Path::new).chain(account_home))?;
        homes.retain(|home| !holds_system(home) && !temporary.contains(home));
        homes.push(home.path.clone());

        let is_system = |path: &RealPath| layout(facts).system.iter().any(|system| path.starts_with(system));
        let other_names: Vec<_> = homes.iter().flat_map(|home| aliases(&facts.mounts, home)).collect();
        // Some systems keep `/nix` or `/opt` on the home partition, and those must stay readable.
        for (alias, _) in other_names.into_iter().filter(|(alias, whole)| *whole || !is_system(alias)) {
            homes
                .extend(folder(resolver, &alias)?.map(|found| found.path).filter(|path| !holds_system(path)));
        }
        if facts.system == System::MacOs {
            let volume = RealPath::assume(DATA_VOLUME);
            let elsewhere = homes.iter().filter(|home| !home.within(&volume));
            homes.extend(elsewhere.map(|home| volume.child(home)).collect::<Vec<_>>());
            links.extend(folder(resolver, "/etc".as_ref())?.into_iter().flat_map(|found| found.links));
        }
        homes.sort();
        homes.dedup();

        let mut bases = Vec::new();
        let xdg = BASE_FOLDERS
            .iter()
            .flat_map(|(name, _, default)| [locate(name, facts), facts.home.join(default)]);
        for path in xdg.chain(layout(facts).bases.iter().map(|base| facts.home.join(base))) {
            // A base folder that cannot be followed holds nothing that could be opened.
            if let Ok(found) = resolver.resolve(&path)
                && !bases.contains(&found.path)
            {
                bases.push(found.path);
            }
        }
        let user_runtime =
            user_runtime.filter(|path| !holds_system(path) && !homes.iter().any(|home| home.within(path)));
        let moved_secrets = moved_secrets(facts);
        Ok(Self { home: home.path, homes, bases, moved_secrets, temporary, runtime, user_runtime, links })
    }

    /// Whether opening `folder` would open a home, or the host's temporary or runtime files, as a whole.
    fn holds_private_place(&self, folder: &RealPath) -> bool {
        let mut private =
            self.homes.iter().chain(&self.temporary).chain(&self.runtime).chain(&self.user_runtime);
        private.any(|place| place.within(folder))
    }

    /// Whether `folder` holds the files of many programs, so that no built-in entry may open it.
    pub fn is_shared(&self, folder: &RealPath) -> bool {
        self.holds_private_place(folder) || self.bases.iter().any(|base| base.within(folder))
    }

    /// Whether `path` is, or lies in, a name in home that starts with a dot.
    pub fn is_dotfile(&self, path: &RealPath) -> bool {
        path.below(&self.home).is_some_and(|names| names.as_os_str().as_encoded_bytes().starts_with(b"."))
    }

    /// Whether `folder` may be replaced by a private one.
    pub fn is_replaceable(&self, folder: &RealPath) -> bool {
        !holds_system(folder) && !self.holds_private_place(folder)
    }

    pub fn unfit_for_project(&self, folder: &RealPath) -> Option<&'static str> {
        if folder.is_root() {
            Some("it is the root directory")
        } else if self.homes.contains(folder) {
            Some("it is a home directory, and all of it would be open")
        } else if self.homes.iter().any(|home| home.within(folder)) {
            Some("it holds a home directory")
        } else if self.holds_private_place(folder) {
            Some("other programs keep their files and sockets there")
        } else if folder.starts_with("/proc") || folder.starts_with("/sys") || **folder == *Path::new("/dev")
        {
            Some("it belongs to the kernel")
        } else {
            None
        }
    }

    pub fn base_grants(
        &self,
        read_confine: bool,
        facts: &Facts,
        resolver: &Resolver<'_>,
    ) -> Result<(Grants, Vec<Link>), Error> {
        let mut grants = Grants::new(if read_confine { Access::None } else { Access::Read });
        let mut links = self.links.clone();
        for system in layout(facts).system.iter().filter(|_| read_confine) {
            if let Some(found) = folder(resolver, system.as_ref())? {
                links.extend(found.links);
                if grants.governing(&found.path).access != Access::Read {
                    grants.set(found.path, Kind::Folder, Access::Read, Origin::System);
                }
            }
        }
        let mut set =
            |path: &RealPath, access, origin| grants.set(path.clone(), Kind::Folder, access, origin);
        let scratch = || Access::Private(Seed::Scratch);
        // A container or a chroot may show the host's processes at another path.
        for mount in facts
            .mounts
            .iter()
            .filter(|mount| mount.file_system == b"proc" && !mount.point.starts_with("/proc"))
        {
            if let Some(found) = folder(resolver, &mount.point)? {
                set(&found.path, Access::None, Origin::Runtime);
            }
        }
        self.homes.iter().for_each(|home| set(home, Access::None, Origin::Home));
        self.runtime.iter().for_each(|path| set(path, Access::None, Origin::Runtime));
        self.user_runtime.iter().for_each(|path| set(path, scratch(), Origin::Runtime));
        self.temporary.iter().for_each(|path| set(path, scratch(), Origin::Temporary));
        set(&RealPath::assume("/dev"), Access::Private(Seed::Devices), Origin::Runtime);
        if facts.system == System::Linux {
            set(&RealPath::assume("/proc"), Access::Private(Seed::Processes), Origin::Runtime);
            set(&RealPath::assume("/dev/shm"), scratch(), Origin::Temporary);
        }
        set(&self.home, Access::Private(Seed::Kept), Origin::Home);
        Ok((grants, links))
    }
}
