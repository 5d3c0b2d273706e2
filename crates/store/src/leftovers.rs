//! What runs left in a private home: listing it, making it real, and deleting it.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use pinfold_policy::{RealPath, Time, default_tool_folders};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

use crate::exchange::EXCHANGE;
use crate::placeholders::is_blank;
use crate::project::{COPIES, FOLDERS, HOME, LAYERS};
use crate::{Error, Folder, ProjectState};

/// A folder with more files than this is listed as one entry.
const MOST_FILES_LISTED: usize = 20;
const MOST_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leftover {
    /// Where the command thought it was writing.
    pub path: RealPath,
    pub stored_at: PathBuf,
    /// It is a tool's own state: a dotfile, or a folder of them.
    pub is_dotfile: bool,
    pub changed: Time,
}

/// Walks a private home, passing over what pinfold made there and what tools downloaded.
struct Walk<'a> {
    /// From the private home.
    passed_over: Vec<PathBuf>,
    project: &'a ProjectState,
    /// The links that pinfold made. Most walks meet no link, and never load them.
    placeholders: OnceCell<Vec<RealPath>>,
}

impl Walk<'_> {
    fn is_own_link(&self, path: &Path) -> io::Result<bool> {
        let placeholders = match self.placeholders.get() {
            Some(loaded) => loaded,
            None => {
                let index = self.project.load_index().map_err(io::Error::other)?;
                self.placeholders.get_or_init(|| index.map_or_else(Vec::new, |index| index.placeholders))
            }
        };
        Ok(placeholders.contains(&RealPath::assume(HOME).child(path)))
    }

    fn visit(
        &self,
        folder: &Folder,
        path: &Path,
        found: &mut impl FnMut(&Folder, &Path, &Stat) -> io::Result<ControlFlow<()>>,
    ) -> io::Result<ControlFlow<()>> {
        let Some(name) = path.file_name().filter(|_| !self.passed_over.iter().any(|other| other == path))
        else {
            return Ok(ControlFlow::Continue(()));
        };
        let Some(stat) = folder.stat(name)? else { return Ok(ControlFlow::Continue(())) };
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory if path.iter().count() < MOST_DEPTH => {
                let inner = folder.child(name)?;
                let mut names = inner.names()?;
                names.sort();
                for name in names {
                    if self.visit(&inner, &path.join(name), found)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                Ok(ControlFlow::Continue(()))
            }
            FileType::RegularFile if is_blank(&stat) => Ok(ControlFlow::Continue(())),
            FileType::Symlink if self.is_own_link(path)? => Ok(ControlFlow::Continue(())),
            _ => found(folder, path, &stat),
        }
    }
}

fn is_dotfile(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

impl ProjectState {
    fn open_home(&self) -> Result<Option<Folder>, Error> {
        match Folder::open(&self.path).and_then(|top| top.child(HOME.as_ref())) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some).map_err(Error::io("open", self.private_home())),
        }
    }

    fn walk(&self) -> Walk<'_> {
        Walk { passed_over: default_tool_folders(), project: self, placeholders: OnceCell::new() }
    }

    /// `home` is the real one, which the private home stands in for.
    pub fn leftovers(&self, home: &RealPath, with_dotfiles: bool) -> Result<Vec<Leftover>, Error> {
        let Some(folder) = self.open_home()? else { return Ok(Vec::new()) };
        let mut names = folder.names().map_err(Error::io("list", self.private_home()))?;
        names.retain(|name| with_dotfiles || !is_dotfile(name));
        if names.is_empty() {
            return Ok(Vec::new());
        }
        names.sort();
        let walk = self.walk();
        let mut leftovers = Vec::new();
        for name in &names {
            let most = if is_dotfile(name) { 0 } else { MOST_FILES_LISTED };
            let mut files = Vec::new();
            let walked = walk.visit(&folder, name.as_ref(), &mut |_, path, stat| {
                files.push((path.to_owned(), changed(stat)));
                Ok(if files.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            });
            let failed = Error::io("list", self.private_home().join(name));
            let whole =
                walked.and_then(|walked| if walked.is_break() { folder.stat(name) } else { Ok(None) });
            if let Some(stat) = whole.map_err(failed)? {
                let newest = files.iter().map(|(_, changed)| *changed).fold(changed(&stat), Ord::max);
                files = vec![(name.into(), newest)];
            }
            leftovers.extend(files.into_iter().map(|(path, changed)| Leftover {
                path: home.child(&path),
                stored_at: self.private_home().join(path),
                is_dotfile: is_dotfile(name),
                changed,
            }));
        }
        Ok(leftovers)
    }

    /// Moves the private file or folder for `path` to the real home. It replaces nothing, and is done whole
    /// or not at all, unless the disk fails. `forbidden` are folders that it may not write to.
    pub fn keep(&self, home: &RealPath, path: &RealPath, forbidden: &[RealPath]) -> Result<(), Error> {
        let nothing = || Error::NothingToKeep(path.clone());
        let names = path.below(home).ok_or_else(nothing)?;
        let private_home = self.open_home()?.ok_or_else(nothing)?;
        let folder = private_home.descend(names.parent().ok_or_else(nothing)?).map_err(|_| nothing())?;
        let walk = self.walk();

        let mut files = 0;
        let mut refusal = None;
        let checked = walk.visit(&folder, names, &mut |_, names, stat| {
            files += 1;
            let path = home.child(names);
            let why = if FileType::from_raw_mode(stat.st_mode) != FileType::RegularFile {
                "only regular files are kept, and no symlink; `pinfold review` shows where to copy it from"
            } else if forbidden.iter().any(|folder| path.within(folder)) {
                "it would change pinfold's own files; use `pinfold config`"
            } else if path
                .lineage()
                .skip(1)
                .take_while(|folder| folder != home)
                .any(|folder| folder.is_symlink())
            {
                "a symlink lies on the way to it; `pinfold review` shows where to copy it from"
            } else {
                refusal = path.symlink_metadata().is_ok().then(|| Error::already_there(&path));
                return Ok(if refusal.is_some() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                });
            };
            refusal = Some(Error::CannotKeep { path, why });
            Ok(ControlFlow::Break(()))
        });
        if checked.map_err(Error::io("list", path))?.is_break() || files == 0 {
            return Err(refusal.unwrap_or_else(nothing));
        }

        let real_home = Folder::open(home).map_err(Error::io("open", home))?;
        let moved = walk.visit(&folder, names, &mut |from, names, _| {
            move_file(from, names, &real_home).map(ControlFlow::Continue)
        });
        moved.map(drop).map_err(Error::io("keep", path))
    }

    /// Deletes the caches alone, and returns the bytes freed.
    pub fn clean_caches(&self) -> Result<u64, Error> {
        let _lock = self.lock_against_runs()?;
        self.folder()?.remove(LAYERS.as_ref()).map_err(Error::io("clean", &self.path))
    }

    /// Deletes the caches and the private home, and returns the bytes freed. Of the files that runs left, only
    /// those in `doomed` go, so none is lost that came after the user was asked.
    pub fn clean(&self, home: &RealPath, doomed: &[Leftover]) -> Result<u64, Error> {
        if !self.path.try_exists().map_err(Error::io("look at", &self.path))? {
            return Ok(0);
        }
        let _lock = self.lock_against_runs()?;
        let top = self.folder()?;
        let mut spared = self.leftovers(home, false)?;
        spared.retain(|item| !doomed.contains(item));
        let remove = || {
            // The ledger goes first: with it, a conversation that is missing would pass for one that a run deleted.
            let folders = [EXCHANGE, LAYERS, FOLDERS, COPIES];
            let mut freed = folders.iter().map(|name| top.remove(name.as_ref())).sum::<io::Result<u64>>()?;
            let spared: Vec<_> =
                spared.iter().filter_map(|item| Some(Path::new(HOME).join(item.path.below(home)?))).collect();
            freed += remove_all_but(&top, HOME.as_ref(), &spared)?;
            Ok::<_, io::Error>(freed)
        };
        let freed = remove().map_err(Error::io("clean", &self.path))?;
        let still_there = self.set_aside()?;
        self.change_index(|index| (index.placeholders, index.set_aside) = (Vec::new(), still_there))?;
        Ok(freed)
    }
}

fn changed(stat: &Stat) -> Time {
    (stat.st_ctime, stat.st_ctime_nsec as _)
}

fn remove_all_but(folder: &Folder, path: &Path, spared: &[PathBuf]) -> io::Result<u64> {
    let name = path.file_name().ok_or(io::ErrorKind::InvalidInput)?;
    if spared.iter().any(|kept| kept == path) {
        Ok(0)
    } else if spared.iter().any(|kept| kept.starts_with(path)) {
        let inner = folder.child(name)?;
        inner.names()?.iter().map(|name| remove_all_but(&inner, &path.join(name), spared)).sum()
    } else {
        folder.remove(name)
    }
}

/// Copies, and does not rename: a run that is still going could hold the file open, or swap a link in.
fn move_file(from: &Folder, names: &Path, real_home: &Folder) -> io::Result<()> {
    let name = names.file_name().ok_or(io::ErrorKind::InvalidInput)?;
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut source = File::from(fs::openat(from, name, flags, Mode::empty())?);
    let stat = fs::fstat(&source)?;
    if FileType::from_raw_mode(stat.st_mode) != FileType::RegularFile {
        return Err(io::Error::other("it changed meanwhile"));
    }
    let mut reached: Option<Folder> = None;
    for step in names.parent().into_iter().flatten() {
        let folder = reached.as_ref().unwrap_or(real_home);
        match fs::mkdirat(folder, step, Mode::from_raw_mode(0o777)) {
            Ok(()) | Err(Errno::EXIST) => reached = Some(folder.child_as_it_is(step)?),
            Err(error) => return Err(error.into()),
        }
    }
    let to = reached.as_ref().unwrap_or(real_home);
    let mode = Mode::from_raw_mode(stat.st_mode & 0o777);
    let mut copy =
        File::from(fs::openat(to, name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | flags, mode)?);
    if let Err(error) = io::copy(&mut source, &mut copy).and_then(|_| copy.sync_all()) {
        fs::unlinkat(to, name, AtFlags::empty())?;
        return Err(error);
    }
    Ok(fs::unlinkat(from, name, AtFlags::empty())?)
}
