//! Puts back the files that steer git, where the backend could not protect them.

use std::io;
use std::os::unix::fs::MetadataExt;

use pinfold_policy::git::Control;
use pinfold_policy::{RealPath, Response};
use pinfold_store::{Folder, Identity, Original, Record, SetAside, read_regular};
use rustix::fs::{Mode, mkdirat};

use super::Finding;
use super::git::set_aside;

/// The file as the user left it. `None` if it cannot be read, or may be the work of one of the `others`, which are
/// runs that are still going. The survey then looks after it.
pub fn original(path: &RealPath, others: &[Record]) -> Option<Original> {
    let mut watches = others.iter().flat_map(|record| &record.watches);
    let is_its_record =
        |watch: &pinfold_policy::Watch| watch.path == *path && matches!(watch.response, Response::Restore(_));
    if let Some(earlier) = watches.clone().find(|watched| is_its_record(&watched.watch)) {
        return earlier.original.clone();
    }
    if watches.any(
        |watched| matches!(&watched.watch.response, Response::Disarm(bounds) if bounds.is_unguarded(path)),
    ) {
        return None;
    }
    read(path).ok()
}

fn read(path: &RealPath) -> io::Result<Original> {
    let found = path.symlink_metadata()?;
    if !found.is_file() {
        return Err(io::Error::other("it is no longer a plain file"));
    }
    Ok(Original { mode: found.mode() & 0o777, bytes: read_regular(path)? })
}

/// `findings` gets what was set aside even if the old file then cannot be put back, as on a full disk.
pub fn restore(
    path: &RealPath,
    control: Control,
    original: &Original,
    findings: &mut Vec<Finding>,
) -> io::Result<()> {
    let (Some(above), Some(name)) = (path.folder(), path.file_name()) else { return Ok(()) };
    let folder = match (Folder::reach(&above), above.folder().zip(above.file_name())) {
        (Ok(folder), _) => folder,
        (Err(error), _) if !is_gone(&error) => return Err(error),
        (_, Some((git_dir, hooks))) if control == Control::Hook => {
            let git_dir = match Folder::reach(&git_dir) {
                Err(error) if is_gone(&error) => return Ok(()),
                reached => reached?,
            };
            let item = set_aside(&above, None)?;
            findings
                .extend(item.map(|item| Finding::Disarmed(item, "it took the place of the hooks".into())));
            mkdirat(&git_dir, hooks, Mode::from_raw_mode(0o777))?;
            git_dir.child(hooks)?
        }
        // The checkout has gone. Whatever has its place is the survey's.
        _ => return Ok(()),
    };
    let fault = match read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => control.fault(&original.bytes, None),
        Err(error) => Some(error.to_string()),
        Ok(now) if control == Control::Hook && now.mode != original.mode => {
            Some("its mode was changed".into())
        }
        Ok(now) => control.fault(&original.bytes, Some(&now.bytes)),
    };
    let Some(why) = fault else { return Ok(()) };
    let item = set_aside(path, None)?;
    let put = folder.put(name, &original.bytes, original.mode as _);
    findings.extend(match item {
        Some(item) => Some(Finding::Disarmed(SetAside { stand_in: Identity::of(path)?, ..item }, why)),
        None => put.is_ok().then(|| Finding::PutBack(path.clone())),
    });
    put
}

fn is_gone(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP))
}
