//! `permissions.json`.

use serde::Deserialize;

use crate::{Error, Store, file};

pub(crate) const FILE: &str = "permissions.json";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
}

impl Store {
    /// Whether any saved rule denies something. A file that is not understood is an error.
    pub fn has_deny_rules(&self) -> Result<bool, Error> {
        let path = self.config.join(FILE);
        let Some(text) = file::read_policy(&path)? else { return Ok(false) };
        let refuse = |problem| Error::NotUnderstood { path: path.clone(), line: None, problem };
        // serde would also read `[]` as a struct, with every list left out.
        if !text.trim_start().starts_with('{') {
            return Err(refuse("it is not a JSON object".into()));
        }
        let rules: Rules = serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))?;
        Ok(!rules.deny.is_empty())
    }
}
