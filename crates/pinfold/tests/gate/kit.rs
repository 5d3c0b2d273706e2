//! Asks for verdicts, a table at a time.

use serde_json::Value;

use crate::support::{Outcome, World};

pub const PUSH: &str = "Bash(git push)";

/// The JSON of a verdict, which must agree with the exit status.
#[track_caller]
fn answer(outcome: &Outcome) -> Value {
    let answer = outcome.json();
    let status = ["safe", "confirm", "deny"].iter().position(|verdict| answer["verdict"] == *verdict);
    outcome.exits(status.unwrap() as i32);
    answer
}

impl World {
    #[track_caller]
    pub fn check(&self, flags: &[&str], line: &str) -> Value {
        answer(&self.pinfold(&[&["check", "--json"], flags, &["--", line]].concat()))
    }

    #[track_caller]
    pub fn check_tool(&self, flags: &[&str], name: &str, arguments: &Value) -> Value {
        let arguments = arguments.to_string();
        answer(&self.pinfold(&[&["check", "--json", "--tool", name, "--args", &arguments], flags].concat()))
    }

    /// Each line gets this verdict.
    #[track_caller]
    pub fn judges(&self, flags: &[&str], verdict: &str, lines: &[&str]) -> &Self {
        let answers = lines.iter().map(|line| (line, self.check(flags, line)));
        let wrong = answers.filter(|(_, answer)| answer["verdict"] != verdict);
        let wrong: Vec<_> = wrong.map(|(line, answer)| format!("{line}\n    {answer}")).collect();
        assert!(wrong.is_empty(), "not {verdict}:\n{}", wrong.join("\n"));
        self
    }

    /// A call of the tool gets this verdict on each path.
    #[track_caller]
    pub fn judges_paths(&self, flags: &[&str], tool: &str, verdict: &str, paths: &[&str]) -> &Self {
        for path in paths {
            let answer =
                self.check_tool(flags, tool, &serde_json::json!({ "file_path": path, "content": "x" }));
            assert_eq!(answer["verdict"], verdict, "{tool} {path}: {answer}");
        }
        self
    }

    #[track_caller]
    pub fn saved(&self) -> Value {
        self.pinfold(&["rules", "list", "--json"]).succeeds().json()
    }
}

#[track_caller]
pub fn assert_reason(answer: &Value, verdict: &str, naming: &str) {
    assert!(answer["verdict"] == verdict && answer["reason"].as_str().unwrap().contains(naming), "{answer}");
}
