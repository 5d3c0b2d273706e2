//! Takes what may be secret out of text that is to be logged. It goes by looks, so a short or plain password that
//! nothing names can get past it.

#[cfg(test)]
mod tests;
mod tokens;
mod values;

use std::borrow::Cow;
use std::ffi::OsString;

use self::tokens::without_tokens;
use self::values::{Context, is_script_flag, without_values};
use crate::Variables;
use crate::environment::is_listed;
use crate::secrets::{is_secret_name, without_url_logins};

const MASK: &str = "***";
/// Of one text, and of a command's words together.
const MOST_BYTES: usize = 2000;
/// A shorter value would be found in harmless words.
const SHORTEST_VALUE: usize = 8;
const SHORTEST_SECRET: usize = 4;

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

    /// For pinfold's own run flags, among which `--credential` only sounds as if a secret followed.
    pub fn flags(&self, flags: &[OsString]) -> Vec<String> {
        let mut masked = self.words(flags);
        for (pair, word) in
            flags.windows(2).zip(masked.iter_mut().skip(1)).filter(|(pair, _)| pair[0] == "--credential")
        {
            *word = pair[1]
                .to_string_lossy()
                .split('=')
                .map(|part| self.text(part))
                .collect::<Vec<_>>()
                .join("=");
        }
        masked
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
