//! Lists the commands of a tree, and those that they start.

use std::rc::Rc;

use super::budget::Budget;
use super::runs::{self, Launch, Runs, Started};
use super::syntax::{self, Dialect, Node, Parser, RawWord, Redirection, Shared, Simple, Target};
use super::{Assignment, Command, Line, Redirect, Role, Word, braces, expand, output};

/// Their `NAME=value` arguments are expanded like assignments.
const DECLARATIONS: &[&str] = &["alias", "declare", "export", "local", "readonly", "typeset"];

pub fn commands(line: &str, budget: Budget) -> Line {
    let shared = Shared {
        budget,
        here_documents: Vec::new(),
        saw_bashism: false,
        is_guessing: false,
        computes_with_unknowns: false,
    };
    let mut walker =
        Walker { shared, commands: Vec::new(), loops: Vec::new(), moved_by: None, redefines_printers: false };
    let tree = Parser::new(line, 0, Dialect::Bash, &mut walker.shared).script();
    walker.node(tree, &Context::default());
    let Shared { budget, computes_with_unknowns, .. } = walker.shared;
    Line { commands: walker.commands, loops: walker.loops, problem: budget.problem, computes_with_unknowns }
}

struct Walker {
    shared: Shared,
    commands: Vec<Command>,
    loops: Vec<(String, Vec<Word>)>,
    moved_by: Option<usize>,
    /// A function stands in for `echo`, `printf` or `cat`, so their output is no longer known.
    redefines_printers: bool,
}

#[derive(Clone, Default)]
struct Context {
    input: Input,
    /// An earlier command may have taken the start of the input.
    shares_input: bool,
    is_piped: bool,
    is_implied: bool,
    is_in_posix_shell: bool,
    depth: usize,
}

#[derive(Clone, Default)]
enum Input {
    #[default]
    Unknown,
    Text(Rc<Word>),
    OutputOf(usize),
}

impl Context {
    fn reading(&self, input: Input, is_piped: bool) -> Self {
        Self { input, is_piped, shares_input: false, ..*self }
    }

    fn sharing_input(&self) -> Self {
        Self { shares_input: true, ..self.clone() }
    }
}

impl Walker {
    /// Returns what the next stage of a pipeline would read.
    fn node(&mut self, node: Node, context: &Context) -> Input {
        match node {
            Node::Simple(simple) => return self.simple(*simple, context),
            Node::Sequence(nodes) => self.nodes(nodes, context),
            Node::Pipeline(stages) => {
                let mut context = context.clone();
                for stage in stages {
                    let output = self.subshell(stage, &context);
                    context = context.reading(output, true);
                }
            }
            Node::Subshell(body) => return self.subshell(*body, context),
            Node::Consumer(body) => _ = self.subshell(*body, &context.reading(Input::Unknown, true)),
            Node::Redirected(body, redirections) => {
                let (context, redirects) = self.redirections(redirections, context);
                if !redirects.is_empty() {
                    self.push(Command { redirects, ..Command::default() }, &context);
                }
                self.node(*body, &context);
            }
            Node::Function { name, body } => {
                self.redefines_printers |= matches!(name.rsplit('/').next(), Some("echo" | "printf" | "cat"));
                // What these print is taken as known.
                if matches!(name.as_str(), "pwd" | "nproc") {
                    self.unknown_code(context);
                }
                self.node(*body, &context.reading(Input::Unknown, false));
            }
            Node::Sets(name) => {
                let assignments = vec![Assignment { name, value: Word::unknown() }];
                self.push(Command { assignments, ..Command::default() }, context);
            }
            Node::Evaluates { word, depth } => {
                let is_operator =
                    word.as_bare().is_some_and(|text| matches!(text.as_bytes(), [b'-', _] | [b'-', _, _]));
                self.shared.computes_with_unknowns |= !is_operator && word.reads_a_value();
                let value = self.value(word, context);
                self.launch_all(runs::in_subscripts(&value), &Context { depth, ..context.clone() });
            }
            Node::Items { words, of_loop, depth } => {
                let context = Context { depth, ..context.sharing_input() };
                let values = words.into_iter().flat_map(|word| self.item(word, &context)).collect();
                self.loops.extend(of_loop.map(|name| (name, values)));
            }
            Node::UnknownCode => self.unknown_code(context),
        }
        Input::Unknown
    }

    fn nodes(&mut self, nodes: Vec<Node>, context: &Context) {
        let context = context.sharing_input();
        for node in nodes {
            self.node(node, &context);
        }
    }

    fn subshell(&mut self, body: Node, context: &Context) -> Input {
        let moved_by = self.moved_by;
        let output = self.node(body, context);
        self.moved_by = moved_by;
        output
    }

    fn value(&mut self, word: RawWord, context: &Context) -> Word {
        self.nodes(word.effects, context);
        expand::value(word.pieces)
    }

    fn arguments(&mut self, word: RawWord, context: &Context, words: &mut Vec<Word>) {
        self.nodes(word.effects, context);
        if expand::argument(word.pieces, &mut self.shared.budget, words) {
            self.unknown_code(context);
        }
    }

    fn item(&mut self, word: RawWord, context: &Context) -> Vec<Word> {
        let mut values = Vec::new();
        if braces::yields_only_names(&word.pieces) {
            values.push(self.value(word, context));
        } else {
            self.arguments(word, context, &mut values);
        }
        self.launch_all(values.iter().filter_map(runs::in_subscripts), context);
        values
    }

    fn simple(&mut self, simple: Simple, context: &Context) -> Input {
        let mut context = Context { depth: simple.depth, ..context.clone() };
        let found_before = self.commands.len();
        let program = simple.words.first().and_then(RawWord::as_bare);
        let declares = program.is_some_and(|program| DECLARATIONS.contains(&program));
        let mut command = Command { words: Vec::with_capacity(simple.words.len()), ..Command::default() };
        for word in simple.words {
            if declares && expand::looks_like_assignment(&word.pieces) {
                command.words.push(self.value(word, &context));
            } else {
                self.arguments(word, &context, &mut command.words);
            }
        }
        for assignment in simple.assignments {
            let value = self.value(assignment.value, &context);
            syntax::push_sparingly(
                &mut command.assignments,
                Assignment { name: Some(assignment.name), value },
            );
        }
        context.shares_input |= self.commands.len() > found_before;
        (context, command.redirects) = self.redirections(simple.redirections, &context);
        let copies_input = output::copies_input(&command.words);
        let index = self.commands.len();
        self.command(command, &context);
        match self.redefines_printers {
            false if !copies_input => Input::OutputOf(index),
            false if !context.shares_input => context.input,
            _ => Input::Unknown,
        }
    }

    fn redirections(&mut self, redirections: Vec<Redirection>, outer: &Context) -> (Context, Vec<Redirect>) {
        let mut context = outer.clone();
        let mut redirects = Vec::new();
        for Redirection { is_standard_input, target } in redirections {
            let is_piped = matches!(target, Target::Process(_));
            let text = match target {
                Target::File { name, writes } => {
                    let mut targets = Vec::new();
                    self.arguments(name, &context, &mut targets);
                    redirects.extend(targets.into_iter().map(|target| Redirect { target, writes }));
                    None
                }
                Target::Process(word) | Target::Descriptor(word) => {
                    self.nodes(word.effects, &context);
                    None
                }
                Target::HereString(word) => Some(self.value(word, &context)),
                Target::HereDocument(index) => {
                    let body = std::mem::take(&mut self.shared.here_documents[index]);
                    Some(self.value(body, &context))
                }
            };
            if is_standard_input {
                context = context.reading(text.map_or(Input::Unknown, |it| Input::Text(it.into())), is_piped);
            }
        }
        (context, redirects)
    }

    fn push(&mut self, mut command: Command, context: &Context) {
        command.is_piped = context.is_piped;
        command.moved_by = self.moved_by;
        if context.is_implied {
            command.role = Role::Implied;
        }
        self.commands.push(command);
    }

    fn unknown_code(&mut self, context: &Context) {
        self.push(Command { words: vec![Word::unknown_words()], ..Command::default() }, context);
    }

    fn command(&mut self, mut command: Command, context: &Context) {
        let Runs { role, mut assignments, mut launches } = runs::inspect(&command.words);
        command.role = role;
        self.shared.computes_with_unknowns |= runs::computes_with_unknowns(&command.words);
        command.assignments.append(&mut assignments);
        launches.extend(command.assignments.iter().flat_map(runs::in_assignment));
        let moves = matches!(command.words.first().and_then(Word::text), Some("cd" | "pushd"));
        self.push(command, context);
        if moves {
            self.moved_by = Some(self.commands.len() - 1);
        }
        self.launch_all(launches, context);
    }

    fn launch_all(&mut self, launches: impl IntoIterator<Item = Launch>, context: &Context) {
        for launch in launches {
            if self.shared.budget.allows_depth(context.depth) {
                self.launch(launch, context);
            }
        }
    }

    fn launch(&mut self, launch: Launch, outer: &Context) {
        let mut context =
            if launch.keeps_input { outer.clone() } else { outer.reading(Input::Unknown, false) };
        context.depth += 1;
        context.is_implied |= launch.is_implied;
        context.is_in_posix_shell = launch.dialect.map_or(outer.is_in_posix_shell, |it| it == Dialect::Posix);
        let moved_by = self.moved_by;
        if let Some(folder) = launch.folder {
            let cd = Command { words: vec![Word::literal("cd"), folder], ..Command::default() };
            self.command(cd, &Context { is_implied: true, ..context.clone() });
        }
        match launch.started {
            Started::Command(words) if self.shared.budget.spend_on_copy(&words) => {
                self.command(Command { words, ..Command::default() }, &context);
            }
            Started::Command(_) | Started::Unknown => self.unknown_code(&context),
            Started::Code { text, is_whole } => self.code(&text, is_whole, &context),
            Started::Input => self.input_as_code(&context),
            Started::Expansions(text) if self.shared.budget.spend_bytes(text.len()) => {
                let word = Parser::new(&text, context.depth, Dialect::Bash, &mut self.shared).expanded_text();
                self.nodes(word.effects, &context);
            }
            Started::Expansions(_) => {}
        }
        if !launch.is_in_same_shell {
            self.moved_by = moved_by;
        }
    }

    fn input_as_code(&mut self, context: &Context) {
        let budget = &mut self.shared.budget;
        let code = match &context.input {
            Input::Unknown => None,
            Input::Text(text) => budget.spend_on_copy(std::slice::from_ref(text)).then(|| Word::clone(text)),
            Input::OutputOf(index) => output::printed_by(&self.commands[*index].words, budget),
        };
        let is_whole = code.as_ref().is_some_and(|code| code.text().is_some());
        if let Some(code) = &code {
            self.known_code(&(code.to_code() + "\n"), is_whole, &context.reading(Input::Unknown, false));
        }
        if context.shares_input || !is_whole {
            self.unknown_code(context);
        }
    }

    fn code(&mut self, text: &str, is_whole: bool, context: &Context) {
        let found_before = self.commands.len();
        self.known_code(text, is_whole, context);
        let is_unknown = |it: &Command| it.words == [Word::unknown_words()] && it.role == Role::Program;
        if !is_whole && !self.commands[found_before..].last().is_some_and(is_unknown) {
            self.unknown_code(context);
        }
    }

    fn known_code(&mut self, text: &str, is_whole: bool, context: &Context) {
        let moved_by = self.moved_by;
        // `sh` is bash on some systems and dash on others, so a deny rule sees both readings.
        if self.read_code(text, is_whole, Dialect::Bash, context) && context.is_in_posix_shell {
            let moved_by = std::mem::replace(&mut self.moved_by, moved_by);
            self.read_code(text, is_whole, Dialect::Posix, &Context { is_implied: true, ..context.clone() });
            self.moved_by = moved_by;
        }
    }

    /// Returns whether the dialect made a difference.
    fn read_code(&mut self, text: &str, is_whole: bool, dialect: Dialect, context: &Context) -> bool {
        if !self.shared.budget.spend_bytes(text.len()) {
            return false;
        }
        (self.shared.saw_bashism, self.shared.is_guessing) = (false, !is_whole);
        let tree = Parser::new(text, context.depth, dialect, &mut self.shared).script();
        let saw_bashism = self.shared.saw_bashism;
        self.shared.is_guessing = false;
        self.node(tree, context);
        saw_bashism
    }
}
