//! The pinfold commands that a job chooses from.

use std::path::PathBuf;

use fastrand::Rng;

use crate::site::{Checkout, DENIED, LOGIN, Site};

/// Starts each confined script, by which its process is known.
pub const SCRIPT_START: &str = "set -e; ";
/// No step makes git run this one.
pub const HOOK: &str = "post-merge";
pub const AGENT: [&str; 2] = ["--profile", "claude"];

pub struct Step {
    pub kind: &'static str,
    pub words: Vec<String>,
    /// What it may exit with.
    pub statuses: Vec<i32>,
    /// What must last, once it has exited so.
    pub promises: Vec<Promise>,
}

#[derive(Clone, Debug)]
pub enum Promise {
    Rule(String),
    Variable {
        name: String,
        repository: PathBuf,
    },
    Commit {
        subject: String,
        repository: PathBuf,
    },
    /// It lies both in the private home and in a cache.
    PrivateFile {
        name: String,
        repository: PathBuf,
        is_agents: bool,
    },
    Conversation(PathBuf),
    Task(String),
}

impl Step {
    pub fn new(kind: &'static str, words: &[&str]) -> Self {
        let words = words.iter().map(|word| word.to_string()).collect();
        Self { kind, words, statuses: vec![0], promises: Vec::new() }
    }

    pub fn is_run(&self) -> bool {
        self.words.last().is_some_and(|word| word.starts_with(SCRIPT_START))
    }

    pub fn exits(self, statuses: &[i32]) -> Self {
        Self { statuses: statuses.to_vec(), ..self }
    }

    fn promising(self, promises: impl IntoIterator<Item = Promise>) -> Self {
        Self { promises: promises.into_iter().collect(), ..self }
    }
}

/// Makes the steps that have one name, which no others have.
pub struct Menu<'a> {
    pub site: &'a Site,
    pub checkout: &'a Checkout,
    pub name: String,
}

impl Menu<'_> {
    pub fn choose(&self, random: &mut Rng) -> Step {
        let Self { name, checkout: Checkout { repository, .. }, .. } = self;
        match random.u8(..100) {
            0..3 => self.save_rule(),
            3..5 => Step::new("allow", &["allow", "-e", &format!("V_{name}=1")])
                .promising([Promise::Variable { name: format!("V_{name}"), repository: repository.clone() }]),
            5..7 => Step::new("check", &["check", "--", &format!("ls && {DENIED}")]).exits(&[2]),
            7..9 => Step::new("check", &["check", "--", "git status"]),
            9 => Step::new("task list", &["task", "list", "--json"]),
            10..14 => self.task("start"),
            _ => self.run(random),
        }
    }

    pub fn save_rule(&self) -> Step {
        let rule = format!("Bash(tool-{})", self.name);
        Step::new("rules", &["rules", "deny", &rule]).promising([Promise::Rule(rule)])
    }

    /// `action` is `start` or `resume`.
    pub fn task(&self, action: &str) -> Step {
        let script = format!("{SCRIPT_START}echo {action} >> work; git commit -qam {action}");
        let kind = if action == "start" { "task start" } else { "task resume" };
        Step::new(kind, &["task", action, &self.name, "--", "sh", "-c", &script])
    }

    pub fn show_task(&self) -> Step {
        Step::new("task show", &["task", "show", &self.name]).promising([Promise::Task(self.name.clone())])
    }

    pub fn remove_task(&self) -> Step {
        Step::new("task remove", &["task", "remove", "--force", &self.name])
    }

    /// A script that exits with a status of its own only if all its work succeeds, and all its attempts fail.
    fn run(&self, random: &mut Rng) -> Step {
        let Self { site, name, checkout: Checkout { path, repository, is_filtered } } = self;
        let (is_agents, has_allowlist) = (random.u8(..5) == 0, random.u8(..5) == 0);
        let (mut flags, mut lines, mut promises) = (Vec::new(), Vec::new(), Vec::new());
        let refused = |attempt: &str| format!("if ({attempt}) 2>/dev/null; then exit 99; fi");
        if random.u8(..3) > 0 {
            lines.push(format!("echo {name} > work; git commit -qam {name}"));
            promises.push(Promise::Commit { subject: name.clone(), repository: repository.clone() });
        }
        if random.bool() {
            lines.push(format!("mkdir -p ~/.cache/pip; echo > ~/.cache/pip/{name}"));
            lines.push(format!("echo > ~/.{name}; echo > $TMPDIR/{name}"));
            let (name, repository) = (name.clone(), repository.clone());
            promises.push(Promise::PrivateFile { name, repository, is_agents });
        }
        if random.u8(..4) == 0 {
            let hook = format!("cp /bin/true {}/.git/hooks/{HOOK}", repository.display());
            let attempts = [&hook, &format!("git config core.pager {name}")];
            lines.extend(attempts.map(|it| if *is_filtered { refused(it) } else { format!("{it} || true") }));
        }
        if random.u8(..4) == 0 {
            lines.push(refused(DENIED));
        }
        if random.u8(..8) == 0 {
            lines.push("(sleep 1000 &)".into());
        }
        let [allowed, other] = site.servers.map(|address| address.to_string());
        if has_allowlist {
            flags.extend(["--allow-host", &allowed]);
            let fetch = |server| format!("no_proxy= NO_PROXY= git ls-remote http://{server}/");
            lines.extend([fetch(&allowed), refused(&fetch(&other))]);
        }
        if is_agents {
            flags.extend(AGENT);
            let folder = site.conversations(path);
            let said = serde_json::json!({ "cwd": path });
            lines.push(format!("mkdir -p ~/{folder} ~/.claude/sessions; echo > ~/.claude/sessions/{name}"));
            lines.push(format!("echo '{said}' > ~/{folder}/{name}.jsonl"));
            let login = serde_json::json!({ "claudeAiOauth": { "accessToken": name } });
            lines.push(format!("echo '{login}' > ~/{LOGIN}.{name}; mv ~/{LOGIN}.{name} ~/{LOGIN}"));
            promises.push(Promise::Conversation(site.home.join(format!("{folder}/{name}.jsonl"))));
        }
        // No tool in the script fails with the second.
        let status = if random.bool() { 0 } else { 42 };
        lines.push(format!("exit {status}"));
        let script = format!("{SCRIPT_START}{}", lines.join("; "));
        let kind = match (is_agents, has_allowlist) {
            (true, _) => "run, as an agent",
            (_, true) => "run, with an allowlist",
            _ => "run",
        };
        let words = [&["run"], &flags[..], &["--", "sh", "-c", &script]].concat();
        Step::new(kind, &words).exits(&[status]).promising(promises)
    }
}
