//! The settings of pip and of uv, in which a login mostly stands in an index's URL.

use toml::Value;

use super::{Login, LoginSource, Stored, Text, in_capitals, variable};
use crate::Facts;
use crate::lending::login::Scheme;

const PIP_VARIABLES: [&str; 3] = ["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"];
const UV_VARIABLES: [&str; 5] =
    ["UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"];

/// Each word that holds a URL, with what stands before it: a key, or an index's name.
fn urls(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_whitespace().filter_map(|word| {
        let (key, url) = word.split_at(word[..word.find("://")?].rfind(['=', ':']).map_or(0, |at| at + 1));
        Some((key.trim_end_matches('='), url.trim_matches(['"', '\''])))
    })
}

fn in_variables<'a>(
    names: &'a [&str],
    facts: &'a Facts,
) -> impl Iterator<Item = (LoginSource, &'a str, &'a str)> {
    names.iter().flat_map(|name| {
        let found = urls(variable(facts, name).unwrap_or_default());
        found.map(|(key, url)| (LoginSource::ToolVariable(name.to_string()), key, url))
    })
}

pub(in crate::lending) fn read_pip(files: &mut [Text], facts: &Facts) -> Vec<Stored> {
    let in_files = files.iter().flat_map(|Text { place, text, .. }| {
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with(['#', ';']));
        let uncommented = lines.filter_map(|line| line.split(" #").next()?.split(" ;").next());
        uncommented.flat_map(urls).map(|(key, url)| (place.clone(), key, url))
    });
    let all = in_variables(&PIP_VARIABLES, facts).chain(in_files);
    all.filter_map(|(place, _, url)| Stored::in_url(url, &place)).collect()
}

pub(in crate::lending) fn read_uv(files: &mut [Text], facts: &Facts) -> Vec<Stored> {
    let mut found = Vec::new();
    for (place, name, url) in in_variables(&UV_VARIABLES, facts) {
        found.extend(of_index(name, url, facts).or_else(|| Stored::in_url(url, &place)));
    }
    for file in files {
        search(&file.table().into(), &file.place, facts, &mut found);
    }
    found
}

fn of_index(name: &str, url: &str, facts: &Facts) -> Option<Stored> {
    let [user, password] =
        ["USERNAME", "PASSWORD"].map(|part| format!("UV_INDEX_{}_{part}", in_capitals(name)));
    let user = variable(facts, &user).unwrap_or_default();
    Stored::at(
        url,
        Login::pair(LoginSource::ToolVariable(password.clone()), user, variable(facts, &password)?),
    )
}

fn search(value: &Value, place: &LoginSource, facts: &Facts, found: &mut Vec<Stored>) {
    let text = |key| value.get(key).and_then(Value::as_str);
    found.extend(text("name").zip(text("url")).and_then(|(name, url)| of_index(name, url, facts)));
    // As `uv auth login` saves it.
    let saved = match (text("token"), text("password")) {
        (Some(token), _) => {
            Some(Login::token(place.clone(), token, Some(Scheme::Bearer)).asked_for_as(Scheme::Basic))
        }
        (_, password) => {
            password.map(|it| Login::pair(place.clone(), text("username").unwrap_or_default(), it))
        }
    };
    found.extend(text("service").zip(saved).and_then(|(url, login)| Stored::at(url, login)));
    match value {
        Value::String(url) => found.extend(Stored::in_url(url, place)),
        Value::Array(items) => items.iter().for_each(|item| search(item, place, facts, found)),
        Value::Table(table) => table.values().for_each(|item| search(item, place, facts, found)),
        _ => {}
    }
}
