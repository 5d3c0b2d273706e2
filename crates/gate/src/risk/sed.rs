//! Tells a sed that only prints from one that may write a file or run a command.

use crate::options::is_option;
use crate::shell::Word;

const LONG_OPTIONS: &[&str] = &["--quiet", "--silent", "--regexp-extended", "--null-data", "--separate"];

pub fn is_read_only(words: &[Word]) -> bool {
    let (mut scripts, mut first_operand) = (Vec::new(), None);
    let mut words = words.iter();
    while let Some(word) = words.next() {
        match word.text() {
            _ if !is_option(word) => _ = first_operand.get_or_insert(word),
            Some(option) if LONG_OPTIONS.contains(&option) => {}
            Some(option) => match option[1..].trim_start_matches(['n', 'r', 'E', 's', 'u', 'z']) {
                "" => {}
                "e" => scripts.extend(words.next()),
                _ => return false,
            },
            None => return false,
        }
    }
    let is_plain = |script: &Word| script.text().and_then(only_prints).is_some();
    match scripts.is_empty() {
        true => first_operand.is_some_and(is_plain),
        false => scripts.into_iter().all(is_plain),
    }
}

/// `None` at anything but addresses, `s` with no `w` or `e`, and the commands that take no argument.
fn only_prints(script: &str) -> Option<()> {
    let mut rest = script.chars();
    while let Some(c) = rest.next() {
        match c {
            '/' => skip_past('/', true, &mut rest)?,
            's' => {
                let delimiter = rest.next().filter(|c| c.is_ascii_punctuation() && !"\\[]".contains(*c))?;
                skip_past(delimiter, true, &mut rest)?;
                skip_past(delimiter, false, &mut rest)?;
                rest = rest.as_str().trim_start_matches(['g', 'p', 'i', 'I', 'm', 'M']).chars();
            }
            _ if c.is_ascii_digit() || " \t\n;,$~+!{}=pPdDqQnNgGhHxl".contains(c) => {}
            _ => return None,
        }
    }
    Some(())
}

/// Versions of sed disagree on a delimiter between brackets, so that fails.
fn skip_past(delimiter: char, is_pattern: bool, rest: &mut std::str::Chars<'_>) -> Option<()> {
    loop {
        match rest.next()? {
            c if c == delimiter => return Some(()),
            '\\' => _ = rest.next()?,
            '[' if is_pattern => {
                let (set, after) = rest.as_str().split_once(']')?;
                let is_plain = !matches!(set, "" | "^") && !set.contains([delimiter, '[', '\\']);
                *rest = is_plain.then_some(after)?.chars();
            }
            _ => {}
        }
    }
}
