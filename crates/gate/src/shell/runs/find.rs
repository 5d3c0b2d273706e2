//! `find` and `fd`, which run commands on what they find.

use super::{Launch, Runs, lists};
use crate::shell::{Role, Word};

const ACTIONS: &str = "-exec -execdir -ok -okdir";
const VALUED_TESTS: &str = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname \
    -type -xtype -user -group -uid -gid -perm -size -newer -anewer -cnewer -newermt -samefile -mtime -atime \
    -ctime -mmin -amin -cmin -links -inum -fstype -maxdepth -mindepth -regextype -printf -fprint -fprint0 -fls \
    -fprintf -files0-from";

pub fn find(mut rest: &[Word]) -> Runs {
    let mut launches = Vec::new();
    while let Some(word) = rest.split_off_first() {
        match word.text() {
            Some(action) if lists(ACTIONS, action) => {
                let ends = |&at: &usize| match rest[at].text() {
                    Some("+") => at > 0 && rest[at - 1].text() == Some("{}") && action.starts_with("-exec"),
                    text => text == Some(";"),
                };
                let end = (0..rest.len()).find(ends).unwrap_or(rest.len());
                let takes_many = rest.get(end).and_then(Word::text) == Some("+");
                let words: Vec<Word> =
                    rest[..end].iter().map(|word| word.filling("{}", takes_many)).collect();
                if !words.is_empty() {
                    let folder = action.ends_with("dir").then(Word::unknown);
                    launches.push(Launch { folder, ..Launch::command(words) });
                }
                // A word that is known only at run time may be the `;`.
                let mut from_unknown = rest[..end].iter().skip_while(|word| word.text().is_some()).peekable();
                if from_unknown.peek().is_some()
                    && (end == rest.len() || from_unknown.any(|word| lists(ACTIONS, word.prefix())))
                {
                    launches.push(Launch::unknown());
                }
                rest = rest.get(end + 1..).unwrap_or_default();
            }
            Some(test) if lists(VALUED_TESTS, test) => _ = rest.split_off_first(),
            // It ends an action whose name is known only at run time.
            Some(";") => launches.push(Launch::unknown()),
            _ => {}
        }
    }
    Runs::new(Role::Program, launches)
}

pub fn fd(mut rest: &[Word]) -> Runs {
    let mut launches = Vec::new();
    while let Some(word) = rest.split_off_first().filter(|word| word.text() != Some("--")) {
        let Some(length) = exec_option_length(word.prefix()) else { continue };
        let end = rest.iter().position(|word| word.text() == Some(";")).unwrap_or(rest.len());
        let attached = Some(word.after(length)).filter(|program| !program.parts.is_empty());
        let template: Vec<Word> = attached.into_iter().chain(rest[..end].iter().cloned()).collect();
        let mut words: Vec<Word> = template.iter().map(|word| fill_path_placeholders(word, false)).collect();
        if words == template {
            words.push(Word::unknown_words());
        }
        launches.push(Launch::command(words));
        rest = &rest[end..];
    }
    Runs::new(Role::Program, launches)
}

fn exec_option_length(text: &str) -> Option<usize> {
    let name = text.split('=').next()?;
    let length = if matches!(name, "--exec" | "--exec-batch") {
        name.len()
    } else {
        let letters = text.strip_prefix('-')?.trim_start_matches(|flag| "HIusigFaLlp01q".contains(flag));
        text.len() - letters.strip_prefix(['x', 'X'])?.len()
    };
    Some(length + usize::from(text[length..].starts_with('=')))
}

/// fd and GNU parallel share these.
pub fn fill_path_placeholders(word: &Word, splits: bool) -> Word {
    ["{}", "{/}", "{//}", "{.}", "{/.}", "{1}", "{2}", "{3}"]
        .iter()
        .fold(word.clone(), |word, placeholder| word.filling(placeholder, splits))
}
