//! Where each setting of a run was written.

use std::path::PathBuf;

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
        let Citation { source, key, index } = citation;
        let Some(table) = source.table() else {
            return match source {
                Source::Flag => format!("the flag --{}", key.trim_end_matches('s').replace('_', "-")),
                built_in => built_in.to_string(),
            };
        };
        let line = source.line_of(&self.config_text, &[key], *index);
        let line = line.map_or(String::new(), |line| format!(", line {line}"));
        format!("`{key}` under {table} in {}{line}", shown(&self.config_file))
    }
}
