//! Reads and changes the agent's own flags, without knowing all of them.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use super::Flag;

/// One use of a flag: the words that it takes up, and its values.
struct Use {
    words: Range<usize>,
    values: Vec<OsString>,
}

/// Nothing after `--` is a flag.
fn uses(flag: &Flag, arguments: &[OsString]) -> Vec<Use> {
    let arguments = arguments.split(|word| word == "--").next().unwrap_or_default();
    let most = if flag.many { usize::MAX } else { usize::from(flag.becomes.is_none()) };
    let mut found = Vec::new();
    for (at, word) in arguments.iter().map(|word| word.as_bytes()).enumerate() {
        let joined = |name: &String| match word.strip_prefix(name.as_bytes())? {
            [] => Some(None),
            [b'=', value @ ..] => Some(Some(value)),
            value => (name.len() == 2 && most > 0).then_some(Some(value)),
        };
        match flag.names.iter().find_map(joined) {
            Some(Some(value)) => {
                found.push(Use { words: at..at + 1, values: vec![OsStr::from_bytes(value).into()] })
            }
            Some(None) => {
                let values = arguments[at + 1..]
                    .iter()
                    .take(most)
                    .take_while(|word| !word.as_bytes().starts_with(b"-"));
                let values: Vec<_> = values.cloned().collect();
                found.push(Use { words: at..at + 1 + values.len(), values });
            }
            None => {}
        }
    }
    found
}

impl Flag {
    /// The values that the user gives it.
    pub fn values(&self, arguments: &[OsString]) -> Vec<OsString> {
        let values = uses(self, arguments).into_iter().flat_map(|found| found.values);
        let split = |value: OsString| match (self.separator, value.to_str()) {
            (Some(separator), Some(list)) => list.split(separator).map(|item| item.trim().into()).collect(),
            _ => vec![value],
        };
        values.flat_map(split).filter(|value| !value.is_empty()).collect()
    }

    /// Takes out each use whose values are `wanted`, and returns how many there were.
    pub fn take_out(&self, arguments: &mut Vec<OsString>, wanted: impl Fn(&[OsString]) -> bool) -> usize {
        let found: Vec<_> = uses(self, arguments).into_iter().filter(|found| wanted(&found.values)).collect();
        found.iter().rev().for_each(|found| drop(arguments.drain(found.words.clone())));
        found.len()
    }

    /// Leaves one use of it, with `value`, before all else. A use that lacks its value is left for the agent to refuse.
    pub(crate) fn force(&self, arguments: &mut Vec<OsString>, value: &OsStr) {
        self.take_out(arguments, |values| !values.is_empty());
        arguments.splice(..0, self.names.first().into_iter().flat_map(|name| [name.into(), value.into()]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    fn flag(names: &[&str]) -> Flag {
        Flag { names: names.iter().map(|name| name.to_string()).collect(), ..Flag::default() }
    }

    #[test]
    fn a_forced_flag_stands_once_however_the_user_spelt_it() {
        for given in
            ["exec go", "-s a exec go", "exec --sandbox=a go", "exec -sa go", "-s=a exec go --sandbox b"]
        {
            let mut arguments = words(given);
            flag(&["-s", "--sandbox"]).force(&mut arguments, "off".as_ref());
            assert_eq!(arguments, words("-s off exec go"), "{given}");
        }
    }

    #[test]
    fn a_longer_flag_and_what_follows_two_dashes_are_left_alone() {
        let mut arguments = words("--sandbox-state a -- -s b");
        assert_eq!(flag(&["-s", "--sandbox"]).take_out(&mut arguments, |_| true), 0);
    }

    #[test]
    fn values_end_where_the_agent_ends_them() {
        let line = words("--add a b,c -p go --add=d e");
        assert_eq!(flag(&["--add"]).values(&line), words("a d"));
        assert_eq!(Flag { many: true, ..flag(&["--add"]) }.values(&line), words("a b,c d"));
        assert_eq!(
            Flag { many: true, separator: Some(','), ..flag(&["--add"]) }.values(&line),
            words("a b c d")
        );
    }
}
