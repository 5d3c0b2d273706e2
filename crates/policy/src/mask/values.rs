//! Finds a secret by the words before it.

use super::MASK;
use crate::secrets::is_secret_name;

/// Programs that take a password as `-p` or `-a`.
const WITH_PASSWORD: [&str; 7] =
    ["login", "mariadb", "mongosh", "mysql", "mysqldump", "redis-cli", "sshpass"];

pub(super) fn is_script_flag(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.ends_with('c')
}

/// What the words so far say of the next.
#[derive(Default)]
pub(super) struct Context {
    wants_secret: bool,
    wants_login: bool,
    wants_variable: bool,
    takes_password: bool,
}

impl Context {
    /// How many bytes of `word` stay, if the rest is a value to hide.
    pub(super) fn kept_of(&mut self, word: &str) -> Option<usize> {
        // `--flag=value` is read as its two words would be.
        let Some((flag, value)) =
            word.split_once('=').filter(|(flag, value)| flag.starts_with("--") && !value.is_empty())
        else {
            return self.kept_of_plain(word);
        };
        self.kept_of_plain(flag);
        self.kept_of_plain(value).map(|kept| flag.len() + 1 + kept)
    }

    fn kept_of_plain(&mut self, word: &str) -> Option<usize> {
        let wants_variable = std::mem::take(&mut self.wants_variable);
        let (wants_secret, wants_login) =
            (std::mem::take(&mut self.wants_secret), std::mem::take(&mut self.wants_login));
        let is_name = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
        let (name, rest) = word.split_at(word.find(|c| !is_name(c)).unwrap_or(word.len()));
        let is_variable = wants_variable
            || !name.contains(['-', '.', '/']) && name.starts_with(|c: char| !c.is_ascii_digit());
        let is_scheme = ["bearer", "basic"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme));
        let is_secret = || is_secret_name(name) || name.eq_ignore_ascii_case("authorization");
        self.takes_password |= WITH_PASSWORD.contains(&word.rsplit('/').next().unwrap_or(word));
        match rest.as_bytes() {
            _ if is_scheme => self.wants_secret = wants_secret || word != "basic",
            _ if wants_secret && !word.starts_with("--") => return Some(0),
            _ if (wants_login || word.starts_with("-u")) && word.contains(':') => {
                return word.find(':').map(|colon| colon + 1);
            }
            [b':', ..] if rest.contains('@') && !rest.starts_with("://") && !name.contains('/') => {
                return Some(name.len() + 1);
            }
            [b':', b'_', ..] if is_secret_name(rest) && !rest.contains('=') => self.wants_secret = true,
            [b':', b'_', ..] if is_secret_name(rest) => return word.find('=').map(|at| at + 1),
            _ if self.takes_password && word.starts_with("-p") && word.len() > 2 => return Some(2),
            [b'=', _, ..] | [b'+', b'=', _, ..] if is_variable || is_secret() => {
                return word.find('=').map(|at| at + 1);
            }
            [b'?', query @ ..] if query.contains(&b'=') => return Some(name.len() + 1),
            [b':', _, ..] if is_secret() && !rest.starts_with("://") => return Some(name.len() + 1),
            [b':' | b'='] => self.wants_secret = is_secret() || is_variable && rest == "=",
            [] => {
                // Of plain words only settings' names count, such as `user.password` and `_authToken`.
                self.wants_secret = name.contains(['-', '_', '.']) && !name.contains('/') && is_secret()
                    || self.takes_password && ["-a", "-p"].contains(&name);
                self.wants_login = ["-u", "--user", "--proxy-user"].contains(&name);
                self.wants_variable = ["-e", "--env"].contains(&name);
            }
            _ => {}
        }
        None
    }
}

/// Hides what is assigned to a variable, and what follows a name that sounds like a secret.
pub(super) fn without_values(text: &str) -> String {
    let is_border = |c: char| c.is_whitespace() || ";&|()<>{},`\"'".contains(c);
    let (mut clean, mut rest, mut context) = (String::with_capacity(text.len()), text, Context::default());
    // The quote that the last border opened, unless it holds a script.
    let (mut quote, mut last) = (None, "");
    while let Some(first) = rest.chars().next() {
        if is_border(first) && !(context.wants_secret && "\"'(".contains(first) && starts_value(&clean)) {
            let opens = "\"'".contains(first) && starts_value(&clean) && !is_script_flag(last);
            quote = if context.wants_secret && first == ' ' { quote } else { opens.then_some(first) };
            context.wants_secret &= !";&|\n".contains(first);
            clean.push(first);
            rest = &rest[first.len_utf8()..];
            continue;
        }
        // JSON has a quote between a name and its colon.
        let word = &rest[..rest.find(is_border).unwrap_or(rest.len())];
        let kept = match word.strip_prefix(':') {
            Some(value) if is_secret_name(last) => {
                context.wants_secret = value.is_empty();
                (!value.is_empty()).then_some(1)
            }
            _ => context.kept_of(word),
        };
        let taken = match kept {
            None => word.len(),
            Some(kept) => kept + length_of_value(&rest[kept..], quote),
        };
        clean.extend([&rest[..kept.unwrap_or(taken)], kept.map_or("", |_| MASK)]);
        // After `NAME=`, only what touches it is its value.
        context.wants_secret &= !(word.ends_with('=') && rest[taken..].starts_with(char::is_whitespace));
        (last, rest) = (word, &rest[taken..]);
        // As in SQL.
        context.wants_secret |= word.eq_ignore_ascii_case("password") && rest.starts_with(" '");
        quote = quote.filter(|_| context.wants_secret);
    }
    clean
}

fn starts_value(before: &str) -> bool {
    before.is_empty() || before.ends_with([' ', '\t', '\n', '=', ':'])
}

/// Up to the `quote` that is open, or else to the end of the shell's word.
fn length_of_value(text: &str, quote: Option<char>) -> usize {
    if let Some(quote) = quote {
        return text.find(quote).unwrap_or(text.len());
    }
    let (mut open, mut is_escaped, mut depth) = (None, false, 0_usize);
    let end = text.char_indices().find(|(at, c)| {
        match (open, *c) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some('\''), '\\') => {}
            (_, '\\') => is_escaped = true,
            (Some(opened), c) => open = Some(opened).filter(|opened| *opened != c),
            // A quote with no mate closes one that was opened before.
            (None, c @ ('"' | '\'')) if *at > 0 && !text[at + 1..].contains(c) => return true,
            (None, c @ ('"' | '\'')) => open = Some(c),
            (None, '(') => depth += 1,
            (None, c) if depth > 0 => depth -= usize::from(c == ')'),
            (None, ',' | '}') if text.starts_with('"') => return true,
            (None, c) => return c.is_whitespace() || ";&|)`".contains(c),
        }
        false
    });
    end.map_or(text.len(), |(at, _)| at)
}
