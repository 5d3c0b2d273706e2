//! Hooks that are kept in the work tree. They are source, which installs and `git switch` rewrite, so their
//! changes are reported and not prevented.

use std::collections::BTreeMap;

use super::{Danger, Hazard};
use crate::{Kind, RealPath, Resolver, is_missing};

/// What husky, pre-commit and lefthook take their commands from.
const KNOWN: [&str; 17] = [
    ".config/lefthook.yml",
    ".husky",
    ".huskyrc",
    ".lefthook",
    ".lefthook-local",
    ".lefthook-local.yml",
    ".lefthook.json",
    ".lefthook.toml",
    ".lefthook.yaml",
    ".lefthook.yml",
    ".pre-commit-config.yaml",
    "lefthook-local.yaml",
    "lefthook-local.yml",
    "lefthook.json",
    "lefthook.toml",
    "lefthook.yaml",
    "lefthook.yml",
];
/// With more than this in one place, the place as a whole counts as changed.
const MOST_ENTRIES: usize = 1000;

/// The names that git looks for, from `githooks(5)`.
pub(crate) fn is_hook_name(name: &std::ffi::OsStr) -> bool {
    let prefixes = ["pre-", "post-", "p4-"];
    let others = "applypatch-msg commit-msg fsmonitor-watchman prepare-commit-msg proc-receive push-to-checkout \
                  reference-transaction sendemail-validate update";
    name.to_str().is_some_and(|name| {
        !name.contains('.')
            && (prefixes.iter().any(|prefix| name.starts_with(prefix))
                || others.split(' ').any(|other| other == name))
    })
}

/// Each such file of the work tree at `root`, and each of `named`: a hook, or a folder of them.
pub fn list(root: &RealPath, named: &[RealPath], resolver: &Resolver<'_>) -> Vec<Hazard> {
    let known = KNOWN.iter().map(|name| (root.child(name), 2));
    let mut found = BTreeMap::new();
    for (start, levels) in known.chain(named.iter().map(|path| (path.clone(), 1))) {
        let mut pending = vec![(start.clone(), levels)];
        let mut budget = MOST_ENTRIES;
        while let Some((path, levels)) = pending.pop() {
            let hazard = resolver.resolve(&path).and_then(|real| match real.kind() {
                None => Ok(None),
                Some(Kind::Folder) if levels == 0 => Ok(None),
                Some(Kind::Folder) => {
                    let entries = resolver.host.list(&real.path)?;
                    budget = budget.checked_sub(entries.len()).ok_or(std::io::ErrorKind::FileTooLarge)?;
                    pending.extend(entries.into_iter().map(|(name, _)| (path.child(name), levels - 1)));
                    Ok(None)
                }
                Some(_) => {
                    let (name, text) = (path.as_os_str().as_encoded_bytes(), resolver.host.read(&real.path)?);
                    let contents = [name, &[0, u8::from(real.is_program())], &text].concat();
                    Ok(Some(Hazard::new(real.path, Danger::HookSource, &contents)))
                }
            });
            let hazard = match hazard {
                Ok(None) => continue,
                Err(error) if is_missing(&error) => continue,
                Ok(Some(hazard)) => hazard,
                Err(error) => Hazard::new(path.clone(), Danger::Unreadable(error.to_string()), b""),
            };
            found.insert(path, hazard);
        }
    }
    found.into_values().collect()
}
