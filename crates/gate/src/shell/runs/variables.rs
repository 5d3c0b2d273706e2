//! Code that sits in a variable's name or value.

use super::{Launch, Started, lists};
use crate::shell::syntax::{is_name_byte, split_name};
use crate::shell::{Assignment, Part, Word};

const COMMAND_VARIABLES: &str = "PROMPT_COMMAND EDITOR VISUAL PAGER MANPAGER GIT_EDITOR GIT_SEQUENCE_EDITOR \
    GIT_PAGER GIT_SSH_COMMAND GIT_EXTERNAL_DIFF";
const EXPANDED_VARIABLES: &str = "PS0 PS1 PS2 PS4 BASH_ENV ENV";

pub fn in_assignment(assignment: &Assignment) -> Option<Launch> {
    let Assignment { name, value } = assignment;
    let name = name.as_deref().unwrap_or_default();
    if value.text().is_some() && lists(COMMAND_VARIABLES, name) {
        Some(Launch::code(value).in_sh().implied().without_input())
    } else if lists(EXPANDED_VARIABLES, name) {
        Some(Launch::new(Started::Expansions(value.to_code())))
    } else if name.starts_with("BASH_FUNC_") {
        let mut definition = Word::literal("imported");
        definition.append(value);
        Some(Launch::code(&definition))
    } else {
        in_subscripts(value)
    }
}

/// Arithmetic on `a[$(code)]` runs the code, however the text was quoted or wherever it was stored.
pub fn in_subscripts(word: &Word) -> Option<Launch> {
    if !word.parts.iter().any(|part| matches!(part, Part::Text(text) if text.contains(['$', '`']))) {
        return None;
    }
    let code = word.to_code();
    let start = first_subscript_with_code(code.as_bytes())?;
    let subscripts = code.get(start..code.rfind(']')?)?;
    Some(Launch::new(Started::Expansions(subscripts.into())))
}

/// In a script that is stored for later, a substitution between two subscripts is only text.
fn first_subscript_with_code(text: &[u8]) -> Option<usize> {
    let (mut start, mut open, mut may_hide_closer) = (0, 0_usize, false);
    for (at, pair) in text.windows(2).enumerate() {
        match *pair {
            [last, b'['] if open == 0 && (is_name_byte(last) || matches!(last, b'}' | 0)) => {
                (start, open) = (at + 1, 1);
            }
            _ if open == 0 => {}
            [b'$', b'('] | [_, b'`'] => return Some(start),
            [_, b'['] => open += 1,
            [_, b']'] if !may_hide_closer => open -= 1,
            [_, b'"' | b'\'' | b'\\' | b'{'] => may_hide_closer = true,
            _ => {}
        }
    }
    None
}

/// The variable that a word such as `x` or `x[1]` names, if that is known.
pub fn named_by(word: &Word) -> Option<String> {
    let (name, rest) = split_name(word.prefix());
    (!rest.is_empty() || word.text().is_some() || is_subscripted(word)).then(|| name.into())
}

fn is_subscripted(word: &Word) -> bool {
    matches!(word.parts.as_slice(), [Part::Text(_), Part::Glob(glob), ..] if glob.starts_with('['))
}

/// Splits `NAME=value`. The name is unknown if an expansion comes before the `=`.
pub fn split_assignment(word: &Word) -> Option<Assignment> {
    if let Some((name, _)) = word.prefix().split_once('=') {
        return Some(Assignment { name: Some(name.into()), value: word.after(name.len() + 1) });
    }
    let has_sign = word.parts.iter().any(|part| matches!(part, Part::Text(text) if text.contains('=')));
    has_sign.then(|| Assignment { name: None, value: Word::unknown() })
}
