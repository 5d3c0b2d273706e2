//! `.npmrc`, in which each login stands under its registry's URL, as in `//HOST/PATH/:_authToken`.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::{Login, LoginSource, Stored, Text, variable, variables};
use crate::Facts;
use crate::lending::login::Scheme;

pub(in crate::lending) fn read(files: &mut [Text], facts: &Facts) -> Vec<Stored> {
    let mut settings = BTreeMap::new();
    for Text { place, text, fault } in files.iter_mut().rev() {
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with(['#', ';']));
        for (key, value) in lines.filter_map(|line| line.split_once('=')) {
            if let [Some(key), Some(value)] = [key, value].map(|text| expanded(bare(text), facts)) {
                settings.insert(key, (value, place.clone()));
            } else {
                *fault = Some("it names a variable that is not set");
            }
        }
    }
    for (name, value) in variables(facts) {
        if let Some((_, key)) =
            name.split_at_checked(11).filter(|it| it.0.eq_ignore_ascii_case("npm_config_"))
        {
            settings.insert(key.into(), (value.into(), LoginSource::ToolVariable(name.into())));
        }
    }
    let decoded = |text: &str| String::from_utf8(STANDARD_PAD_INDIFFERENT.decode(text).ok()?).ok();
    let stored = |(key, (value, place)): (&String, &(String, LoginSource))| {
        let Some((url, kind)) = key.strip_prefix("//").and_then(|key| key.rsplit_once(':')) else {
            let stored =
                Stored::in_url(value, place).filter(|_| key.to_ascii_lowercase().ends_with("registry"))?;
            return Some(Stored { login: stored.login.asked_for_as(Scheme::Bearer), ..stored });
        };
        let login = match kind {
            "_authToken" => Login::token(place.clone(), value, Some(Scheme::Bearer)),
            "_auth" => {
                decoded(value)?.split_once(':').map(|(user, it)| Login::pair(place.clone(), user, it))?
            }
            "_password" => {
                Login::pair(place.clone(), &settings.get(&format!("//{url}:username"))?.0, &decoded(value)?)
            }
            _ => return None,
        };
        // npm prefers a token.
        let has_token = kind != "_authToken" && settings.contains_key(&format!("//{url}:_authToken"));
        Stored::at(url, login.asked_for_as(Scheme::Bearer)).filter(|_| !has_token)
    };
    settings.iter().filter_map(stored).collect()
}

/// Without its quotes, or else without the comment after it.
fn bare(text: &str) -> &str {
    let text = text.trim();
    let inside = |quote| text.strip_prefix(quote)?.rsplit_once(quote).map(|(inside, _)| inside);
    inside('"')
        .or_else(|| inside('\''))
        .unwrap_or_else(|| text.split([';', '#']).next().unwrap_or(text).trim())
}

/// `None` if a `${VARIABLE}` in it is not set.
fn expanded(text: &str, facts: &Facts) -> Option<String> {
    let mut parts = text.split("${");
    let mut whole = parts.next()?.to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}')?;
        whole.extend([variable(facts, name.trim_end_matches('?'))?, rest]);
    }
    Some(whole)
}
