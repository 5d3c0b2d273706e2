//! Splits a string into words as `env -S` and git's aliases do: with quotes, but with no shell.

use crate::shell::{Part, Word};

/// `None` if it has a feature that is not modelled.
pub fn into_words(string: &Word) -> Option<Vec<Word>> {
    let mut words = Vec::new();
    let mut word: Option<Word> = None;
    let mut quote = None;
    for part in &string.parts {
        let Part::Text(text) = part else {
            word.get_or_insert_default().push(Part::Unknown { splits: true });
            continue;
        };
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            let literal = match (character, quote) {
                (' ' | '\t'..='\r', None) => {
                    words.extend(word.take());
                    continue;
                }
                ('\'' | '"', None) => {
                    word.get_or_insert_default();
                    quote = Some(character);
                    continue;
                }
                _ if quote == Some(character) => {
                    quote = None;
                    continue;
                }
                ('$', None | Some('"')) if characters.as_str().starts_with('{') => {
                    characters.find(|&closer| closer == '}')?;
                    word.get_or_insert_default().push(Part::Unknown { splits: false });
                    continue;
                }
                ('#', None) if word.is_none() => return None,
                ('\\', Some('\'')) => return None,
                ('\\', _) => characters.next().filter(|escaped| "\"'\\$#".contains(*escaped))?,
                _ => character,
            };
            word.get_or_insert_default().push_text(literal.encode_utf8(&mut [0; 4]));
        }
    }
    words.extend(word);
    Some(words)
}
