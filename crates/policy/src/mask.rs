//! Takes what may be secret out of text that is to be logged. It goes by looks, so a short or plain password that
//! nothing names can get past it.

use std::borrow::Cow;
use std::ffi::OsString;

use crate::Variables;
use crate::environment::is_listed;
use crate::secrets::{is_secret_name, without_url_logins};

const MASK: &str = "***";
/// Of one text, and of a command's words together.
const MOST_BYTES: usize = 2000;
/// A shorter value would be found in harmless words.
const SHORTEST_VALUE: usize = 8;
const SHORTEST_SECRET: usize = 4;
const TOKEN_STARTS: [&str; 18] = [
    "AIza",
    "AKIA",
    "ASIA",
    "eyJ",
    "gho_",
    "ghp_",
    "ghr_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "hf_",
    "npm_",
    "pypi-",
    "sk-",
    "sk_",
    "xox",
    "ya29",
];
/// Programs that take a password as `-p`.
const WITH_PASSWORD: [&str; 6] = ["login", "mariadb", "mongosh", "mysql", "mysqldump", "sshpass"];

/// Whether something may be missing from a word that has passed a [`Mask`].
pub fn is_masked(word: &str) -> bool {
    word.contains(MASK) || word.ends_with("...") || word.contains('\u{fffd}')
}

/// Knows the values of the variables, and so hides those wherever they stand.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    /// The longest first.
    values: Vec<String>,
}

impl Mask {
    pub fn new(variables: &Variables) -> Self {
        let mut mask = Self::default();
        mask.add(variables);
        mask
    }

    /// Left readable are the built-in list's settings, and paths.
    pub fn add(&mut self, variables: &Variables) {
        let telling = |(name, value): (&OsString, &OsString)| {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            let is_telling = match value.len() {
                ..SHORTEST_SECRET => false,
                SHORTEST_SECRET..SHORTEST_VALUE => is_secret_name(&name) && !value.starts_with('/'),
                _ => !value.starts_with('/') || is_secret_name(&name) && !name.ends_with("PWD"),
            };
            (is_telling && name != "_" && !is_listed(&name)).then(|| value.into_owned())
        };
        self.values.extend(variables.iter().filter_map(telling));
        self.values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    }

    /// For a shell line, a path or a message.
    pub fn text(&self, text: &str) -> String {
        let mut text = Cow::Borrowed(text);
        for value in &self.values {
            if text.contains(value.as_str()) {
                text = text.replace(value, MASK).into();
            }
        }
        // A word that is cut could lose what marks it as a token.
        let is_cut = text.len() > MOST_BYTES;
        let end = text.as_bytes()[..text.len().min(MOST_BYTES)].iter().rposition(u8::is_ascii_whitespace);
        let kept = if is_cut { &text[..end.unwrap_or(0)] } else { &text };
        without_tokens(&without_values(&without_url_logins(kept))) + if is_cut { " ..." } else { "" }
    }

    pub fn words(&self, words: &[OsString]) -> Vec<String> {
        let (mut masked, mut context, mut room) = (Vec::<String>::new(), Context::default(), MOST_BYTES);
        for word in words.iter().map(|word| word.to_string_lossy()) {
            if room == 0 {
                masked.push("...".into());
                break;
            }
            let is_script = masked.last().is_some_and(|last| is_script_flag(last));
            let kept = context.kept_of(&word).filter(|_| !is_script);
            let word = kept.map_or_else(|| self.text(&word), |kept| self.text(&word[..kept]) + MASK);
            room = room.saturating_sub(word.len() + 1);
            masked.push(word);
        }
        masked
    }
}

fn is_script_flag(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.ends_with('c')
}

/// What the words so far say of the next.
#[derive(Default)]
struct Context {
    wants_secret: bool,
    wants_login: bool,
    wants_variable: bool,
    takes_password: bool,
}

impl Context {
    /// How many bytes of `word` stay, if the rest is a value to hide.
    fn kept_of(&mut self, word: &str) -> Option<usize> {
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
                    || self.takes_password && name == "-p";
                self.wants_login = ["-u", "--user", "--proxy-user"].contains(&name);
                self.wants_variable = ["-e", "--env"].contains(&name);
            }
            _ => {}
        }
        None
    }
}

/// Hides what is assigned to a variable, and what follows a name that sounds like a secret.
fn without_values(text: &str) -> String {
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

/// Hides what looks like a key by itself.
fn without_tokens(text: &str) -> String {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-+/".contains(c);
    let mut clean = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !is_part(c)) {
        let run = piece.trim_end_matches(|c| !is_part(c));
        let is_base64 =
            run.len() >= 32 && !run.starts_with('/') && !run.contains(['_', '-']) && is_mixed(run);
        if is_base64 {
            clean.push_str(MASK);
        } else {
            for name in run.split_inclusive('/') {
                let bare = name.trim_end_matches('/');
                clean.extend([if is_token(bare) { MASK } else { bare }, &name[bare.len()..]]);
            }
        }
        clean.push_str(&piece[run.len()..]);
    }
    clean
}

fn is_mixed(text: &str) -> bool {
    [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase]
        .iter()
        .all(|is| text.bytes().any(|b| is(&b)))
}

fn is_token(word: &str) -> bool {
    let has_digit = |text: &str| text.bytes().any(|byte| byte.is_ascii_digit());
    let is_dense = |part: &str| part.len() >= 32 || part.len() >= 20 && has_digit(part);
    let is_uuid = word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    word.len() >= 16
        && TOKEN_STARTS.iter().any(|start| word.starts_with(start))
        && !word.starts_with("npm_config_")
        || word.split(['_', '-']).any(is_dense)
        || word.len() >= 24 && is_mixed(word)
        || is_uuid
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn masked(text: &str) -> String {
        Mask::default().text(text)
    }

    #[test]
    fn values_and_logins_leave_a_line() {
        for (line, expected) in [
            ("A=b make && export C='d e'; f=\"g h\"i j", "A=*** make && export C=***; f=*** j"),
            ("env \"A=b c\" make", "env \"A=***\" make"),
            ("sh -c 'A=b make'", "sh -c 'A=*** make'"),
            ("A= make", "A= make"),
            ("A=(b c) D=$(e f) make", "A=*** D=*** make"),
            (
                "docker run -e a.b=c; curl -ume:pw h.test/x?sig=a",
                "docker run -e a.b=***; curl -ume:*** h.test/x?***",
            ),
            (
                "x --password hunter2 --token=abc --api-key 'a b' --jobs=4",
                "x --password *** --token=*** --api-key *** --jobs=4",
            ),
            ("docker run --env=A=b -e C=d", "docker run --env=A=*** -e C=***"),
            (
                "curl -H 'Authorization: Bearer abc' -u me:pw h",
                "curl -H 'Authorization: Bearer ***' -u me:*** h",
            ),
            ("curl -H \"X-Api-Key: a b\" -H Cookie:c=d", "curl -H \"X-Api-Key: ***\" -H Cookie:***"),
            (r#"curl -d '{"password": "a b", "token":"c"}'"#, r#"curl -d '{"password": ***, "token":***}'"#),
            ("git clone https://me:pw@h.test/a?k=v", "git clone https://h.test/a"),
            ("/bin/mysql -phunter2; sshpass -p hunter2 ssh", "/bin/mysql -p***; sshpass -p *** ssh"),
            ("aws configure set aws_secret_access_key abc", "aws configure set aws_secret_access_key ***"),
            ("echo ghp_abcdefghijklmnop sk-ant-api03-abcdef AKIAIOSFODNN7EXAMPLE", "echo *** *** ***"),
            ("echo wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "echo ***"),
            ("curl h.test/hooks/0123456789abcdef0123456789abcdef/x", "curl h.test/hooks/***/x"),
        ] {
            assert_eq!(masked(line), expected);
        }
    }

    #[test]
    fn an_everyday_line_stays_as_it_is() {
        for line in [
            "(cd crates && cargo test --workspace 2>&1 | tail -n 20) && git commit -am 'Fix the token parser'",
            "mkdir -p /home/me/code/my-long-project-name/target/x86_64-unknown-linux-gnu/release",
            "grep -rn password src/auth/mod.rs | sort -u -k2; [ a = b ] && git push -u origin main",
        ] {
            assert_eq!(masked(line), line);
        }
    }

    #[test]
    fn a_commands_words_are_masked_each_as_a_whole() {
        let words = ["env", "A=b c", "x", "--token", "a b", "sh", "-c", "A='b c' make"].map(OsString::from);
        assert_eq!(
            Mask::default().words(&words),
            ["env", "A=***", "x", "--token", "***", "sh", "-c", "A=*** make"]
        );
    }

    #[test]
    fn a_huge_word_is_left_out() {
        assert_eq!(Mask::default().words(&["--=".repeat(60_000).into()]), [" ..."]);
    }

    #[test]
    fn a_variables_value_is_hidden_wherever_it_stands() {
        let variables = [
            ("MINE", "plain words"),
            ("PIN_CODE_KEY", "1234"),
            ("USER", "somebody"),
            ("OLDPWD", "/a/folder"),
        ];
        let mask = Mask::new(&variables.map(|(name, value)| (name.into(), value.into())).into());
        assert_eq!(mask.text("echo plain words 1234 somebody /a/folder"), "echo *** *** somebody /a/folder");
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]
        #[test]
        fn any_text_is_masked_within_bounds(text in "([a-c =:'\"\\\\;é-]|token|-c|bearer|://|@){0,40}", times in 1..200usize) {
            prop_assert!(masked(&text.repeat(times)).len() <= 3 * MOST_BYTES);
        }

        #[test]
        fn a_token_is_hidden_whatever_surrounds_it(before in "[ -~]{0,20}[ ='\":]", after in "[ '\";&][ -~]{0,20}") {
            let token = "ghp_A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";
            let line = masked(&format!("{before}{token}{after}"));
            prop_assert!(!line.contains(&token[4..]), "{}", line);
        }
    }
}
