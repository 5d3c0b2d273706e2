//! The command line. This one definition feeds the parser, the help, the completions and the man pages.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueHint};
use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};
use pinfold_gate::Agent;
use pinfold_store::log::Event;

use crate::commands::task;
use crate::run_flags::{ProjectFlag, RunFlags};

/// Runs a coding agent, or any command, so that it can work on your project and on nothing else
#[derive(Parser)]
#[command(name = "pinfold", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    pub fn parse_words(mut words: Vec<OsString>) -> Result<Command, clap::Error> {
        // An agent waits for a check at each call, and building the parser would be a fifth of that.
        if let [_, name, rest @ ..] = words.as_slice()
            && let Some(check) = (name == "check").then(|| Check::plain(rest)).flatten()
        {
            return Ok(Command::Check(check));
        }
        if let [_, name, agent] = words.as_slice()
            && let Some(agent) = agent.to_str().filter(|_| name == "hook").and_then(Agent::named)
        {
            return Ok(Command::Hook(Hook { agent: Some(agent), action: None }));
        }
        // A run with no flags has nothing to parse, and building the parser would be a twentieth of its launch.
        let command_starts = match words.as_slice() {
            [_, run, dashes, _, ..] if run == "run" && dashes == "--" => 3,
            [_, run, program, ..] if run == "run" && !program.as_encoded_bytes().starts_with(b"-") => 2,
            _ => return Self::try_parse_from(words).map(|cli| cli.command),
        };
        Ok(Command::Run(Box::new(Run { command: words.split_off(command_starts), ..Run::default() })))
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run a command confined to the project
    Run(Box<Run>),
    /// Say what a run can do with a path, a host or a variable, why, and which flag would change that
    Why(Box<Why>),
    /// Save run flags for this project
    Allow(Box<RunFlags>),
    /// List past runs, gate verdicts, refusals and uses of lent logins
    Log(Log),
    /// List what runs left in the private home or had set aside, and make some of it real
    Review(Review),
    /// Try each backend and guarantee on this host, and say how to mend what falls short
    Doctor(Doctor),
    /// List what in a project would make git, an agent or an editor run a program; exit 0 if nothing would
    Audit(Audit),
    /// Delete the project's private caches and private home
    Clean(Clean),
    /// Judge a command line or a tool call by the saved rules; exit 0 safe, 1 confirm, 2 deny
    Check(Check),
    /// List or change the saved rules
    #[command(subcommand)]
    Rules(Rules),
    /// Judge the tool call that an agent sends on standard input, or install the hook that sends it
    Hook(Hook),
    /// Read or change config.toml
    #[command(subcommand)]
    Config(Config),
    /// Give a command a branch and a worktree of its own, and take its commits to a pull request
    #[command(subcommand)]
    Task(task::Action),
    /// Print a completion script for a shell
    Completions(Completions),
}

#[derive(Args, Debug, Default, PartialEq)]
pub struct Run {
    #[command(flatten)]
    pub flags: RunFlags,
    /// Try the set-up without the command, and print the plan
    #[arg(long)]
    pub dry_run: bool,
    /// Print the plan as JSON
    #[arg(long, requires = "dry_run")]
    pub json: bool,
    /// The command and its arguments, which pinfold passes on unchanged
    #[arg(value_name = "CMD", trailing_var_arg = true, required_unless_present = "dry_run", value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true)))]
pub struct Why {
    /// A file, a folder, a socket or a device
    #[arg(group = "subject")]
    pub path: Option<PathBuf>,
    /// Ask about a host instead [default port: 443]
    #[arg(long, group = "subject", value_name = "HOST[:PORT]", value_hint = ValueHint::Hostname)]
    pub host: Option<String>,
    /// Ask about a variable instead
    #[arg(long, group = "subject", value_name = "NAME")]
    pub variable: Option<OsString>,
    /// Print the answer as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten, next_help_heading = "Run flags")]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct Log {
    /// Only this project's entries [default: every project's]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub project: Option<PathBuf>,
    /// Only from then on: a span back from now, such as 2h or 7d, or a date with or without a time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub since: Option<Timestamp>,
    /// Only before then
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub until: Option<Timestamp>,
    /// Only entries of this kind
    #[arg(long, value_name = "KIND", value_parser = Event::KINDS, value_delimiter = ',')]
    pub kind: Vec<String>,
    /// Print the entries as JSON
    #[arg(long)]
    pub json: bool,
}

/// A time, or a span that counts back from now.
fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || Zoned::now().checked_sub(text.parse::<jiff::Span>()?.abs());
    let local = || text.parse::<jiff::civil::DateTime>()?.to_zoned(TimeZone::system());
    let time = text.parse().or_else(|_| ago().or_else(|_| local()).map(|time| time.timestamp()));
    time.map_err(
        |_| "expected a span such as 30m, 2h or 7d, or a time such as 2026-12-31 or '2026-12-31 14:30'",
    )
}

#[derive(Args)]
pub struct Review {
    /// Print the list as JSON
    #[arg(long)]
    pub json: bool,
    /// Make this file, folder or setting real; only a setting's keys are overwritten
    #[arg(long, value_name = "PATH")]
    pub keep: Vec<PathBuf>,
    /// Take the links and settings now in this folder or file, which runs could write, for your own
    #[arg(long, value_name = "PATH")]
    pub trust: Vec<PathBuf>,
    #[command(flatten)]
    pub project: ProjectFlag,
}

#[derive(Args)]
pub struct Doctor {
    /// Print the findings as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Audit {
    /// Print the list as JSON
    #[arg(long)]
    pub json: bool,
    /// A folder of the checkout, or any other folder [default: the working directory]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub folder: Option<PathBuf>,
}

#[derive(Args)]
pub struct Clean {
    /// Clean every project, not only this one
    #[arg(long, conflicts_with = "project")]
    pub all: bool,
    /// Also delete files that runs left in the private home, and an agent's changed settings, without asking
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub project: ProjectFlag,
}

#[derive(Args, Debug, Default, PartialEq)]
pub struct Check {
    /// Auto-approve: take as safe whatever no deny or ask rule stops
    #[arg(long, overrides_with = "yes")]
    pub yes: bool,
    /// Plan mode: deny whatever is not plainly read-only
    #[arg(long, overrides_with = "plan")]
    pub plan: bool,
    /// Print the verdict as JSON
    #[arg(long, overrides_with = "json")]
    pub json: bool,
    /// Judge a call of this tool, under any agent's name for it
    #[arg(long, value_name = "NAME", conflicts_with = "line")]
    pub tool: Option<String>,
    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON", requires = "tool", conflicts_with = "line")]
    pub args: Option<String>,
    /// The shell line, as one argument after `--`
    #[arg(value_name = "LINE", last = true, required_unless_present = "tool")]
    pub line: Vec<OsString>,
}

impl Check {
    /// `None` for what is wrong or spelt in an unusual way.
    fn plain(words: &[OsString]) -> Option<Self> {
        let (mut check, mut words) = (Self::default(), words.iter());
        let value = |word: &OsString| word.to_str().filter(|word| !word.starts_with('-')).map(String::from);
        while let Some(word) = words.next() {
            match word.to_str()? {
                "--yes" => check.yes = true,
                "--plan" => check.plan = true,
                "--json" => check.json = true,
                "--tool" if check.tool.is_none() => check.tool = Some(value(words.next()?)?),
                "--args" if check.args.is_none() => check.args = Some(value(words.next()?)?),
                "--" => check.line.extend(words.by_ref().cloned()),
                _ => return None,
            }
        }
        let is_whole =
            matches!((&check.tool, &check.args, &*check.line), (Some(_), _, []) | (None, None, [_]));
        is_whole.then_some(check)
    }
}

#[derive(Subcommand)]
pub enum Rules {
    /// Let matching calls run without a question
    Allow {
        /// Such as 'Bash(cargo test)' or 'Edit(~/notes/**)'
        #[arg(value_name = "RULE", required = true)]
        rules: Vec<String>,
    },
    /// Have matching calls wait for a person's yes, even with auto-approve on
    Ask {
        /// Such as 'Bash(git commit)' or WebFetch
        #[arg(value_name = "RULE", required = true)]
        rules: Vec<String>,
    },
    /// Never let matching calls run
    Deny {
        /// Such as 'Bash(git push)' or 'Read(.env)'
        #[arg(value_name = "RULE", required = true)]
        rules: Vec<String>,
    },
    /// Take rules out of every list
    Remove {
        /// As `pinfold rules list` shows it
        #[arg(value_name = "RULE", required = true)]
        rules: Vec<String>,
    },
    /// Print the rules, and warn of those that may not mean what they seem to
    List {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Add the rules in a file of apodex or Claude Code
    Import {
        /// Such as ~/.claude/settings.json
        #[arg(value_hint = ValueHint::FilePath)]
        file: PathBuf,
    },
    /// Go back to the last good save, show the difference, and keep the damaged file
    Repair,
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Hook {
    /// The agent whose protocol to speak
    #[arg(required = true, value_parser = agent())]
    pub agent: Option<Agent>,
    #[command(subcommand)]
    pub action: Option<HookAction>,
}

#[derive(Subcommand)]
pub enum HookAction {
    /// Have the agent ask pinfold before each tool call; its other settings are kept
    Install {
        #[arg(value_parser = agent())]
        agent: Agent,
    },
    /// Take pinfold's hook out of the agent's settings
    Uninstall {
        #[arg(value_parser = agent())]
        agent: Agent,
    },
}

fn agent() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Agent::ALL.map(Agent::name))
        .try_map(|name| Agent::named(&name).ok_or("no such agent"))
}

#[derive(Subcommand)]
pub enum Config {
    /// Print a key's value; exit 1 if it is not set, and 2 if that cannot be told
    Get {
        /// A dotted key, such as run.read_only or 'project."~/app".read'
        key: String,
    },
    /// Set a key, and keep the rest of the file as it is
    Set {
        /// A dotted key, such as run.read_only or 'project."~/app".read'
        key: String,
        /// A TOML value, such as true or '["a", "b"]', or plain text
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Print the file's path
    Path,
}

#[derive(Args)]
pub struct Completions {
    pub shell: clap_complete::Shell,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_reads_a_run_as_the_parser_does() {
        let run = |command| match command {
            Ok(Command::Run(run)) => Some(run),
            _ => None,
        };
        let choices = ["--", "-r", "--strict", "ls", "help", "", "-"];
        for number in 0..choices.len().pow(4) {
            let tail = (0..4).map(|place| choices[number / choices.len().pow(place) % choices.len()]);
            let words: Vec<_> =
                ["pinfold", "run"].into_iter().chain(tail.take(1 + number % 4)).map(OsString::from).collect();
            let parsed = Cli::try_parse_from(&words).map(|cli| cli.command);
            assert_eq!(run(Cli::parse_words(words.clone())), run(parsed), "{words:?}");
        }
    }

    #[test]
    fn the_gate_finds_the_command_of_a_run_after_any_flag() {
        let run = Run::augment_args(clap::Command::new("run"));
        for flag in run.get_arguments().filter(|flag| !flag.is_positional() && flag.get_id() != "dry_run") {
            let value = if flag.get_action().takes_values() { "value" } else { "" };
            let short = flag.get_short().map(|letter| format!("-{letter}"));
            for name in flag.get_long().map(|name| format!("--{name}")).into_iter().chain(short) {
                let starts = ["run", "task start a --base b", "task resume \"$a\""];
                for (start, end) in starts.into_iter().flat_map(|start| [(start, ""), (start, "--")]) {
                    let line =
                        pinfold_gate::shell::parse(&format!("pinfold {start} {name} {value} {end} inner"));
                    assert_eq!(
                        line.commands.last().unwrap().words[0].text(),
                        Some("inner"),
                        "{start} {name}"
                    );
                }
            }
        }
    }

    #[test]
    fn the_short_cut_reads_a_check_as_the_parser_does() {
        let choices = ["--", "--yes", "--plan", "--json", "--tool", "--args", "ls", ""];
        let (mut tails, mut calls_with_arguments) = (vec![Vec::new()], 0);
        while let Some(tail) = tails.pop() {
            if let Some(check) = Check::plain(&tail) {
                let parsed = Cli::try_parse_from([&["pinfold".into(), "check".into()], &*tail].concat());
                assert!(matches!(parsed, Ok(Cli { command: Command::Check(it) }) if it == check), "{tail:?}");
                calls_with_arguments += usize::from(check.args.is_some());
            }
            if tail.len() < 6 {
                tails.extend(choices.map(|word| [&*tail, &[word.into()]].concat()));
            }
        }
        assert!(calls_with_arguments > 0);
    }
}
