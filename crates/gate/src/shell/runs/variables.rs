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
    let opens = |pair: &[u8]| (is_name_byte(pair[0]) || matches!(pair[0], b'}' | 0)) && pair[1] == b'[';
    let start = code.as_bytes().windows(2).position(opens)?;
    let subscripts = code.get(start..code.rfind(']')?)?;
    // In a script that is stored for later, a substitution between two subscripts is only text.
    let mut open = 0_usize;
    let runs_inside = subscripts.as_bytes().windows(2).any(|pair| {
        open = if pair[0] == b']' { open.saturating_sub(1) } else { open + usize::from(pair[0] == b'[') };
        open > 0 && (pair == b"$(" || pair[0] == b'`')
    });
    runs_inside.then(|| Launch::new(Started::Expansions(subscripts.into())))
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
