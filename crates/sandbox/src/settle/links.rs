//! Finds links from the project into storage that exists only inside the sandbox.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use pinfold_policy::{RealPath, Time};

use super::Finding;

/// Where tools put links, below folders whose own times do not show it.
const LINK_FOLDERS: [&str; 4] = ["", ".venv/bin", "venv/bin", "node_modules"];
/// The search for links ends here, so that its time does not grow with the project.
const MOST_ENTRIES_SEARCHED: usize = 2000;

/// Looks only in folders that changed during the run. This is advice, so what cannot be read is passed over.
pub fn private_links(project: &RealPath, private: &[RealPath], since: Time) -> Vec<Finding> {
    let is_new = |path: &Path| {
        fs::symlink_metadata(path).is_ok_and(|found| (found.ctime(), found.ctime_nsec()) >= since)
    };
    let mut pending: std::collections::VecDeque<_> =
        LINK_FOLDERS.iter().map(|name| project.child(name)).collect();
    let mut budget = MOST_ENTRIES_SEARCHED;
    let mut findings = Vec::new();
    while let Some(folder) = pending.pop_front().filter(|_| budget > 0) {
        let Some(Ok(listing)) = is_new(&folder).then(|| fs::read_dir(&folder)) else { continue };
        for entry in listing.flatten().take(budget) {
            budget -= 1;
            let path = folder.child(entry.file_name());
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && entry.file_name() != ".git" => pending.push_back(path),
                Ok(kind) if kind.is_symlink() && !path.exists() && is_new(&path) => {
                    let Ok(text) = fs::read_link(&path) else { continue };
                    let target = RealPath::assume(folder.join(text));
                    let is_private =
                        !target.within(project) && private.iter().any(|place| target.within(place));
                    let finding = Finding::PrivateLink { link: path, target };
                    if is_private && !findings.contains(&finding) {
                        findings.push(finding);
                    }
                }
                _ => {}
            }
        }
    }
    findings
}
