//! Follows the table's patterns one name at a time, so that a walk goes only where one of them can fit.

use super::table::{FILES, Format, UNSEARCHED};

/// What is left of each pattern that fits so far, in the table's order.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<(&'static str, Format)>);

fn first_name(pattern: &str) -> (&str, &str) {
    pattern.split_once('/').unwrap_or((pattern, ""))
}

/// Letter case is ignored, as macOS ignores it when an agent opens the file.
fn fits(pattern: &str, name: &[u8]) -> bool {
    let Some((start, end)) = pattern.split_once('*') else {
        return name.eq_ignore_ascii_case(pattern.as_bytes());
    };
    name.len() >= start.len() + end.len()
        && name[..start.len()].eq_ignore_ascii_case(start.as_bytes())
        && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

impl Patterns {
    pub fn all() -> Self {
        Self(FILES.to_vec())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The only names that can fit next, or `None` if the folder must be listed.
    pub fn next_names(&self) -> Option<Vec<&'static str>> {
        let mut names: Vec<_> = self.0.iter().map(|(pattern, _)| first_name(pattern).0).collect();
        names.dedup();
        names.iter().all(|name| !name.contains('*')).then_some(names)
    }

    /// The format of a file with this name, and the patterns for a folder with it.
    pub fn step(&self, name: &[u8]) -> (Option<Format>, Self) {
        let (mut file, mut below) = (None, Vec::new());
        let is_unsearched = UNSEARCHED.iter().any(|folder| folder.as_bytes() == name);
        for &(mut pattern, format) in &self.0 {
            if let Some(rest) = pattern.strip_prefix("**/") {
                if is_unsearched && matches!(format, Format::Hook | Format::Script) {
                    continue;
                }
                below.push((pattern, format));
                pattern = rest;
            }
            match first_name(pattern) {
                (first, _) if !fits(first, name) => {}
                (_, "") => file = file.or(Some(format)),
                (_, rest) => below.push((rest, format)),
            }
        }
        (file, Self(below))
    }
}
