//! Shells, and other programs that are handed a script.

use super::{Launch, Runs, Started};
use crate::getopt::Syntax;
use crate::shell::syntax::Dialect;
use crate::shell::{Part, Role, Word};

pub fn shell(arguments: &[Word], dialect: Dialect) -> Runs {
    let mut runs = Runs::new(Role::Wrapper, []);
    let (mut has_code, mut reads_input, mut only_checks, mut is_interactive) = (false, false, false, false);
    let mut rest = arguments;
    while let Some(option) = rest.first().and_then(Word::text).filter(|text| text.starts_with(['-', '+'])) {
        rest = &rest[1..];
        match option {
            "-" | "--" => break,
            "--version" | "--help" => return Runs::default(),
            "--rcfile" | "--init-file" | "-rcfile" | "-init-file" => {
                runs.role = Role::Program;
                runs.launches.extend(rest.split_off_first().map(|file| script(std::slice::from_ref(file))));
            }
            "--command" => has_code = true,
            "-login" | "-noediting" | "-noprofile" | "-norc" | "-posix" | "-restricted" | "-verbose" => {}
            _ if option.starts_with("--") => {}
            _ => {
                has_code |= option.contains('c');
                reads_input |= option.contains('s');
                is_interactive |= option.contains('i');
                only_checks = option.starts_with('-') && (only_checks || option.contains('n'));
                rest = rest.get(option.matches(['o', 'O']).count()..).unwrap_or_default();
            }
        }
    }
    let options = &arguments[..arguments.len() - rest.len()];
    if options.iter().any(Word::splits) {
        runs.launches.push(Launch::unknown());
    } else if only_checks && !is_interactive && !may_run_after_all(rest) {
        return Runs::default();
    }
    let launch = match rest.first() {
        Some(code) if has_code => Launch::code(code),
        None if has_code => return Runs::default(),
        Some(word) if word.prefix().starts_with(['-', '+']) && word.text().is_none() => Launch::unknown(),
        Some(_) if !reads_input => script(rest),
        _ => Launch::new(Started::Input),
    };
    if launch.is_implied {
        runs.role = Role::Program;
    }
    runs.launches.push(Launch { dialect: Some(dialect), ..launch });
    runs
}

/// Whether an unknown word could be `+n`, and leave another for the script.
fn may_run_after_all(operands: &[Word]) -> bool {
    operands.first().is_some_and(|word| word.splits() || word.text().is_none() && operands.len() > 1)
}

pub fn source(arguments: &[Word]) -> Runs {
    match (Syntax { valued: &["-p"], optional: "" }).read(arguments) {
        (_, []) => Runs::default(),
        (_, words) => {
            let launch = script(words);
            Runs::new(Role::Program, [Launch { is_in_same_shell: !launch.is_implied, ..launch }])
        }
    }
}

fn script(words: &[Word]) -> Launch {
    match words[0].parts.as_slice() {
        [Part::Text(path)] if matches!(path.as_str(), "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0") => {
            Launch::new(Started::Input)
        }
        [Part::Text(path)] if path.starts_with("/dev/") || path.starts_with("/proc/") => Launch::unknown(),
        [Part::Unknown { .. }] => Launch::unknown(),
        _ => Launch::command(words).implied(),
    }
}

pub fn python(mut arguments: &[Word]) -> Runs {
    let syntax = Syntax { valued: &["-c -m -W -X --check-hash-based-pycs"], optional: "" };
    // Options after the module are the module's.
    while let Some((option, rest)) = syntax.read_next(arguments) {
        match option {
            Some(code) if code.is("-c") => return Runs::default(),
            Some(module) if module.is("-m") => {
                let words: Vec<Word> = module.value.into_iter().chain(rest.iter().cloned()).collect();
                return Runs::new(
                    Role::Program,
                    (!words.is_empty()).then(|| Launch::command(words).implied()),
                );
            }
            _ => arguments = rest,
        }
    }
    let has_script = arguments.first().and_then(Word::file_name).is_some_and(|name| name != "-");
    Runs::new(Role::Program, has_script.then(|| Launch::command(arguments).implied()))
}
