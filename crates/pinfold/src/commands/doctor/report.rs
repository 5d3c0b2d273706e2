//! The findings, for a person or for a script.

use pinfold_policy::text::shown;
use serde_json::{Value, json};

use super::examination::Examination;
use super::{FileHealth, Findings};
use crate::commands::guarantees;

pub fn json(findings: &Findings) -> Value {
    let health = |file: &FileHealth| json!({ "path": file.path.to_string_lossy(), "problem": file.problem });
    json!({
        "backend": findings.automatic().map(|chosen| chosen.backend),
        "backends": findings.backends.iter().map(backend_json).collect::<Vec<_>>(),
        "rules": health(&findings.rules),
        "config": health(&findings.config),
        "state": health(&findings.state),
        "credentials": findings.logins,
        "cures": findings.cures,
        "notes": findings.notes,
    })
}

fn backend_json(Examination { backend, outcome }: &Examination) -> Value {
    let working = outcome.as_ref().ok();
    json!({
        "name": backend,
        "problem": outcome.as_ref().err().map(|broken| &broken.problem),
        "git_filter": working.map(|it| it.git_filter),
        "guarantees": working.map(|it| guarantees::levels(&it.guarantees)),
        "shortfalls": working.map(|it| guarantees::shortfalls(&it.guarantees)),
    })
}

pub fn text(findings: &Findings) -> String {
    let mut parts = vec![match findings.automatic() {
        Some(chosen) => format!("The strongest backend that works here is {}.", chosen.backend),
        None => "No backend works here, so pinfold runs nothing.".to_owned(),
    }];
    parts.extend(findings.backends.iter().map(backend_text));
    parts.push(format!("rules: {}\nconfig: {}", file_text(&findings.rules), file_text(&findings.config)));
    parts.extend(findings.state.problem.iter().map(|problem| format!("state: {problem}")));
    parts.extend(findings.logins.iter().map(|loan| format!("credential: {loan}")));
    parts.extend(findings.cures.iter().map(|cure| format!("cure: {cure}")));
    parts.extend(findings.notes.iter().map(|note| format!("note: {note}")));
    parts.join("\n\n") + "\n"
}

fn backend_text(Examination { backend, outcome }: &Examination) -> String {
    match outcome {
        Ok(working) => format!(
            "{backend}: works (git filter in a plain checkout: {})\n{}",
            working.git_filter,
            guarantees::table(&working.guarantees)
        ),
        Err(broken) => format!("{backend}: does not work: {}", broken.problem),
    }
}

fn file_text(FileHealth { path, problem }: &FileHealth) -> String {
    match problem {
        Some(problem) => problem.clone(),
        None if path.exists() => format!("{} loads", shown(path)),
        None => format!("none yet, at {}", shown(path)),
    }
}
