//! The inside of `Read(...)` and `Edit(...)`: a pattern in the manner of gitignore.

use std::path::Path;
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet};
use pinfold_policy::RealPath;

use crate::scene::{Place, Scene, Trouble};

const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Root,
    Home,
    Project,
}

#[derive(Clone, Debug)]
pub struct PathPattern {
    pub base: Base,
    /// The names before the first wildcard.
    pub fixed: String,
    /// What must follow them. `None` if anything may.
    rest: Option<String>,
    /// It ends with `/**`, and so is about what lies in a folder.
    is_contents: bool,
    /// Compiling takes longer than all the rest of a check, so it waits for a path that comes close.
    compiled: OnceLock<Result<GlobSet, globset::Error>>,
}

impl PathPattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.starts_with('!') {
            return Err("a pattern cannot be negated; a deny rule always wins".into());
        }
        let (base, names) = match (text.strip_prefix("//"), text.strip_prefix('~')) {
            (Some(names), _) => (Base::Root, names),
            (_, Some(names)) if names.is_empty() || names.starts_with('/') => (Base::Home, names),
            _ => (Base::Project, text),
        };
        let is_anywhere = base == Base::Project && !names.trim_end_matches('/').contains('/') && names != ".";
        let names = names.split('/').filter(|name| !matches!(*name, "" | "."));
        let mut names: Vec<_> = is_anywhere.then_some("**").into_iter().chain(names).collect();
        let is_contents = names.pop_if(|last| *last == "**").is_some();
        let (fixed, rest) = names.split_at(names.iter().take_while(|name| !name.contains(SPECIAL)).count());
        let rest = (!rest.is_empty()).then(|| rest.join("/"));
        // Only these characters can make it invalid, and reading it takes time in each check.
        if let Some(rest) = rest.as_ref().filter(|rest| rest.contains(['[', '{', '}', '\\'])) {
            glob(rest).map_err(|error| error.kind().to_string())?;
        }
        Ok(Self { base, fixed: fixed.join("/"), rest, is_contents, compiled: OnceLock::new() })
    }

    /// A deny or ask rule matches a link or its target, and also where its own fixed names lead.
    pub fn catches(&self, place: &Place, scene: &Scene<'_>) -> Result<bool, Trouble> {
        let paths = || place.names().chain(&place.links);
        // This spares most calls the search for the project.
        if self.rest.as_ref().is_some_and(|rest| !paths().any(|path| comes_close(rest, path))) {
            return Ok(false);
        }
        let mut starts = self.starts(scene)?;
        if let Some(real) = scene.follow(&starts[0]) {
            starts.push(real);
        }
        for path in paths() {
            if self.matches(path, &starts, true)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether all that it can match lies in the folder `place`, and may be there now.
    pub fn lies_in(&self, place: &Place, scene: &Scene<'_>) -> Result<bool, Trouble> {
        let is_held = |start: &RealPath| place.names().any(|folder| start.within(folder));
        let exists =
            |start: &RealPath| scene.resolver.resolve(start).is_ok_and(|found| found.entry.is_some());
        Ok(self.starts(scene)?.iter().any(|start| is_held(start) && exists(start)))
    }

    /// An allow rule needs both the link and its target.
    pub fn allows(&self, place: &Place, scene: &Scene<'_>) -> Result<bool, Trouble> {
        let starts = self.starts(scene)?;
        for path in place.names() {
            if !self.matches(path, &starts, !self.is_contents)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn starts(&self, scene: &Scene<'_>) -> Result<Vec<RealPath>, Trouble> {
        let bases = match self.base {
            Base::Root => vec![RealPath::root()],
            Base::Home => vec![scene.real_home(), RealPath::assume(&scene.facts.home)],
            Base::Project => vec![scene.project()?.unwrap_or(scene.working_directory()).clone()],
        };
        Ok(bases.iter().map(|base| base.child(&self.fixed)).collect())
    }

    /// What matches a folder matches all that lies in it.
    fn matches(&self, path: &RealPath, starts: &[RealPath], with_folder: bool) -> Result<bool, Trouble> {
        for names in starts.iter().filter_map(|start| path.below(start)) {
            let mut candidates = names.ancestors().skip(usize::from(!with_folder));
            let is_match = match &self.rest {
                None => candidates.next().is_some(),
                Some(rest) if comes_close(rest, names) => {
                    let compiled = self.compiled.get_or_init(|| GlobSet::new([glob(rest)?])).as_ref();
                    let compiled = compiled.map_err(|error| Trouble::Pattern(error.to_string()))?;
                    candidates.any(|names| !names.as_os_str().is_empty() && compiled.is_match(names))
                }
                Some(_) => false,
            };
            if is_match {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text).literal_separator(true).backslash_escape(true).build()
}

/// Whether `names` hold the plain pieces of `glob`, as any match must.
fn comes_close(glob: &str, names: &Path) -> bool {
    let plain = glob.split(['[', '{', '\\']).next().unwrap_or(glob);
    let names = names.to_string_lossy();
    plain.split(['*', '?', '/']).all(|piece| names.contains(piece))
}
