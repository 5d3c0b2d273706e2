//! The deny rules, applied to one program as it is started.

use crate::options::{is_interpreter, is_option};
use crate::rule::{Invocation, Match, spellings};
use crate::shell::{Word, scripts};
use crate::{Rule, Rules};

/// Each is many programs, and the name that it is called by says which.
const MULTI_CALL: &[&str] =
    &["busybox", "toybox", "coreutils", "rustup", "mise", "volta-shim", "ccache", "snap"];

/// A program that is about to start.
#[derive(Clone, Debug, Default)]
pub struct Exec {
    /// The file's name as it was given, then that of each symlink's target in turn.
    pub names: Vec<String>,
    /// The first is the name that the program is told it has.
    pub arguments: Vec<String>,
    /// For a script, the words of its `#!` line.
    pub interpreter: Vec<String>,
}

impl Rule {
    pub(crate) fn applies_at_exec(&self) -> bool {
        self.command().is_some_and(|pattern| pattern.names_a_program())
    }
}

impl Rules {
    /// The programs that the deny rules name. With none, no exec needs a look.
    pub fn denied_programs(&self) -> impl Iterator<Item = &str> {
        self.deny
            .iter()
            .filter(|rule| rule.applies_at_exec())
            .filter_map(|rule| Some(rule.command()?.program()))
    }

    pub fn denies_exec(&self, exec: &Exec, home: &str) -> Option<&Rule> {
        let literal = |texts: &[String]| texts.iter().map(Word::literal).collect::<Vec<_>>();
        let (told, arguments) = (exec.arguments.first(), literal(exec.arguments.get(1..).unwrap_or(&[])));
        let is_applet = |(at, name): &(usize, &String)| {
            *at > 0 && MULTI_CALL.contains(&name.as_str()) && told != Some(name)
        };
        let own = exec.names.iter().enumerate().filter(|name| !is_applet(name)).map(|(_, name)| name);
        let mut names: Vec<_> = own.chain(told).map(|name| name.rsplit('/').next().unwrap_or(name)).collect();
        names.sort_unstable();
        names.dedup();

        let mut commands: Vec<Vec<Word>> = Vec::new();
        for name in names {
            // What such a program goes on to run makes no exec of its own.
            let is_loader = name.starts_with("ld-") || name == "ld.so";
            if let Some(scripts) = scripts(name, &arguments) {
                commands.extend(scripts);
            } else if is_loader || is_interpreter(name) || matches!(name, "busybox" | "toybox") {
                commands.extend(inner(&arguments).map(<[Word]>::to_vec));
            }
            commands.push([Word::literal(name)].into_iter().chain(arguments.iter().cloned()).collect());
        }
        if let Some(script) = exec.names.first().filter(|_| !exec.interpreter.is_empty()) {
            commands.push([literal(&exec.interpreter), vec![Word::literal(script)], arguments].concat());
        }
        commands.iter().find_map(|words| {
            let invocation = Invocation::new(&[], words, home);
            let catches = |rule: &&Rule| {
                rule.command().is_some_and(|pattern| pattern.catches(&invocation) == Match::Certain)
            };
            spellings(&self.deny).filter(|rule| rule.applies_at_exec()).find(catches)
        })
    }
}

/// The script, program or applet, with its arguments. `None` where the first operand is code, as after `-c`.
fn inner(arguments: &[Word]) -> Option<&[Word]> {
    let (options, rest) = arguments.split_at(arguments.iter().take_while(|word| is_option(word)).count());
    let takes_code = |option: &Word| {
        let name = option.prefix();
        matches!(name, "--eval" | "--print") || !name.starts_with("--") && name.ends_with(['c', 'p', 'r'])
    };
    let is_code = options.iter().any(takes_code) || rest.first()?.prefix().contains(char::is_whitespace);
    (!is_code).then_some(rest)
}
