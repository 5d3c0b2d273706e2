//! The shell's own commands that run code or set variables.

use super::variables::{in_subscripts, named_by, split_assignment};
use super::{Launch, Runs, Started};
use crate::getopt::{FLAGS, Syntax, values};
use crate::shell::{Assignment, Part, Role, Word};

pub fn inspect(name: &str, arguments: &[Word]) -> Option<Runs> {
    let read = |valued| Syntax { valued: &[valued], optional: "" }.read(arguments);
    Some(match name {
        "eval" => {
            let skipped = usize::from(arguments.first().and_then(Word::text) == Some("--"));
            Runs::new(Role::Wrapper, [Launch::code(&Word::joined(&arguments[skipped..])).in_same_shell()])
        }
        "trap" => trap(arguments),
        "alias" => alias(FLAGS.read(arguments).1),
        "export" | "readonly" => declare(arguments, false),
        "declare" | "typeset" | "local" => declare(arguments, true),
        "read" => {
            let (options, names) = read("-a -d -i -n -N -p -t -u");
            sets(values(&options, "-a").chain(names))
        }
        "mapfile" | "readarray" => {
            let (options, names) = read("-d -n -O -s -u -C -c");
            let mut runs = sets(names);
            runs.launches.extend(values(&options, "-C").map(with_any_arguments));
            runs
        }
        "printf" => sets(values(&read("-v").0, "-v")),
        "wait" => sets(values(&read("-p").0, "-p")),
        "getopts" => sets(arguments.get(1)),
        "let" => {
            let mut runs = Runs::new(Role::Program, arguments.iter().filter_map(in_subscripts));
            let assigning = arguments.iter().filter(|word| split_assignment(word).is_some());
            runs.assignments.extend(assigning.map(to_unknown_value));
            runs
        }
        "unset" => Runs::new(Role::Program, arguments.iter().filter_map(in_subscripts)),
        "test" | "[" => {
            let names = arguments.windows(2).filter(|pair| pair[0].text() == Some("-v"));
            Runs::new(Role::Program, names.filter_map(|pair| in_subscripts(&pair[1])))
        }
        // The program runs under another name, with whatever arguments that is given.
        "hash" => {
            let start = |path: &Word| Launch::command([path.clone(), Word::unknown_words()]);
            Runs::new(Role::Program, values(&read("-p").0, "-p").map(start))
        }
        "compgen" | "complete" => {
            let (options, _) = read("-o -A -G -W -F -C -X -P -S");
            let lists = values(&options, "-W").map(|list| Launch::new(Started::Expansions(list.to_code())));
            Runs::new(Role::Program, lists.chain(values(&options, "-C").map(with_any_arguments)))
        }
        _ => return None,
    })
}

/// Whether it makes a variable whose every value is arithmetic, or tests for one that is named at run time.
pub fn computes_with_unknowns(words: &[Word]) -> bool {
    match words.first().and_then(Word::text) {
        Some("declare" | "typeset" | "local") => {
            words.iter().any(|word| word.prefix().starts_with('-') && word.prefix().contains('i'))
        }
        Some("test" | "[") => words
            .windows(2)
            .any(|pair| pair[0].text() == Some("-v") && pair[1].text().is_none_or(|name| name.contains('['))),
        _ => false,
    }
}

fn to_unknown_value(name: &Word) -> Assignment {
    Assignment { name: named_by(name), value: Word::unknown() }
}

fn sets<'a>(names: impl IntoIterator<Item = &'a Word>) -> Runs {
    let mut runs = Runs::default();
    for name in names {
        runs.assignments.push(to_unknown_value(name));
        runs.launches.extend(in_subscripts(name));
    }
    runs
}

fn with_any_arguments(code: &Word) -> Launch {
    Launch::code_with_arguments(code, &[Word::unknown_words()]).without_input()
}

fn trap(arguments: &[Word]) -> Runs {
    match FLAGS.read(arguments) {
        (_, [code, ..]) if code.splits() => Runs::new(Role::Wrapper, [Launch::code(code).without_input()]),
        (options, _) if !options.is_empty() => Runs::default(),
        (_, [code, _, ..]) if code.text() != Some("-") => {
            Runs::new(Role::Wrapper, [Launch::code(code).without_input()])
        }
        _ => Runs::new(Role::Wrapper, []),
    }
}

fn alias(definitions: &[Word]) -> Runs {
    let launch = |definition: &Word| match split_assignment(definition) {
        Some(alias) => Some(with_any_arguments(&alias.value)),
        None => definition.text().is_none().then(Launch::unknown),
    };
    Runs::new(Role::Wrapper, definitions.iter().filter_map(launch))
}

fn declare(arguments: &[Word], has_references: bool) -> Runs {
    let is_option = |word: &&Word| word.text().is_some_and(|text| text.starts_with(['-', '+']));
    let (options, operands) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let has_option = |letter| options.iter().any(|option| option.prefix().contains(letter));
    // Without a name, or with `-p`, it prints variables.
    let prints = operands.is_empty() || has_option('p');
    let mut runs = Runs::new(if prints { Role::Program } else { Role::Wrapper }, []);
    let makes_references = has_references && has_option('n');
    let may_make_arrays = has_references || has_option('a') || has_option('A');
    for operand in operands {
        if makes_references {
            // Whatever is assigned to a reference later goes to another variable.
            runs.assignments.push(Assignment { name: None, value: Word::unknown() });
        }
        let Some(Assignment { name: target, mut value }) = split_assignment(operand) else {
            runs.assignments.extend(operand.text().is_none().then(|| to_unknown_value(operand)));
            continue;
        };
        if target.as_ref().is_none_or(|target| target.contains('[')) {
            runs.launches.extend(in_subscripts(operand));
        }
        if value.prefix().starts_with('(') && may_make_arrays {
            let mut array = Word::literal("array=");
            array.append(&value);
            let has_code =
                value.text().is_some_and(|text| text.ends_with(')') && text.contains(['$', '`', '<', '>']));
            runs.launches.extend(has_code.then(|| Launch::code(&array)));
        }
        if target.is_some_and(|target| target.ends_with('+')) {
            value.parts.insert(0, Part::Unknown { splits: false });
        }
        runs.assignments.push(Assignment { name: named_by(operand), value });
    }
    runs
}
