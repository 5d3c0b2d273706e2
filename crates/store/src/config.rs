//! `config.toml`: loading it, and changing one key while keeping the rest as the user wrote it.

use std::path::{Path, PathBuf};

use pinfold_policy::Config;
use pinfold_policy::network::HostRule;
use pinfold_policy::text::{BadText, line_at, with_line_ends_of};
use toml_edit::{Array, DocumentMut, Item, Key, Table, Value};

use crate::{Error, Store, create_private_folder, file};

pub(crate) const FILE: &str = "config.toml";

impl Store {
    pub fn config_file(&self) -> PathBuf {
        self.config.join(FILE)
    }

    pub fn load_config(&self) -> Result<Config, Error> {
        let path = self.config_file();
        file::read_policy(&path)?.map_or_else(
            || Ok(Config::default()),
            |text| Ok(Config { text: text.clone(), ..parse(&path, &text)? }),
        )
    }

    /// A string as it is, and anything else in TOML's syntax. `None` for a key that is not set.
    pub fn config_value(&self, key: &str) -> Result<Option<String>, Error> {
        let names = parse_key(key)?;
        let document = self.config_document()?;
        let shown = |item: &Item| match item.as_value() {
            Some(Value::String(text)) => text.value().clone(),
            Some(value) => value.clone().decorated("", "").to_string(),
            None => item.clone().into_value().map_or_else(|item| item.to_string(), |value| value.to_string()),
        };
        match names.iter().try_fold(document.as_item(), |item, name| item.get(name.get())) {
            Some(item) => Ok(Some(shown(item))),
            // The switches at the top have a default of their own, where a run's setting falls to the next layer.
            None if understands(&names, false.into()).is_ok() && names.len() == 1 => Ok(Some("false".into())),
            None => match understands(&names, false.into()) {
                Err(Misfit::UnknownKey(problem)) => Err(Error::BadKey { key: key.into(), problem }),
                _ => Ok(None),
            },
        }
    }

    /// `value` is read as TOML, or else as a string, or else as a list of that one string or number.
    pub fn set_config_value(&self, key: &str, value: &str) -> Result<(), Error> {
        let names = parse_key(key)?;
        let refuse = |problem| Error::BadValue { key: key.into(), problem };
        let as_toml = value.parse::<Value>();
        let is_address = value.starts_with('[') && value.parse::<HostRule>().is_ok();
        let readings: Vec<Value> = match as_toml {
            Ok(list @ Value::Array(_)) => vec![list],
            Err(error) if value.trim_start().starts_with('[') && !is_address => {
                return Err(refuse(error.message().to_owned()));
            }
            Ok(Value::String(text)) => vec![text.value().into(), Array::from_iter([text.value()]).into()],
            Ok(number @ Value::Integer(_)) => {
                let lists = [Array::from_iter([number.clone()]), Array::from_iter([value])];
                [number, value.into()].into_iter().chain(lists.map(Value::from)).collect()
            }
            _ => as_toml.into_iter().chain([value.into(), Array::from_iter([value]).into()]).collect(),
        };
        let mut problems = Vec::new();
        let fitting = readings.into_iter().find(|reading| {
            understands(&names, reading.clone()).map_err(|problem| problems.push(problem)).is_ok()
        });
        let Some(value) = fitting else {
            // A complaint about the type comes from a reading that was never meant.
            let telling = problems.iter().position(|it| !matches!(it, Misfit::WrongType(_))).unwrap_or(0);
            let (Misfit::UnknownKey(problem) | Misfit::WrongType(problem) | Misfit::Other(problem)) =
                problems.swap_remove(telling);
            return Err(refuse(problem));
        };

        self.change_config(key, |document| {
            place(document, &names, value);
            true
        })
    }

    /// `change` is to `key`, and tells whether there is anything to save.
    pub(crate) fn change_config(
        &self,
        key: &str,
        change: impl FnOnce(&mut DocumentMut) -> bool,
    ) -> Result<(), Error> {
        self.config_document()?;
        create_private_folder(&self.config)?;
        let _lock = file::lock_file(&self.config_file())?;
        let (mut document, old) = (self.config_document()?, self.load_config()?.text);
        // With no key below them, comments would count as the file's end.
        let heading = if document.is_empty() {
            std::mem::take(&mut document).to_string().trim_end().to_owned()
        } else {
            String::new()
        };
        if !change(&mut document) {
            return Ok(());
        }
        let text = if heading.is_empty() { document.to_string() } else { format!("{heading}\n{document}") };
        let text = with_line_ends_of(&old, text);
        understand(&text).map_err(|BadText { problem, .. }| Error::BadValue { key: key.into(), problem })?;
        file::save(&self.config_file(), text.as_bytes())
    }

    fn config_document(&self) -> Result<DocumentMut, Error> {
        let path = self.config_file();
        let Some(text) = file::read_policy(&path)? else { return Ok(DocumentMut::new()) };
        parse(&path, &text)?;
        text.parse().map_err(|error: toml_edit::TomlError| Error::NotUnderstood {
            path,
            line: None,
            problem: error.message().into(),
        })
    }
}

const UNKNOWN_KEY: &str = "unknown key";

/// Why one setting would not load.
enum Misfit {
    UnknownKey(String),
    WrongType(String),
    Other(String),
}

/// The parser keeps nothing of serde's error but its words.
impl From<BadText> for Misfit {
    fn from(BadText { problem, .. }: BadText) -> Self {
        match () {
            () if problem.starts_with(UNKNOWN_KEY) => Self::UnknownKey(problem),
            () if problem.starts_with("invalid type") => Self::WrongType(problem),
            () => Self::Other(problem),
        }
    }
}

fn parse(path: &Path, text: &str) -> Result<Config, Error> {
    understand(text).map_err(Error::not_understood(path))
}

fn understand(text: &str) -> Result<Config, BadText> {
    let config = understand_keys(text)?;
    config.fault(text).map_or(Ok(config), Err)
}

fn understand_keys(text: &str) -> Result<Config, BadText> {
    toml::from_str(text).map_err(|error| BadText {
        line: error.span().map(|span| line_at(text, span.start)),
        problem: explain(error.message()),
    })
}

/// Adds the nearest name to serde's "unknown field `a`, expected one of `b`, `c`".
pub(crate) fn explain(message: &str) -> String {
    let message = message.replacen("unknown field", UNKNOWN_KEY, 1);
    let mut names = message.split('`').skip(1).step_by(2);
    let nearest = names.next().filter(|_| message.starts_with("unknown")).and_then(|given| {
        let distance = |name: &&str| strsim::damerau_levenshtein(&given.to_lowercase(), name);
        names.min_by_key(distance).filter(|name| distance(name) <= 2)
    });
    match nearest {
        Some(name) => {
            format!("{} (did you mean `{name}`?)", message.split(", expected").next().unwrap_or(&message))
        }
        None => message,
    }
}

fn parse_key(key: &str) -> Result<Vec<Key>, Error> {
    Key::parse(key).map_err(|error| Error::BadKey { key: key.into(), problem: error.message().into() })
}

/// Whether a config with just this setting would load, whatever it says of other tables.
fn understands(names: &[Key], value: Value) -> Result<(), Misfit> {
    let mut document = DocumentMut::new();
    place(&mut document, names, value);
    understand_keys(&document.to_string()).map(drop).map_err(Misfit::from)
}

/// A document that loads has tables wherever a valid key has names, so the indexing cannot fail.
pub(crate) fn place(document: &mut DocumentMut, names: &[Key], mut value: Value) {
    let mut item = document.as_item_mut();
    let mut is_inline = false;
    for name in names {
        if item.is_none() && !is_inline {
            let mut table = Table::new();
            table.set_implicit(true);
            *item = Item::Table(table);
        }
        is_inline |= item.is_inline_table();
        item = &mut item[name.get()];
    }
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_misspelt_key_is_named_with_its_line_and_the_nearest_name() {
        let BadText { line, problem } = understand("[run]\n\nRead-Only = true\n").unwrap_err();
        assert_eq!((line, &*problem), (Some(3), "unknown key `Read-Only` (did you mean `read_only`?)"));
    }

    #[test]
    fn a_fault_among_well_formed_keys_is_named_with_its_line() {
        for (text, line, naming) in [
            ("[run]\n\nextends = 'claude'", 3, "only in a [profile"),
            ("[run]\n[project.'/a'.agent]\ntold = false", 2, "only in a [profile"),
            ("[run]\nagent.told = false", 2, "only in a [profile"),
            ("[profile.a]\nextends = 'b'\n[profile.b]\nextends = 'nope'", 4, "[profile.b], no profile"),
            ("[profile.a]\nextends = 'b'\n[profile.b]\nextends = 'b'", 4, "extends itself"),
            (
                "[profile.a.agent]\nflags = [\n{ names = ['-a'], value = '' },\n{ names = [] },\n]",
                4,
                "`flags`",
            ),
            ("[profile.a]\n[[profile.a.agent.history]]\nfolder = 'a'\nfiles = []", 2, "`history`"),
        ] {
            let bad = understand(text).unwrap_err();
            assert!(bad.line == Some(line) && bad.problem.contains(naming), "{text}: {bad:?}");
        }
    }

    #[test]
    fn serdes_words_still_tell_a_wrong_key_from_a_wrong_type() {
        let misfit = |key, value: Value| understands(&parse_key(key).unwrap(), value).unwrap_err();
        assert!(matches!(misfit("run.nope", true.into()), Misfit::UnknownKey(_)));
        assert!(matches!(misfit("run.hide", true.into()), Misfit::WrongType(_)));
        assert!(matches!(misfit("run.net", "nope".into()), Misfit::Other(_)));
    }

    #[test]
    fn a_list_is_never_taken_for_a_table() {
        assert!(understand("run = []").is_err());
        assert!(understand("[[run]]\nhide = ['a']").is_err());
        assert!(understand("profile.a = [['x']]").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::with_cases(64) })]
        #[test]
        fn any_text_that_is_set_comes_back_as_it_was(path in "/\\PC{0,12}[\"'\\\\\n#]{0,3}") {
            let home = tempfile::tempdir().unwrap();
            let store = Store::locate(home.path(), &Default::default());
            store.set_config_value("run.read", &path).unwrap();
            prop_assert_eq!(store.load_config().unwrap().run.read, [PathBuf::from(path)]);
        }
    }
}
