//! Where each setting of a run was written.

use std::path::PathBuf;

use toml::de::{DeTable, DeValue};

use crate::layers::Layers;
use crate::text::shown;
use crate::{RealPath, Settings, Source};

#[derive(Clone, Debug)]
pub(crate) struct Citation {
    pub source: Source,
    /// As in `config.toml`.
    pub key: &'static str,
    /// In a list.
    pub index: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    pub layers: Layers,
    /// What each path in a list leads to.
    pub paths: Vec<(RealPath, Citation)>,
    pub config_file: PathBuf,
    /// As it was at launch.
    pub config_text: String,
}

impl Sources {
    pub fn of_path(&self, path: &RealPath, keys: &[&str], source: &Source) -> Option<String> {
        let find = |key: &&str| {
            self.paths.iter().rfind(|(found, by)| found == path && by.key == *key && by.source == *source)
        };
        keys.iter().find_map(find).map(|(_, citation)| self.cite(citation))
    }

    pub fn of_switch(&self, key: &'static str, pick: fn(&Settings) -> Option<bool>) -> Option<String> {
        let layer = self.layers.iter().rfind(|layer| pick(&layer.settings).is_some())?;
        Some(self.cite(&Citation { source: layer.source.clone(), key, index: None }))
    }

    /// The last item of a list that is `wanted`.
    pub fn of_item<T>(
        &self,
        key: &'static str,
        pick: fn(&Settings) -> &[T],
        wanted: impl Fn(&T) -> bool,
    ) -> Option<(&T, String)> {
        self.layers.iter().rev().find_map(|layer| {
            let (index, item) = pick(&layer.settings).iter().enumerate().rfind(|(_, item)| wanted(item))?;
            Some((item, self.cite(&Citation { source: layer.source.clone(), key, index: Some(index) })))
        })
    }

    pub fn cite(&self, citation: &Citation) -> String {
        let Citation { source, key, .. } = citation;
        let Some(table) = source.table() else {
            return match source {
                Source::Flag => format!("the flag --{}", key.trim_end_matches('s').replace('_', "-")),
                built_in => built_in.to_string(),
            };
        };
        let line = self.line_of(citation).map_or(String::new(), |line| format!(", line {line}"));
        format!("`{key}` under {table} in {}{line}", shown(&self.config_file))
    }

    fn line_of(&self, Citation { source, key, index }: &Citation) -> Option<usize> {
        let names = match source {
            Source::Profile(name) => vec!["profile", name],
            Source::Project(path) => vec!["project", path],
            _ => vec!["run"],
        };
        let document = DeTable::parse(&self.config_text).ok()?;
        let table = names
            .iter()
            .try_fold(document.get_ref(), |table, name| table.get(*name)?.get_ref().as_table())?;
        let value = table.get(*key)?;
        let span = match (value.get_ref(), index) {
            (DeValue::Array(items), Some(index)) => items.get(*index)?.span(),
            _ => value.span(),
        };
        Some(self.config_text.get(..span.start)?.matches('\n').count() + 1)
    }
}
