//! `pinfold log`

use jiff::Timestamp;
use jiff::tz::TimeZone;
use pinfold_policy::text::{quoted, shown};
use pinfold_policy::{Project, Resolver, find_project};
use pinfold_sandbox::Machine;
use pinfold_store::log::{Entry, Event, RunEvent};
use serde_json::{Value, json};

use crate::cli::Log;
use crate::error::Error;
use crate::output::{self, say};

pub fn run(arguments: &Log) -> Result<i32, Error> {
    let (store, _) = super::begin_with_store()?;
    let project = arguments.project.as_deref().map(|folder| -> Result<_, Error> {
        let machine = Machine::observe()?;
        Ok(find_project(Some(folder), &machine.facts, &Resolver::new(&machine.files))?)
    });
    let (project, logged) = (project.transpose()?, store.read_log()?);
    let is_wanted = |entry: &&Entry| {
        arguments.since.is_none_or(|since| entry.time >= since.as_millisecond())
            && arguments.until.is_none_or(|until| entry.time < until.as_millisecond())
            && (arguments.kind.is_empty() || arguments.kind.iter().any(|kind| kind == entry.event.kind()))
            && project.as_ref().is_none_or(|project| belongs(entry, project))
    };
    let entries: Vec<_> = logged.entries.iter().filter(is_wanted).collect();
    if arguments.json {
        output::print_json(&entries.iter().map(|entry| as_json(entry)).collect())?;
    } else if entries.is_empty() {
        say("the log has no such entry");
    } else {
        output::print(table(&entries, project.is_none()))?;
    }
    if logged.damaged > 0 {
        say(format_args!("lines of the log that are torn or damaged, and left out: {}", logged.damaged));
    }
    if logged.newer > 0 {
        say(format_args!("entries that only a newer pinfold reads, and left out: {}", logged.newer));
    }
    Ok(0)
}

fn belongs(entry: &Entry, project: &Project) -> bool {
    match &entry.project {
        Some(identity) => identity == project.identity(),
        None => entry.folder.within(&project.root) || entry.folder.within(project.identity()),
    }
}

fn time_of(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

pub fn json_time(milliseconds: i64) -> String {
    format!("{:.3}", time_of(milliseconds))
}

pub fn local_time(milliseconds: i64, zone: &TimeZone) -> String {
    time_of(milliseconds).to_zoned(zone.clone()).strftime("%F %T").to_string()
}

/// Each field is spelt here, so that the stored format can change apart from what scripts read.
fn as_json(entry: &Entry) -> Value {
    let mut fields = match &entry.event {
        Event::Run(run) => json!({
            "flags": run.flags,
            "command": run.command,
            "profile": run.profile,
            "backend": run.backend,
            "exit_status": run.status,
            "milliseconds": run.milliseconds,
            "error": run.error,
            "unlogged": run.unlogged,
        }),
        Event::Verdict { verdict, agent, tool, call, reason, rule } => json!({
            "verdict": verdict,
            "agent": agent,
            "tool": tool,
            "call": call,
            "reason": reason,
            "rule": rule,
        }),
        Event::Refusal { topic, subject, reason } => {
            json!({ "topic": topic, "subject": subject, "reason": reason })
        }
        Event::Login { host, method, path } => json!({ "host": host, "method": method, "path": path }),
    };
    fields["kind"] = entry.event.kind().into();
    fields["time"] = json_time(entry.time).into();
    fields["run"] = json!(entry.run);
    fields["repository"] = json!(entry.project.as_ref().map(|project| project.to_string_lossy()));
    fields["folder"] = json!(entry.folder.to_string_lossy());
    fields
}

/// What came of it, and what it was.
fn describe(event: &Event) -> (String, String) {
    match event {
        Event::Run(RunEvent { flags, command, status, error, unlogged, .. }) => {
            let words: Vec<_> = flags.iter().chain(command).map(|word| quoted(word).to_string()).collect();
            let error = error.iter().map(|error| format!(": {error}"));
            let unlogged = (*unlogged > 0).then(|| format!(" ({unlogged} of its entries are not logged)"));
            let result = status.map_or("no exit".into(), |status| format!("exit {status}"));
            (result, words.join(" ") + &String::from_iter(error.chain(unlogged)))
        }
        Event::Verdict { verdict, tool, call, reason, .. } => {
            (verdict.to_string(), format!("{tool} {call}: {reason}"))
        }
        Event::Refusal { topic, reason, .. } => (topic.clone(), reason.clone()),
        Event::Login { host, method, path } => ("lent".into(), format!("{method} {host}{path}")),
    }
}

fn table(entries: &[&Entry], names_projects: bool) -> String {
    let zone = TimeZone::system();
    let row = |entry: &&Entry| {
        let time = local_time(entry.time, &zone);
        let (result, what) = describe(&entry.event);
        let place = entry.project.as_ref().unwrap_or(&entry.folder).to_string();
        [time, entry.event.kind().into(), result, place, what].map(|cell| shown(&cell).to_string())
    };
    let heading = ["TIME", "KIND", "RESULT", "PROJECT", "WHAT"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(entries.iter().map(row)).collect();
    let width = rows.iter().map(|row| row[3].chars().count()).max().unwrap_or(0).min(40);
    let line = |[time, kind, result, place, what]: &[String; 5]| {
        let place = if names_projects { format!("{place:width$}  ") } else { String::new() };
        format!("{time:19}  {kind:10}  {result:8}  {place}{what}\n")
    };
    rows.iter().map(line).collect()
}
