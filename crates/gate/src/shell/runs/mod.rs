//! What a command starts in turn, and which variables it sets, judged by its words.

mod builtins;
mod find;
mod git;
mod shells;
mod split;
mod table;
mod variables;
mod wrapper;

pub use builtins::computes_with_unknowns;
pub use variables::{in_assignment, in_subscripts};

use super::syntax::Dialect;
use super::{Assignment, Part, Role, Word};
use crate::getopt::lists;
use crate::options::system_program;

#[derive(Default)]
pub struct Runs {
    pub role: Role,
    pub assignments: Vec<Assignment>,
    pub launches: Vec<Launch>,
}

pub struct Launch {
    pub started: Started,
    pub is_implied: bool,
    /// A `cd` in it lasts.
    pub is_in_same_shell: bool,
    pub keeps_input: bool,
    /// Where it starts, if that is somewhere else.
    pub folder: Option<Word>,
    /// `None` keeps that of the shell around it.
    pub dialect: Option<Dialect>,
}

pub enum Started {
    Command(Vec<Word>),
    /// Unless it `is_whole`, some of it is known only at run time, and may be any code.
    Code {
        text: String,
        is_whole: bool,
    },
    /// The code on its standard input.
    Input,
    /// The substitutions in this text.
    Expansions(String),
    Unknown,
}

impl Launch {
    fn new(started: Started) -> Self {
        Self {
            started,
            is_implied: false,
            is_in_same_shell: false,
            keeps_input: true,
            folder: None,
            dialect: None,
        }
    }

    fn command(words: impl Into<Vec<Word>>) -> Self {
        Self::new(Started::Command(words.into()))
    }

    fn unknown() -> Self {
        Self::new(Started::Unknown)
    }

    fn code(code: &Word) -> Self {
        Self::code_with_arguments(code, &[])
    }

    fn code_with_arguments(code: &Word, arguments: &[Word]) -> Self {
        if !code.parts.iter().any(|part| matches!(part, Part::Text(_))) && code.text().is_none() {
            return Self::unknown();
        }
        let mut text = code.to_code();
        for argument in arguments {
            text.extend([" ", &argument.to_quoted_code()]);
        }
        Self::new(Started::Code { text, is_whole: code.text().is_some() })
    }

    fn in_sh(self) -> Self {
        Self { dialect: Some(Dialect::Posix), ..self }
    }

    fn implied(self) -> Self {
        Self { is_implied: true, ..self }
    }

    fn in_same_shell(self) -> Self {
        Self { is_in_same_shell: true, ..self }
    }

    fn without_input(self) -> Self {
        Self { keeps_input: false, ..self }
    }
}

impl Runs {
    fn new(role: Role, launches: impl IntoIterator<Item = Launch>) -> Self {
        Self { role, assignments: Vec::new(), launches: launches.into_iter().collect() }
    }
}

pub fn inspect(words: &[Word]) -> Runs {
    let Some((program, arguments)) = words.split_first() else { return Runs::default() };
    let Some(name) = program.program_name() else { return Runs::default() };
    let name = name.as_str();
    let mut runs = match name {
        "fish" | "csh" | "tcsh" => Runs { role: Role::Program, ..shells::shell(arguments, Dialect::Bash) },
        "source" | "." => shells::source(arguments),
        "find" | "gfind" | "bfs" => find::find(arguments),
        "fd" | "fdfind" => find::fd(arguments),
        "git" => git::git(words),
        _ if name.starts_with("git-") => git::dashed(&name["git-".len()..], arguments),
        _ => interpreter(name, arguments)
            .or_else(|| builtins::inspect(name, arguments))
            .unwrap_or_else(|| wrapper::inspect(name, arguments)),
    };
    // `./env` may be anything.
    if runs.role == Role::Wrapper && system_program(program) != Some(name) {
        runs.role = Role::Program;
    }
    runs
}

/// `None` unless it is Python, or a shell that reads bash's syntax.
fn interpreter(name: &str, arguments: &[Word]) -> Option<Runs> {
    match name {
        "sh" | "dash" | "ash" | "posh" | "yash" => Some(shells::shell(arguments, Dialect::Posix)),
        "bash" | "rbash" | "zsh" | "ksh" | "ksh93" | "mksh" => Some(shells::shell(arguments, Dialect::Bash)),
        _ => is_python(name).then(|| shells::python(arguments)),
    }
}

fn is_python(name: &str) -> bool {
    let version = name.strip_prefix("python").or_else(|| name.strip_prefix("pypy"));
    version.is_some_and(|version| version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
}

/// The script or module that a shell or Python is told to run, with its arguments. `None` for another program.
pub fn scripts(program: &str, arguments: &[Word]) -> Option<Vec<Vec<Word>>> {
    let runs = interpreter(program, arguments)?;
    let command =
        |launch: Launch| if let Started::Command(words) = launch.started { Some(words) } else { None };
    Some(runs.launches.into_iter().filter_map(command).collect())
}
