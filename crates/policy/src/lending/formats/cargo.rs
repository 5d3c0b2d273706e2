//! Cargo's settings. One gives a registry's name its URL, and another gives that name a token.

use std::collections::BTreeMap;

use super::{Login, LoginSource, Stored, Text, in_capitals, variables};
use crate::Facts;
use crate::lending::login::Scheme;

const PREFIX: &str = "CARGO_REGISTRIES_";

pub(in crate::lending) fn read(files: &mut [Text], facts: &Facts) -> Vec<Stored> {
    // By the end of the variable that would do the same, as in `WORK_INDEX`.
    let mut settings = BTreeMap::new();
    for file in files.iter_mut().rev() {
        let table = file.table();
        for (name, registry) in table.get("registries").and_then(toml::Value::as_table).into_iter().flatten()
        {
            for key in ["index", "token"] {
                let value = registry.get(key).and_then(toml::Value::as_str);
                settings.extend(
                    value.map(|it| (in_capitals(&format!("{name}_{key}")), (it.into(), file.place.clone()))),
                );
            }
        }
    }
    for (name, value) in variables(facts) {
        let setting = || (String::from(value), LoginSource::ToolVariable(name.into()));
        settings.extend(name.strip_prefix(PREFIX).map(|key| (key.into(), setting())));
    }
    let stored = |(key, (url, place)): (&String, &(String, LoginSource))| {
        let key = format!("{}_TOKEN", key.strip_suffix("_INDEX")?);
        // The host of an index in git never sees the token, which is for another.
        let token = settings.get(&key).filter(|_| url.starts_with("sparse+"));
        let Some((token, place)) = token else { return Stored::in_url(url, place) };
        let login = Login::token(place.clone(), token, Some(Scheme::Other)).asked_for_as(Scheme::Other);
        Stored::at(url, Login { cargo_variable: Some(format!("{PREFIX}{key}")), ..login })
    };
    settings.iter().filter_map(stored).collect()
}
