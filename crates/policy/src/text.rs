//! Users' text on its way in and out.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use serde::{Deserialize, Serialize};

/// A name or an argument as it is stored. JSON has no way to spell one that is not UTF-8 but as its bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Word {
    Text(String),
    Bytes(Vec<u8>),
}

impl Word {
    pub fn restored(words: &[Self]) -> Vec<OsString> {
        words.iter().cloned().map(OsString::from).collect()
    }
}

impl From<OsString> for Word {
    fn from(word: OsString) -> Self {
        word.into_string().map_or_else(|raw| Self::Bytes(raw.into_vec()), Self::Text)
    }
}

impl From<Word> for OsString {
    fn from(word: Word) -> Self {
        match word {
            Word::Text(text) => text.into(),
            Word::Bytes(bytes) => Self::from_vec(bytes),
        }
    }
}

/// What is wrong with a file's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadText {
    pub line: Option<usize>,
    pub problem: String,
}

/// The number of the line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// Decodes UTF-8, or whatever a byte order mark names. `None` if the bytes are not valid text.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

/// `edited`, with the line ends of the text that it was made from.
pub fn with_line_ends_of(original: &str, edited: String) -> String {
    if original.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited }
}

fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn write_escaped(out: &mut impl Write, bytes: &[u8], also: &[char]) -> fmt::Result {
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if steers_terminal(c) || also.contains(&c) {
                c.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| write!(out, "\\x{byte:02x}"))?;
            } else {
                out.write_char(c)?;
            }
        }
        chunk.invalid().iter().try_for_each(|byte| write!(out, "\\x{byte:02x}"))?;
    }
    Ok(())
}

/// A name for a message: one line, with nothing that a terminal would act on.
pub fn shown(text: &(impl AsRef<OsStr> + ?Sized)) -> impl fmt::Display + '_ {
    struct Shown<'a>(&'a [u8]);
    impl fmt::Display for Shown<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write_escaped(f, self.0, &[])
        }
    }
    Shown(text.as_ref().as_bytes())
}

/// A name as one shell word, for a command that the user may paste.
pub fn quoted(text: &(impl AsRef<OsStr> + ?Sized)) -> impl fmt::Display + '_ {
    struct Quoted<'a>(&'a [u8]);
    impl fmt::Display for Quoted<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            let plain = |c: char| c.is_ascii_alphanumeric() || "/._-+,:@".contains(c);
            match str::from_utf8(self.0) {
                Ok(text) if !text.is_empty() && text.chars().all(plain) => f.write_str(text),
                Ok(text) if !text.chars().any(steers_terminal) => {
                    // In fish a backslash escapes even between single quotes.
                    let escaped =
                        text.chars().map(|c| if "'\\".contains(c) { format!(r"'\{c}'") } else { c.into() });
                    write!(f, "'{}'", escaped.collect::<String>())
                }
                _ => {
                    f.write_str("$'")?;
                    write_escaped(f, self.0, &['\'', '\\'])?;
                    f.write_char('\'')
                }
            }
        }
    }
    Quoted(text.as_ref().as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_steer_the_terminal() {
        let name = OsStr::from_bytes(b"a\x1b[2J\n\xff\xc3\xa9");
        assert_eq!(shown(name).to_string(), r"a\x1b[2J\x0a\xffé");
    }

    #[test]
    fn a_quoted_name_is_one_shell_word() {
        assert_eq!(quoted("/a/b.txt").to_string(), "/a/b.txt");
        assert_eq!(quoted("it's $(x)").to_string(), r"'it'\''s $(x)'");
        assert_eq!(quoted("a\n'b").to_string(), r"$'a\x0a\x27b'");
        assert_eq!(quoted(r"a\").to_string(), r"'a'\\''");
        assert_eq!(quoted("").to_string(), "''");
    }
}
