//! The verdict on one call. `docs/gate.md` gives the order, in which the first match wins.

mod built_in;
mod guesses;
mod paths;

use pinfold_policy::text::shown;
use pinfold_policy::{Config, Facts, Host};

use self::paths::{Touch, Touches};
use crate::risk::{self, Effect};
use crate::rule::{Invocation, Match, Subject, spellings};
use crate::scene::{Run, Scene, Trouble};
use crate::shell::{self, Command, Line, Problem, Role, Word};
use crate::{Call, Decision, Question, Rule, Rules, Tool, Verdict, excerpt};

const OPEN_ARITHMETIC: &str = "arithmetic on a variable (bash runs any code in its value)";

/// What is saved, and where the call would run.
pub struct Gate<'a> {
    pub rules: &'a Rules,
    pub config: &'a Config,
    pub facts: &'a Facts,
    /// The files as the call would see them.
    pub host: &'a dyn Host,
    pub run: Option<&'a Run>,
}

struct Case<'a> {
    call: &'a Call,
    rules: &'a Rules,
    scene: &'a Scene<'a>,
    line: &'a Line,
    /// One for each of the line's commands.
    invocations: Vec<Invocation<'a>>,
    touches: Touches,
}

/// A rule, and what in the call it matched.
struct Catch<'a> {
    rule: &'a Rule,
    what: String,
}

fn decision(verdict: Verdict, reason: impl AsRef<str>, rule: Option<&Rule>, is_binding: bool) -> Decision {
    let (reason, rule) = (shown(reason.as_ref()).to_string(), rule.map(|rule| rule.text().to_owned()));
    Decision { verdict, reason, rule, danger: None, is_binding }
}

fn find<'a>(
    rules: impl IntoIterator<Item = &'a Rule>,
    matches: impl Fn(&Subject) -> Result<bool, Trouble>,
) -> Result<Option<&'a Rule>, Trouble> {
    rules
        .into_iter()
        .find_map(|rule| matches(&rule.subject).map(|found| found.then_some(rule)).transpose())
        .transpose()
}

fn spelt(command: &Command) -> String {
    if command.words == [Word::unknown_words()] {
        return "the code that it reads or builds".to_owned();
    }
    let words: Vec<_> = command.words.iter().take(32).map(ToString::to_string).collect();
    match words.is_empty() {
        true => "a redirection or an assignment".to_owned(),
        false => format!("`{}`", excerpt(&words.join(" "))),
    }
}

impl Gate<'_> {
    pub fn decide(&self, question: &Question) -> Decision {
        let (call, rules) = (&question.call, self.rules);
        let scene = Scene::new(question, self.facts, self.host, self.run);
        let line = call.line.as_deref().map(shell::parse).unwrap_or_default();
        let home = self.facts.home.to_string_lossy();
        let invocations =
            line.commands.iter().map(|command| Invocation::new(&command.assignments, &command.words, &home));
        let for_rules = rules.deny.iter().chain(&rules.ask).any(Rule::is_about_paths);
        let judged = paths::touched(call, &line, &scene, for_rules).and_then(|touches| {
            let case =
                Case { call, rules, scene: &scene, line: &line, invocations: invocations.collect(), touches };
            let plan_ends = match self.config.plan_mode {
                true => Some("with `pinfold config set plan_mode false`, outside the agent"),
                false => question.plan_mode.then_some("first"),
            };
            case.judge(plan_ends, question.auto_approve || self.config.auto_approve)
        });
        let mut decision = judged.unwrap_or_else(|trouble| {
            Decision::failure(format_args!("the call cannot be judged: {trouble}"))
        });
        decision.danger =
            decision.danger.or_else(|| risk::danger(&line.commands).map(|(label, _)| label.into()));
        decision
    }
}

impl<'a> Case<'a> {
    /// `plan_ends` says how the user approves the plan, if plan mode is on.
    fn judge(&self, plan_ends: Option<&str>, is_auto_approved: bool) -> Result<Decision, Trouble> {
        if let Some(Catch { rule, what }) = self.caught(&self.rules.deny)? {
            let reason = format!("the user's deny rule {} forbids {what}", excerpt(rule.text()));
            return Ok(decision(Verdict::Deny, reason, Some(rule), true));
        }
        if let Some((reason, danger)) = self.built_in_deny()? {
            return Ok(Decision {
                danger: danger.map(Into::into),
                ..decision(Verdict::Deny, reason, None, true)
            });
        }
        if let Some(how) = plan_ends
            && let Some(what) = self.first_change()
        {
            let reason = format!(
                "plan mode is on, and {what} is not plainly read-only; the user approves the plan {how}"
            );
            return Ok(decision(Verdict::Deny, reason, None, true));
        }
        if let Some(Catch { rule, what }) = self.caught(&self.rules.ask)? {
            let reason = format!("the user's ask rule {} wants their yes for {what}", excerpt(rule.text()));
            return Ok(decision(Verdict::Confirm, reason, Some(rule), true));
        }
        if let Some(doubt) = self.doubt()? {
            return Ok(doubt);
        }
        if is_auto_approved {
            return Ok(decision(Verdict::Safe, "auto-approve is on, and no rule objects", None, false));
        }
        if let Some((label, command)) = risk::danger(&self.line.commands) {
            return Ok(decision(
                Verdict::Confirm,
                format!("{} is destructive: {label}", spelt(command)),
                None,
                false,
            ));
        }
        Ok(match self.approval()? {
            Ok(Some(rule)) => decision(
                Verdict::Safe,
                format!("the allow rule {} covers it", excerpt(rule.text())),
                Some(rule),
                false,
            ),
            Ok(None) => decision(Verdict::Safe, "it is plainly read-only", None, false),
            Err(why) => decision(Verdict::Confirm, why, None, false),
        })
    }

    fn named(&self, rules: &'a [Rule], generously: bool) -> Option<&'a Rule> {
        let agent = self.scene.question.agent;
        let changes_files = generously && !self.call.writes.is_empty();
        rules.iter().find(|rule| {
            matches!(&rule.subject, Subject::Tool(name)
                if name.matches(&self.call.name, agent, generously) || changes_files && name.tool == Some(Tool::Write))
        })
    }

    fn by_command(
        &self,
        rules: &'a [Rule],
        wanted: Match,
        counts: &dyn Fn(&Rule) -> bool,
    ) -> Option<Catch<'a>> {
        self.line.commands.iter().zip(&self.invocations).find_map(|(command, invocation)| {
            let catches = |rule: &&Rule| {
                counts(rule) && rule.command().is_some_and(|pattern| pattern.catches(invocation) == wanted)
            };
            Some(Catch { rule: spellings(rules).find(catches)?, what: spelt(command) })
        })
    }

    /// The first of these deny or ask rules that matches anything in the call.
    fn caught(&self, rules: &'a [Rule]) -> Result<Option<Catch<'a>>, Trouble> {
        let by_name = self
            .named(rules, true)
            .map(|rule| Catch { rule, what: format!("the tool {}", excerpt(&self.call.name)) });
        let by_host = || {
            self.call.hosts.iter().find_map(|host| {
                Some(Catch {
                    rule: rules.iter().find(|rule| rule.covers_host(host))?,
                    what: format!("fetching from {}", excerpt(host)),
                })
            })
        };
        if let Some(catch) = self.by_command(rules, Match::Certain, &|_| true).or(by_name).or_else(by_host) {
            return Ok(Some(catch));
        }
        self.by_path(rules, &self.touches.certain)
    }

    fn by_path(&self, rules: &'a [Rule], touches: &[Touch]) -> Result<Option<Catch<'a>>, Trouble> {
        for touch in touches.iter().filter(|touch| touch.effect != Effect::Unknown) {
            let is_read = touch.effect == Effect::Read;
            let catches = |subject: &Subject| match (subject, is_read) {
                (Subject::Read(pattern), true) => pattern.catches(&touch.place, self.scene),
                (Subject::Edit(pattern), false) => Ok(pattern.catches(&touch.place, self.scene)?
                    || touch.effect == Effect::RemoveTree && pattern.lies_in(&touch.place, self.scene)?),
                _ => Ok(false),
            };
            if let Some(rule) = find(spellings(rules), catches)? {
                let what = format!("{} {}", if is_read { "reading" } else { "changing" }, touch.place.spelt);
                return Ok(Some(Catch { rule, what }));
            }
        }
        Ok(None)
    }

    /// The verdict on a line that may hide something from the rules.
    fn doubt(&self) -> Result<Option<Decision>, Trouble> {
        let Rules { ask, deny, .. } = self.rules;
        let checks_execs = self.scene.run.is_some_and(|run| run.checks_execs);
        let needs_the_hook = |rule: &Rule| !checks_execs || !rule.applies_at_exec();
        if let Some(problem) = &self.line.problem {
            let reads_the_line = |rule: &Rule| rule.command().is_some() || rule.is_about_paths();
            // A shell runs what comes before a syntax error, and all of a line that is only too large.
            let is_binding = !deny.is_empty() && !checks_execs
                || deny.iter().any(|rule| reads_the_line(rule) && needs_the_hook(rule))
                || ask.iter().any(reads_the_line)
                || !matches!(problem, Problem::Syntax(_));
            let reason = format!(
                "the line cannot be parsed, so the rules cannot be applied: {problem}; write it more plainly"
            );
            return Ok(Some(decision(Verdict::Confirm, reason, None, is_binding)));
        }
        for (list, rules) in [("deny", deny), ("ask", ask)] {
            if let Some(Catch { rule, what }) = self.by_path(rules, &self.touches.guessed)? {
                let reason = format!(
                    "a path is not fully known until run time, and {what} would match the {list} rule {}; spell it out",
                    excerpt(rule.text())
                );
                return Ok(Some(decision(Verdict::Confirm, reason, Some(rule), true)));
            }
        }
        let possible =
            |rules, counts: &dyn Fn(&Rule) -> bool| self.by_command(rules, Match::Possible, counts);
        // A rule that binds goes before one that the check at each exec will see to.
        let found = (possible(ask, &|_| true).map(|catch| (catch, "ask", true)))
            .or_else(|| possible(deny, &needs_the_hook).map(|catch| (catch, "deny", true)))
            .or_else(|| possible(deny, &|rule| !needs_the_hook(rule)).map(|catch| (catch, "deny", false)));
        let Some((Catch { rule, what }, list, is_binding)) = found else { return Ok(None) };
        let reason = format!(
            "{what} is not fully known until run time, and could match the {list} rule {}; spell it out",
            excerpt(rule.text())
        );
        Ok(Some(decision(Verdict::Confirm, reason, Some(rule), is_binding)))
    }

    /// The first thing in the call that is not plainly read-only.
    fn first_change(&self) -> Option<String> {
        let change = |command: &Command| {
            let redirect = command.redirects.iter().find(|redirect| !risk::is_harmless_redirect(redirect));
            let set = command.assignments.iter().find(|assignment| !risk::is_harmless_assignment(assignment));
            let runs = command.role != Role::Wrapper && !risk::is_read_only(&command.words);
            (runs.then(|| spelt(command)))
                .or_else(|| Some(format!("the redirection with {}", excerpt(&redirect?.target.to_string()))))
                .or_else(|| {
                    Some(format!("setting {}", excerpt(set?.name.as_deref().unwrap_or("a variable"))))
                })
        };
        match &self.call.line {
            Some(_) if self.line.problem.is_some() => Some("a line that cannot be parsed".into()),
            Some(_) if self.line.computes_with_unknowns => Some(OPEN_ARITHMETIC.into()),
            Some(_) if self.call.writes.is_empty() => self.line.commands.iter().find_map(change),
            None if self.call.tool().is_some_and(Tool::is_read_only) => None,
            _ => Some(format!("the tool {}", excerpt(&self.call.name))),
        }
    }

    /// The first allow rule that the call needs, if all of it is allowed or read-only. Otherwise, why not.
    fn approval(&self) -> Result<Result<Option<&'a Rule>, String>, Trouble> {
        let allow = &self.rules.allow;
        let by_name = self.named(allow, false);
        if self.line.computes_with_unknowns && by_name.is_none() {
            return Ok(Err(format!("no rule allows {OPEN_ARITHMETIC}")));
        }
        let mut needed = Vec::from_iter(by_name.filter(|_| self.line.computes_with_unknowns));
        for (command, invocation) in self.line.commands.iter().zip(&self.invocations) {
            match self.approve_command(command, invocation, by_name) {
                Ok(rule) => needed.extend(rule),
                Err(why) => return Ok(Err(why)),
            }
        }
        if self.call.line.is_none() && self.first_change().is_some() && by_name.is_some() {
            return Ok(Ok(by_name));
        }
        for touch in
            self.touches.certain.iter().filter(|touch| touch.is_by_tool && touch.effect == Effect::Write)
        {
            let allows = |subject: &Subject| match subject {
                Subject::Edit(pattern) => pattern.allows(&touch.place, self.scene),
                _ => Ok(false),
            };
            match find(allow, allows)? {
                Some(rule) => needed.push(rule),
                None => return Ok(Err(format!("no rule allows changing {}", touch.place.spelt))),
            }
        }
        for host in &self.call.hosts {
            match allow.iter().find(|rule| rule.covers_host(host)) {
                Some(rule) => needed.push(rule),
                None => return Ok(Err(format!("no rule allows fetching from {}", excerpt(host)))),
            }
        }
        Ok(match self.first_change() {
            Some(what) if needed.is_empty() => Err(format!("no rule allows {what}")),
            _ => Ok(needed.first().copied()),
        })
    }

    fn approve_command(
        &self,
        command: &Command,
        invocation: &Invocation<'_>,
        by_name: Option<&'a Rule>,
    ) -> Result<Option<&'a Rule>, String> {
        if let Some(redirect) =
            command.redirects.iter().find(|redirect| !risk::is_harmless_redirect(redirect))
        {
            let way = if redirect.writes { "to" } else { "from" };
            return Err(format!("the line redirects {way} {}", excerpt(&redirect.target.to_string())));
        }
        let is_plain = command.role != Role::Program || risk::is_read_only(&command.words);
        let mut steering =
            command.assignments.iter().filter(|assignment| !risk::is_harmless_assignment(assignment));
        if is_plain && steering.clone().next().is_none() {
            return Ok(None);
        }
        if risk::may_be_dangerous(command) {
            return Err(format!(
                "{} is not fully known until run time, and could be destructive",
                spelt(command)
            ));
        }
        let allows = |rule: &&Rule| {
            rule.command().is_some_and(|pattern| {
                pattern.allows(invocation) && steering.clone().all(|set| pattern.names(set))
            })
        };
        match (self.rules.allow.iter().find(allows).or(by_name), steering.next()) {
            (Some(rule), _) => Ok(Some(rule)),
            (None, Some(set)) => Err(format!(
                "the line sets {}, which can change what a program does",
                excerpt(set.name.as_deref().unwrap_or("a variable"))
            )),
            (None, None) => Err(format!("no rule allows {}", spelt(command))),
        }
    }
}
