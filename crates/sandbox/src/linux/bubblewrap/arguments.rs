//! Spells the mounts as `bwrap` takes them. Each real file goes by descriptor, opened with no symlink on the way.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::Path;

use pinfold_policy::RealPath;
use rustix::fs::{self, CWD, Mode, OFlags};

use crate::Failure;
use crate::error::Phase;
use crate::linux::mounts::{Mounts, Source, Step};
use crate::linux::places::{in_memory, names_by_folder, open_exact};
use crate::linux::streams::Exposed;
use pinfold_policy::explain::DEVICES;

pub struct Arguments {
    pub words: Vec<OsString>,
    /// These stay open across the exec.
    pub passed: Vec<OwnedFd>,
    pub has_own_network: bool,
}

/// Where the read-only mount for the stream with this number lies.
pub fn twin_path(number: usize) -> RealPath {
    RealPath::assume(format!("/dev/stream-{number}"))
}

/// Whether `--dev`, or bwrap's own empty root, sees to it.
fn is_supplied(step: &Step) -> bool {
    match &step.source {
        Source::Empty => step.target.is_root(),
        Source::Device(_) => DEVICES.iter().any(|name| *step.target == *Path::new("/dev").join(name)),
        Source::Link(_) => step.target.parent() == Some("/dev".as_ref()),
        Source::Terminals | Source::Control => true,
        _ => false,
    }
}

impl Arguments {
    pub fn new(has_own_network: bool) -> Self {
        let mut arguments = Self { words: Vec::new(), passed: Vec::new(), has_own_network };
        arguments.add(["bwrap", "--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--as-pid-1"]);
        arguments.add(["--cap-drop", "ALL", "--chdir", "/"]).add(has_own_network.then_some("--unshare-net"));
        arguments
    }

    pub fn add(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub fn pass(&mut self, fd: OwnedFd) -> RawFd {
        let number = fd.as_raw_fd();
        self.passed.push(fd);
        number
    }

    fn with_file(&mut self, option: &str, file: OwnedFd, target: &Path) -> &mut Self {
        let number = self.pass(file).to_string();
        self.add([option, &number]).add([target])
    }

    /// One of each thing that a host may refuse.
    pub fn add_the_least(&mut self) -> io::Result<()> {
        self.with_file("--ro-bind-fd", open_exact(CWD, "/".as_ref())?, "/".as_ref());
        self.add(["--dev", "/dev", "--proc", "/proc"]);
        Ok(())
    }

    /// Returns the numbers of the streams that have a twin.
    pub fn add_plan(
        &mut self,
        mounts: &Mounts,
        fixed_names: &[RealPath],
        streams: Vec<Exposed>,
    ) -> Result<Vec<usize>, Failure> {
        let steps = &mounts.steps;
        let mut to_freeze = Vec::new();
        for step in steps.iter().filter(|step| !is_supplied(step)) {
            let ground = step.ground.map(|ground| &steps[ground].source);
            if matches!(step.source, Source::Processes { .. }) {
                self.fix_names(fixed_names)?;
            }
            self.add_step(step, ground).map_err(Phase::Path.failed_at(&step.target))?;
            // Each costs a reading of the mount table, and elsewhere Landlock refuses the writes.
            let mut grounds = std::iter::successors(step.ground, |ground| steps[*ground].ground);
            let is_exposed = grounds.any(|ground| steps[ground].source.is_writable());
            let is_blank =
                matches!(step.source, Source::Empty if is_exposed && *step.target != *Path::new("/dev"));
            if step.is_folder && (is_blank || matches!(step.source, Source::Unreadable { .. })) {
                to_freeze.push(&step.target);
            }
        }
        for target in to_freeze {
            self.add(["--remount-ro"]).add([&**target]);
        }
        // A device cannot be opened through such a mount. The seccomp filter guards those.
        let files =
            streams.into_iter().filter(|stream| !stream.path.starts_with("/dev") || stream.path.is_file());
        let twin = |Exposed { number, place, .. }| {
            self.with_file("--ro-bind-fd", place, &twin_path(number));
            number
        };
        Ok(files.map(twin).collect())
    }

    fn add_step(&mut self, step: &Step, ground: Option<&Source>) -> io::Result<()> {
        let target = &*step.target;
        match &step.source {
            Source::Real { devices: true, .. } => self.add(["--dev-bind"]).add([target, target]),
            Source::Device(node) => self.add(["--dev-bind"]).add([node, target]),
            Source::Real { writable: true, .. } => {
                self.with_file("--bind-fd", open_exact(CWD, target)?, target)
            }
            Source::Real { .. } => self.with_file("--ro-bind-fd", open_exact(CWD, target)?, target),
            Source::Kept(folder) => self.with_file(
                "--bind-fd",
                fs::open(folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?,
                target,
            ),
            Source::Empty if target == Path::new("/dev") => self.add(["--dev", "/dev"]),
            Source::Empty => self.blank(step, "0755")?,
            Source::Scratch { is_shared } => self.blank(step, if *is_shared { "1777" } else { "0700" })?,
            Source::Unreadable { passable } => self.blank(step, if *passable { "0111" } else { "0000" })?,
            Source::Text(text) => {
                self.add(["--perms", "0644"]).with_file("--ro-bind-data", in_memory(text)?.into(), target)
            }
            Source::Processes { .. } => self.add(["--proc"]).add([target]),
            // In the private home it is a placeholder already.
            Source::Link(text) if ground.is_some_and(Source::is_in_memory) => {
                self.add(["--symlink"]).add([text, target])
            }
            Source::Link(_) | Source::Terminals | Source::Control => self,
            Source::Filtered(_) | Source::Layered { .. } => return Err(io::ErrorKind::Unsupported.into()),
        };
        Ok(())
    }

    fn blank(&mut self, step: &Step, mode: &str) -> io::Result<&mut Self> {
        self.add(["--perms", mode]);
        Ok(match step.is_folder {
            true => self.add(["--tmpfs"]).add([&*step.target]),
            false => self.with_file("--ro-bind-data", in_memory(b"")?.into(), &step.target),
        })
    }

    /// Makes each a mount point, which cannot be renamed or removed, in a twin of its folder that `/proc` then buries.
    fn fix_names(&mut self, paths: &[RealPath]) -> Result<(), Failure> {
        self.add(["--tmpfs", "/proc"].into_iter().filter(|_| !paths.is_empty()));
        for (number, (folder, names)) in names_by_folder(paths).into_iter().enumerate() {
            let twin = Path::new("/proc").join(number.to_string());
            self.with_file(
                "--ro-bind-fd",
                open_exact(CWD, folder).map_err(Phase::Path.failed_at(folder))?,
                &twin,
            );
            for name in names {
                self.add(["--tmpfs"]).add([twin.join(name)]);
            }
        }
        Ok(())
    }
}
