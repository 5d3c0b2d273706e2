//! A clone with a remote, and short ways to use tasks in it.

use std::process::Command;

use serde_json::Value;

use crate::support::{Outcome, Session, World};

pub const COMMIT: &str = "echo more >> tracked && git commit -qam more";
pub const MCP: &str = r#"echo '{"mcpServers": {"db": {"command": "./serve"}}}' > .mcp.json"#;

/// `~/code/app` is a clone of `~/origin.git`, and so is `~/theirs`.
pub fn cloned() -> World {
    let world = World::with_repository();
    let script = "git clone -q --bare . ~/origin.git && git remote add origin ~/origin.git && git fetch -q &&
        git clone -q ~/origin.git ~/theirs";
    world.outside(script).succeeds();
    world
}

impl World {
    pub fn task(&self, arguments: &[&str]) -> Outcome {
        self.pinfold(&[&["task"], arguments].concat())
    }

    pub fn start_command(&self, name: &str, flags: &[&str], script: &str) -> Command {
        self.pinfold_command(&[&["task", "start", name], flags, &["--", "sh", "-ec", script]].concat())
    }

    pub fn start(&self, name: &str, script: &str) -> Outcome {
        self.start_with(name, &[], script)
    }

    pub fn start_with(&self, name: &str, flags: &[&str], script: &str) -> Outcome {
        Outcome::of(&mut self.start_command(name, flags, script))
    }

    pub fn resume(&self, name: &str, script: &str) -> Outcome {
        self.task(&["resume", name, "--", "sh", "-ec", script])
    }

    /// A task that is running, and takes one line at a time.
    pub fn task_session(&self, name: &str) -> Session {
        Session::start(self.pinfold_command(&["task", "start", name, "--", "sh"]))
    }

    pub fn tasks(&self) -> Vec<Value> {
        self.task(&["list", "--json"]).succeeds().json().as_array().unwrap().clone()
    }

    /// One field of the task's entry in the list.
    #[track_caller]
    pub fn listed(&self, name: &str, field: &str) -> String {
        self.tasks().iter().find(|task| task["name"] == name).unwrap()[field].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn shown(&self, name: &str) -> Value {
        self.task(&["show", name, "--json"]).succeeds().json()
    }

    /// Runs `script` in the other clone, and pushes its commit.
    pub fn push_from_elsewhere(&self, script: &str) {
        let script = format!(
            "cd ~/theirs && {script} && git add -A && git commit -qm theirs && git push -q origin HEAD"
        );
        self.outside(&script).succeeds();
    }

    /// The subjects of the remote's branch, or nothing if it has none.
    pub fn on_remote(&self, branch: &str) -> String {
        let mut git = self.command("git");
        git.arg("-C").arg(self.path("~/origin.git")).args([
            "log",
            "--format=%s",
            &format!("refs/heads/{branch}"),
            "--",
        ]);
        Outcome::of(&mut git).stdout.trim_end().replace('\n', " ")
    }

    /// Nothing is left of any task, and the repository is sound.
    #[track_caller]
    pub fn has_no_trace_of_tasks(&self) {
        assert_eq!(self.tasks(), [Value::Null; 0]);
        let leftovers = "git for-each-ref --format='%(refname)' | grep -v '^refs/remotes/'; ls .git/worktrees
            find .git -name '*.lock'; find ~/.local/share/pinfold/worktrees -mindepth 2; true";
        self.outside(leftovers).prints("refs/heads/main");
        self.is_sound();
    }

    #[track_caller]
    pub fn is_sound(&self) {
        self.outside("git fsck --full --no-dangling --no-progress").is_clean();
    }
}

/// One field of each item of a JSON array.
pub fn column<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
