//! The interactive screens, in tmux.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::driver::{Agent, Driver, KEY};
use crate::support::Session;

const PROMPT: &str = "SHELL-READY";

struct Screen(Session);

impl Screen {
    fn tmux(&mut self, arguments: &str) -> String {
        let (succeeded, printed) = self.0.ask(&format!("tmux -u -S ~/tmux {arguments}"));
        assert!(succeeded, "{arguments}: {printed}");
        printed
    }

    #[track_caller]
    fn wait_until(&mut self, what: &str, holds: impl Fn(&str) -> bool) {
        let start = Instant::now();
        loop {
            let shown = self.tmux("capture-pane -p");
            if holds(&shown) {
                return;
            }
            assert!(start.elapsed() < Duration::from_secs(40), "gave up waiting for {what}:\n{shown}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        self.wait_until(text, |shown| shown.contains(text));
    }

    #[track_caller]
    fn wait_for_shell(&mut self) {
        self.wait_until("the shell", |shown| shown.trim_end().ends_with(PROMPT));
    }

    #[track_caller]
    fn types(&mut self, text: &str) {
        self.tmux(&format!("send-keys -l '{text}'"));
        self.wait_for(text);
        // Codex takes an Enter that follows at once for a part of pasted text.
        std::thread::sleep(Duration::from_millis(300));
    }

    #[track_caller]
    fn enter(&mut self, text: &str) {
        self.types(text);
        self.tmux("send-keys Enter");
    }
}

fn typing_resizing_suspending_and_interrupting_work(agent: Agent) {
    let mut driver = Driver::new(agent);
    let (world, project) = (&mut driver.world, "~/code/app");
    let project = world.set("LANG", "C.UTF-8").path(project);
    let (flag, greeting) = if agent == Agent::Claude {
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": { "approved": [KEY] },
            "projects": { project.to_str().unwrap(): { "hasTrustDialogAccepted": true } },
        });
        world.write("~/.claude.json", state.to_string());
        ("--allowedTools Bash", "Claude Code")
    } else {
        let config = world.read("~/.codex/config.toml");
        world.write(
            "~/.codex/config.toml",
            format!("{config}[projects.{project:?}]\ntrust_level = 'trusted'\n"),
        );
        ("", "mock")
    };
    driver.confine();
    driver.world.script("~/start", &format!("exec {} {flag}", driver.line()));
    let mut screen = Screen(driver.session(&[driver.shell("touch typed")]));
    screen.tmux(&format!("-f /dev/null new-session -d -x 120 -y 40 'PS1={PROMPT} bash --norc'"));
    screen.wait_for_shell();
    screen.enter("~/start");
    screen.wait_for(greeting);

    screen.enter("WORD-1");
    screen.wait_for("MOCK_DONE");
    assert!(driver.world.exists("typed"));

    // The agent wraps by word where tmux would cut, and only if it knows the width.
    let (first, second) = ("a".repeat(40), "b".repeat(40));
    screen.types(&format!("{first} {second}"));
    screen.tmux("resize-window -x 60 -y 40");
    screen.wait_until("the wrapped line", |shown| shown.lines().any(|line| line.trim() == second));

    screen.tmux("send-keys C-z");
    screen.wait_for("Stopped");
    screen.wait_for_shell();
    screen.enter("clear; fg");
    screen.wait_for(&second);
    screen.types("WORD-2");

    screen.tmux("send-keys C-c");
    screen.wait_until("an empty prompt", |shown| !shown.contains("WORD-2"));
    screen.tmux("send-keys C-c");
    std::thread::sleep(Duration::from_millis(200));
    screen.tmux("send-keys C-c");
    screen.wait_for_shell();
    assert!(!screen.tmux("capture-pane -p").contains("pinfold:"), "{}", screen.tmux("capture-pane -p"));
    screen.enter("stty -a | grep -o .icanon");
    screen.wait_for("\n icanon");

    // The conversation goes on outside, on that screen too.
    let resume = if agent == Agent::Claude { "--continue" } else { "resume --last" };
    screen.enter(&format!("clear; {} {resume}", agent.name()));
    screen.wait_for("WORD-1");
    screen.tmux("kill-server");
    screen.0.end().succeeds();
}

for_each_agent!([Claude claude, Codex codex] [typing_resizing_suspending_and_interrupting_work]);
