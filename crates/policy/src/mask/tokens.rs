//! Finds a secret by its own looks.

use super::MASK;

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

/// Hides what looks like a key by itself.
pub(super) fn without_tokens(text: &str) -> String {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-+/".contains(c);
    let mut clean = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !is_part(c)) {
        let run = piece.trim_end_matches(|c| !is_part(c));
        let is_base64 = run.len() >= 32
            && !run.starts_with('/')
            && !run.contains(['_', '-'])
            && (is_jumbled(run)
                || run.contains(|c: char| c.is_ascii_digit()) && !has_one_case(run) && !piece.ends_with('.'));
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

/// A name has few places where digits or capitals start, and a key many.
fn is_jumbled(text: &str) -> bool {
    let starts =
        |is: fn(&u8) -> bool| text.as_bytes().windows(2).filter(|pair| !is(&pair[0]) && is(&pair[1])).count();
    let (digits, capitals) = (starts(u8::is_ascii_digit), starts(u8::is_ascii_uppercase));
    digits >= 3 || 4 * (digits + capitals) >= text.len()
}

fn has_one_case(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii_lowercase()) || !text.contains(|c: char| c.is_ascii_uppercase())
}

fn is_token(word: &str) -> bool {
    let is_dense =
        |part: &str| part.len() >= 20 && is_jumbled(part) || part.len() >= 32 && has_one_case(part);
    let is_uuid = word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    word.len() >= 16
        && TOKEN_STARTS.iter().any(|start| word.starts_with(start))
        && !word.starts_with("npm_config_")
        || word.split(['_', '-']).any(is_dense)
        || word.len() >= 24 && !has_one_case(word) && is_jumbled(word)
        || is_uuid
}
