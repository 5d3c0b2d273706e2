//! `.netrc`. Its `default` entry is for no host in particular, and so is never lent.

use super::{Login, Stored, Text};
use crate::Facts;
use crate::network::Destination;

pub(in crate::lending) fn read(files: &mut [Text], _: &Facts) -> Vec<Stored> {
    let mut found = Vec::new();
    for Text { place, text, fault } in files {
        for [machine, user, password] in entries(&text.replace("\r\n", "\n")) {
            *fault = fault.or(machine.is_empty().then_some("its `default` entry is never lent"));
            let Ok(Destination { host, port }) = Destination::as_typed(&machine) else { continue };
            let port = machine.ends_with(&format!(":{port}")).then_some(port);
            found.push(Stored { host, port, login: Login::pair(place.clone(), &user, &password) });
        }
    }
    found
}

/// Each with its machine, its user and its password.
fn entries(mut rest: &str) -> Vec<[String; 3]> {
    let mut entries: Vec<[String; 3]> = Vec::new();
    let after = |text: &'_ str, end| text.find(end).unwrap_or(text.len());
    loop {
        rest = rest.trim_start();
        // Only in a keyword's place does it start a comment, since a password may start with it.
        if rest.starts_with('#') {
            rest = &rest[after(rest, "\n")..];
            continue;
        }
        let Some(keyword) = word(&mut rest) else { return entries };
        match (&*keyword.to_ascii_lowercase(), entries.last_mut()) {
            ("machine", _) => {
                entries.push([word(&mut rest).unwrap_or_default(), String::new(), String::new()])
            }
            ("default", _) => entries.push(Default::default()),
            ("macdef", _) => rest = &rest[after(rest, "\n\n")..],
            ("login" | "user", Some([_, user, _])) => *user = word(&mut rest).unwrap_or_default(),
            ("password", Some([.., password])) => *password = word(&mut rest).unwrap_or_default(),
            ("account", _) => drop(word(&mut rest)),
            _ => {}
        }
    }
}

/// In quotes it may hold spaces, and a backslash keeps the character after it.
fn word(rest: &mut &str) -> Option<String> {
    let text = Some(rest.trim_start()).filter(|text| !text.is_empty())?;
    let Some(quoted) = text.strip_prefix('"') else {
        let word;
        (word, *rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        return Some(word.into());
    };
    let (mut letters, mut word) = (quoted.chars(), String::new());
    while let Some(letter) = letters.next().filter(|letter| *letter != '"') {
        word.extend(if letter == '\\' { letters.next() } else { Some(letter) });
    }
    *rest = letters.as_str();
    Some(word)
}
