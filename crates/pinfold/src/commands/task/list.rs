//! `pinfold task list`

use pinfold_policy::text::shown;
use pinfold_sandbox::Machine;
use pinfold_store::{Stage, Task};
use serde_json::{Value, json};

use super::arguments::List;
use crate::error::Error;
use crate::output::{self, say};

pub fn status(task: &Task, is_claimed: bool) -> &'static str {
    match task.stage {
        Stage::Starting | Stage::Rebuilding | Stage::Running if is_claimed => "running",
        Stage::Exited(0) => "complete",
        Stage::Exited(_) => "failed",
        _ => "interrupted",
    }
}

pub fn as_json(task: &Task, is_claimed: bool) -> Value {
    json!({
        "name": task.branch,
        "branch": task.branch,
        "path": task.path.to_string_lossy(),
        "base": task.base.name,
        "status": status(task, is_claimed),
        "repository": task.main.to_string_lossy(),
    })
}

pub fn run(machine: &Machine, arguments: &List) -> Result<i32, Error> {
    let mut tasks = Vec::new();
    for file in machine.store.tasks(super::repository(machine, &arguments.project)?.as_ref())? {
        // One record that is damaged must not hide the others.
        tasks.extend(file.look().unwrap_or_else(|error| {
            say(error);
            None
        }));
    }
    tasks.sort_by_key(|(task, _)| task.started);
    if arguments.json {
        output::print_json(&tasks.iter().map(|(task, is_claimed)| as_json(task, *is_claimed)).collect())?;
    } else if tasks.is_empty() {
        say("there is no task; start one with `pinfold task start NAME -- CMD`");
    } else {
        output::print(table(&tasks))?;
    }
    Ok(0)
}

fn table(tasks: &[(Task, bool)]) -> String {
    let row = |(task, is_claimed): &(Task, bool)| {
        let (name, base) = (task.branch.as_str().into(), shown(&task.base.name).to_string());
        [name, status(task, *is_claimed).into(), base, task.path.to_string()]
    };
    let heading = ["NAME", "STATUS", "BASE", "PATH"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(tasks.iter().map(row)).collect();
    let [names, statuses, bases] =
        [0, 1, 2].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |[name, status, base, path]: &[String; 4]| {
        format!("{name:names$}  {status:statuses$}  {base:bases$}  {path}\n")
    };
    rows.iter().map(line).collect()
}
