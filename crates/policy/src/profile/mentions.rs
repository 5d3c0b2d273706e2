//! What the user's settings of an agent name outside themselves.

use serde::{Deserialize, Serialize};

use super::SettingsFiles;
use crate::RealPath;
use crate::document::{Format, Keys, Table};
use crate::exchange::{Rule, drop_other_projects};
use crate::text::decode;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mentions {
    /// The words of hooks, MCP servers and their like that could be paths.
    pub words: Vec<String>,
    /// Files whose text the agent reads as part of this one.
    pub included: Vec<String>,
    pub needed_variables: Vec<String>,
    pub own_variables: Vec<String>,
    pub base_urls: Vec<String>,
}

impl SettingsFiles {
    /// The part that steers the exchange of a file in `folder`, for a project with these `roots`.
    pub(crate) fn rule(&self, roots: &[RealPath], folder: &str) -> Rule {
        Rule {
            login: self.login.clone(),
            only: self.only.clone(),
            except: self.except.clone(),
            by_project: self.by_project.clone().map(|key| (key, roots.to_vec())),
            by_path: self.by_path.clone().map(|key| (key, folder.to_owned())),
            forced: self.forced.clone(),
        }
    }

    fn needs_keys(&self) -> bool {
        self.rule(&[], "").needs_keys()
    }

    pub(crate) fn is_searched(&self) -> bool {
        let keys = [&self.scripts, &self.needed_variables, &self.own_variables, &self.base_urls];
        self.imports || !keys.iter().all(|keys| keys.is_empty()) || self.needs_keys()
    }

    pub(crate) fn mentions(
        &self,
        format: Format,
        bytes: &[u8],
        roots: &[RealPath],
    ) -> Result<Mentions, String> {
        let mut found = Mentions::default();
        let mut table = match format {
            Format::Text if !self.needs_keys() => {
                let text = decode(bytes).unwrap_or_default();
                let imports = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
                for path in imports.filter(|_| self.imports) {
                    // Any other may only be spoken of, and hold a secret.
                    let is_prose = path.ends_with(".md") || path.ends_with(".txt");
                    if is_prose { &mut found.included } else { &mut found.words }.push(path.into());
                }
                lines(&text)
            }
            _ => format.parse(bytes)?,
        };
        if let Some(key) = &self.by_project {
            drop_other_projects(&mut table, key, roots);
        }
        let strings = |keys: &Keys| keys.strings(&table).into_iter().map(|(_, text)| text);
        for text in strings(&self.scripts) {
            found.words.extend(words(text).into_iter().filter(|word| word.contains('/')));
            found.needed_variables.extend(references(text).map(String::from));
        }
        found.needed_variables.extend(strings(&self.needed_variables).flat_map(names).map(String::from));
        found.own_variables.extend(strings(&self.own_variables).flat_map(names).map(String::from));
        found.base_urls.extend(strings(&self.base_urls).map(String::from));
        for text in strings(&Keys(vec!["*".into()])).filter(|_| self.imports) {
            let paths = text.split("{file:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
            found.included.extend(paths.map(String::from));
        }
        for list in [&mut found.words, &mut found.needed_variables, &mut found.included] {
            list.sort();
            list.dedup();
        }
        Ok(found)
    }
}

/// Reads `NAME=VALUE`, and as much of YAML as `name: value` with a list below it.
fn lines(text: &str) -> Table {
    let (mut table, mut last) = (Table::new(), "");
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        let line = line.strip_prefix("export ").unwrap_or(line);
        let item = line.strip_prefix("- ").map(|value| (last, value));
        let Some((name, value)) = item.or_else(|| line.split_once(['=', ':'])) else { continue };
        let value = value.split(" #").next().unwrap_or(value).trim().trim_matches(['"', '\'']);
        last = name.trim();
        let list = table.entry(last).or_insert_with(|| Vec::<String>::new().into());
        list.as_array_mut().into_iter().for_each(|list| list.push(value.into()));
    }
    table
}

/// The text as one word, its words as a shell splits them, and theirs in turn, as in `sh -c '...'`.
fn words(text: &str) -> Vec<String> {
    let (mut split, mut quote, mut chars) = (vec![String::new()], None, text.chars());
    while let (Some(c), Some(word)) = (chars.next(), split.last_mut()) {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, '\\') => word.extend(chars.next()),
            (None, _) if c.is_whitespace() || ";&|()<>=`,[]".contains(c) => split.push(String::new()),
            _ => word.push(c),
        }
    }
    // Each level of quotes doubles what must be escaped, so the depth stays small.
    let inner = split.iter().filter(|word| !word.is_empty() && *word != text).flat_map(|word| words(word));
    inner.chain([text.to_owned()]).collect()
}

fn leading_name(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// The variables in `$NAME`, `${NAME}` and `{env:NAME}`.
pub(crate) fn references(text: &str) -> impl Iterator<Item = &str> {
    let shell = text.split('$').skip(1).map(|rest| rest.strip_prefix('{').unwrap_or(rest));
    shell.chain(text.split("{env:").skip(1)).map(leading_name).filter(|name| !name.is_empty())
}

/// The same for a setting that may also be a variable's bare name.
fn names(text: &str) -> impl Iterator<Item = &str> {
    references(text).chain(Some(text).filter(|text| leading_name(text) == *text))
}

/// The variables that a script in shell, JavaScript, Python or their like seems to read.
pub(crate) fn read_by_script(text: &str) -> impl Iterator<Item = &str> {
    let starts = ["env.", "env[", "ENV[", "environ[", "environ.get(", "getenv("];
    let rests = starts.into_iter().flat_map(|start| text.split(start).skip(1));
    references(text).chain(rests.map(|rest| leading_name(rest.trim_start_matches(['"', '\'']))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn paths_are_found_however_a_command_is_quoted() {
        for command in [
            "~/my hooks/a.sh",
            "bash '~/my hooks/a.sh' --now",
            r"X=1 ~/my\ hooks/a.sh|cat",
            r#"sh -c "cd / && '~/my hooks/a.sh'""#,
            r#"tool --script="~/my hooks/a.sh""#,
        ] {
            assert!(words(command).contains(&"~/my hooks/a.sh".to_owned()), "{command}");
        }
    }

    #[test]
    fn variables_are_found_in_each_spelling() {
        let script = "$A ${B:-x} {env:C} process.env.D os.environ['E'] os.getenv(\"F\") $ $(ls)";
        assert_eq!(read_by_script(script).collect::<Vec<_>>(), ["A", "B", "C", "D", "E", "F"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]
        #[test]
        fn any_command_gives_few_words(command in r#"[a/ '"\\$;={}é]{0,60}"#) {
            prop_assert!(words(&command).len() <= 1 + 8 * command.len());
        }
    }
}
