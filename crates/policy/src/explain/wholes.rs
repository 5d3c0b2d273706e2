//! What belongs together, so that a grant of one part would only lead to the next refusal.

use super::Sight;
use crate::RealPath;

/// A tool that reads one of these goes on to read the package around it.
const MANIFESTS: [&str; 11] = [
    "CMakeLists.txt",
    "Cargo.toml",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "deno.json",
    "go.mod",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.py",
];

const CACHES: [&str; 2] = [".cache", "Library/Caches"];
const HEADER_ENDINGS: [&str; 3] = ["h", "hh", "hpp"];

impl Sight<'_> {
    /// One program's folder among the user's caches.
    pub(super) fn cache_around(&self, path: &RealPath) -> Option<RealPath> {
        let bases = CACHES.map(|names| self.policy.home.child(names));
        path.lineage().find(|own| own.folder().is_some_and(|above| bases.contains(&above)))
    }

    pub(super) fn is_package(&self, folder: &RealPath) -> bool {
        MANIFESTS.iter().any(|name| self.is_real(&folder.child(name)))
    }

    /// For a manifest, the outermost folder with one of its kind, since a workspace's members need its root. For a
    /// header, its folder.
    pub(super) fn package_around(&self, file: &RealPath) -> RealPath {
        let is_apart =
            |folder: &RealPath| !self.is_too_wide(folder) && !self.policy.project.root.within(folder);
        let mut above = file.lineage().skip(1).take_while(is_apart);
        let whole = match file.file_name().filter(|name| MANIFESTS.iter().any(|known| name == known)) {
            Some(name) => above.filter(|folder| self.is_real(&folder.child(name))).last(),
            None if HEADER_ENDINGS.iter().any(|ending| file.extension() == Some(ending.as_ref())) => {
                above.next()
            }
            None => None,
        };
        whole.unwrap_or_else(|| file.clone())
    }
}
