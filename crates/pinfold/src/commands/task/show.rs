//! `pinfold task show`

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use pinfold_gate::Verdict;
use pinfold_policy::text::{Word, quoted, shown};
use pinfold_policy::{Flagged, Mask, VariableRule};
use pinfold_sandbox::Machine;
use pinfold_store::log::{Entry, Event};
use pinfold_store::{Stage, Task};
use serde_json::{Value, json};

use super::arguments::Show;
use super::error::Fault;
use super::outside::Outside;
use super::unsaved::Unsaved;
use super::work::{Commit, FileChange, Work};
use super::{confinement, list};
use crate::commands::audit;
use crate::commands::log::{json_time, local_time};
use crate::error::Error;
use crate::output::{self, say};
use crate::run_flags::RunFlags;

/// Of each part. `--json` has them all.
const MOST_LINES: usize = 50;

/// A part is `None` if it could not be told, and that has been said.
struct Parts {
    /// Masked as in the log, as is `command`.
    flags: Vec<String>,
    command: Vec<String>,
    commits: Option<Vec<Commit>>,
    changes: Option<Vec<FileChange>>,
    unsaved: Option<Unsaved>,
    /// Each with its topic.
    refused: Option<Vec<(String, String)>>,
    audit: Option<Vec<Flagged>>,
}

pub fn run(machine: &Machine, arguments: &Show) -> Result<i32, Error> {
    let file = super::find(machine, &arguments.name, &arguments.project)?;
    let (task, is_claimed) = &file.look()?.ok_or(Fault::NoSuchTask(file.name))?;
    super::require_repository(task)?;
    let (parts, failures) = gather(task, machine)?;
    match arguments.json {
        true => output::print_json(&as_json(task, *is_claimed, &parts))?,
        false => output::print(heading(task, *is_claimed, &parts) + &sections(task, &parts))?,
    }
    failures.iter().for_each(say);
    Ok(i32::from(!failures.is_empty()))
}

fn gather(task: &Task, machine: &Machine) -> Result<(Parts, Vec<Error>), Error> {
    fn told<T>(failures: &mut Vec<Error>, part: Result<T, impl Into<Error>>) -> Option<T> {
        part.map_err(|error| failures.push(error.into())).ok()
    }
    let mut mask = Mask::new(&machine.facts.variables);
    mask.add(
        &confinement::flags_of(task, &RunFlags::default())?
            .env
            .iter()
            .filter_map(VariableRule::assignment)
            .collect(),
    );
    let (outside, failures) = (&Outside::new(machine, &task.common_dir, &task.main)?, &mut Vec::new());
    let work = told(failures, Work::of(task, outside, machine));
    let parts = Parts {
        flags: mask.flags(&Word::restored(&task.flags)),
        command: mask.words(&Word::restored(&task.command)),
        commits: work.as_ref().and_then(|work| told(failures, work.commits())),
        changes: work.as_ref().and_then(|work| told(failures, work.changes())),
        unsaved: told(failures, Unsaved::of(task, outside, machine)),
        refused: told(failures, machine.store.read_log()).map(|logged| refusals(task, logged.entries)),
        audit: work.as_ref().and_then(|work| told(failures, work.flagged())),
    };
    Ok((parts, std::mem::take(failures)))
}

fn refusals(task: &Task, entries: Vec<Entry>) -> Vec<(String, String)> {
    let is_tasks =
        |entry: &Entry| entry.run.is_some() && entry.folder == task.path && entry.time >= task.started;
    let refusal = |entry: Entry| match entry.event {
        Event::Refusal { topic, reason, .. } => Some((topic, reason)),
        Event::Verdict { verdict: Verdict::Deny, tool, call, reason, .. } => {
            Some(("tool".into(), format!("{tool} {call}: {reason}")))
        }
        _ => None,
    };
    let mut seen = BTreeSet::new();
    entries.into_iter().filter(is_tasks).filter_map(refusal).filter(|one| seen.insert(one.clone())).collect()
}

fn exit_status(task: &Task) -> Option<i32> {
    match task.stage {
        Stage::Exited(status) | Stage::Killed(Some(status)) => Some(status),
        _ => None,
    }
}

fn as_json(task: &Task, is_claimed: bool, parts: &Parts) -> Value {
    fn each<T>(items: Option<&Vec<T>>, describe: impl Fn(&T) -> Value) -> Value {
        items.map_or(Value::Null, |items| items.iter().map(describe).collect())
    }
    let unsaved = parts.unsaved.as_ref();
    let more = [
        ("base_commit", json!(task.base.commit)),
        ("flags", json!(parts.flags)),
        ("command", json!(parts.command)),
        ("started", json!(json_time(task.started))),
        ("ended", json!(task.ended.map(json_time))),
        ("exit_status", json!(exit_status(task))),
        ("pull_request", json!(task.pull_request)),
        ("commits", each(parts.commits.as_ref(), |it| json!({ "id": it.id, "subject": it.subject }))),
        ("commits_on_no_branch", json!(unsaved.map(|it| it.commits))),
        ("stopped", json!(unsaved.and_then(|it| it.stopped))),
        ("unpushed_submodules", each(unsaved.map(|it| &it.submodules), |name| json!(name.to_string_lossy()))),
        (
            "changes",
            each(parts.changes.as_ref(), |FileChange { path, lines }| {
                let (added, removed) = lines.unzip();
                json!({ "path": path.to_string_lossy(), "added": added, "removed": removed })
            }),
        ),
        (
            "uncommitted",
            each(
                unsaved.map(|it| &it.files),
                |it| json!({ "git_status": it.status, "path": it.path.to_string_lossy() }),
            ),
        ),
        (
            "refused",
            each(parts.refused.as_ref(), |(topic, reason)| json!({ "topic": topic, "reason": reason })),
        ),
        ("audit", each(parts.audit.as_ref(), audit::as_json)),
    ];
    let mut fields = list::as_json(task, is_claimed);
    more.into_iter().for_each(|(name, value)| fields[name] = value);
    fields
}

fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

fn heading(task: &Task, is_claimed: bool, parts: &Parts) -> String {
    let time = |milliseconds| local_time(milliseconds, &TimeZone::system());
    let line =
        |words: &[String]| words.iter().map(|word| quoted(word).to_string()).collect::<Vec<_>>().join(" ");
    let exit =
        exit_status(task).filter(|status| *status != 0).map(|status| format!(", with exit status {status}"));
    let fields = [
        ("branch", task.branch.as_str().into()),
        ("status", list::status(task, is_claimed).to_owned() + &exit.unwrap_or_default()),
        ("base", format!("{} at {}", task.base.name, short(&task.base.commit))),
        ("path", task.path.to_string()),
        ("flags", line(&parts.flags)),
        ("command", line(&parts.command)),
        ("started", time(task.started)),
        ("ended", task.ended.map(time).unwrap_or_default()),
        ("request", task.pull_request.clone().unwrap_or_default()),
    ];
    let given = fields.iter().filter(|(_, value): &&(_, String)| !value.is_empty());
    given.map(|(name, value)| format!("{name:8} {}\n", shown(value))).collect()
}

fn section<T>(title: &str, items: Option<&Vec<T>>, describe: impl Fn(&T) -> String) -> String {
    match items.map(Vec::as_slice) {
        None => format!("\n{title}: unknown\n"),
        Some([]) => format!("\n{title}: none\n"),
        Some(items) => {
            let more = (items.len() > MOST_LINES)
                .then(|| format!("and {} more; see --json", items.len() - MOST_LINES));
            let lines = items.iter().take(MOST_LINES).map(describe).chain(more);
            lines.fold(format!("\n{title}:\n"), |text, line| format!("{text}  {}\n", shown(&line)))
        }
    }
}

fn sections(task: &Task, parts: &Parts) -> String {
    let unsaved = parts.unsaved.as_ref();
    let besides = unsaved.filter(|it| it.commits > 0 || it.stopped.is_some() || !it.submodules.is_empty());
    let besides = besides.map(|it| format!("\nThe worktree has {}.\n", it.summary().join(" and ")));
    let changes = parts.changes.as_deref().unwrap_or_default();
    let (added, removed) =
        changes.iter().filter_map(|it| it.lines).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let total = format!("  {} changed, +{added} -{removed}\n", super::counted(changes.len(), "file"));
    [
        section("Commits", parts.commits.as_ref(), |it| format!("{} {}", short(&it.id), it.subject)),
        section("Changes", parts.changes.as_ref(), |FileChange { path, lines }| {
            let lines = lines.map_or("binary".into(), |(added, removed)| format!("+{added} -{removed}"));
            format!("{lines:12} {}", shown(path))
        }),
        if changes.is_empty() { String::new() } else { total },
        section("Uncommitted", unsaved.map(|it| &it.files), |it| {
            format!("{} {}", it.status, shown(&it.path))
        }),
        besides.unwrap_or_default(),
        section("Refused", parts.refused.as_ref(), |(_, reason)| reason.clone()),
        section("Flagged by the audit", parts.audit.as_ref(), |it| {
            format!("{}: {}", shown(it.path.below(&task.path).unwrap_or(&it.path)), it.reason)
        }),
    ]
    .concat()
}
