//! What an agent's profile adds to a launch, with a long history.

use std::cell::Cell;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Map, json};

use crate::LAUNCH_PAIRS;
use crate::fixture::Fixture;
use crate::timing::{compare, time, time_alone};

const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "opencode", "aider"];
const PROJECTS: usize = 20;
const CONVERSATIONS: usize = 1000;
const LINES: usize = 100;
const PAIRS_AFTER_USE: usize = 50;

fn write(path: &Path, text: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The path from home, and the text, of the `number`th conversation of `project`.
fn conversation(agent: &str, project: &Path, number: usize) -> (String, String) {
    let dashed = project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let name = project.file_name().unwrap().to_str().unwrap();
    let (month, day) = (1 + number / 100, 1 + number % 100 / 4);
    let path = match agent {
        "claude" => format!(".claude/projects/{dashed}/{number}.jsonl"),
        "codex" => format!(".codex/sessions/2026/{month:02}/{day:02}/rollout-{number}-{name}.jsonl"),
        _ => format!(".gemini/tmp/{name}/chats/session-{number}.jsonl"),
    };
    let line = json!({ "cwd": project, "payload": { "cwd": project } });
    (path, format!("{line}\n").repeat(LINES))
}

fn converse_outside(fixture: &Fixture, agent: &str, project: &Path, number: usize) {
    let (path, text) = conversation(agent, project, number);
    write(&fixture.home.join(path), text);
}

fn converse_inside(fixture: &Fixture, agent: &str, project: &Path, number: usize) {
    let (path, text) = conversation(agent, project, number);
    let script = r#"cd && mkdir -p "${0%/*}" && printf %s "$1" > "$0""#;
    time(&mut fixture.pinfold_with(&["--profile", agent], &["sh", "-c", script, &path, &text]));
    assert!(fixture.home.join(path).exists());
}

fn furnish(fixture: &Fixture) {
    let file = |name: &str, text: &str| write(&fixture.home.join(name), text);
    let others = (1..PROJECTS).map(|number| fixture.project.with_file_name(format!("other{number}")));
    let projects: Vec<PathBuf> = others.chain([fixture.project.clone()]).collect();
    for project in &projects {
        let name = project.file_name().unwrap().to_str().unwrap();
        file(&format!(".gemini/tmp/{name}/.project_root"), project.to_str().unwrap());
    }
    for number in 0..CONVERSATIONS {
        for (agent, project) in
            AGENTS[..3].iter().flat_map(|agent| projects.iter().map(move |it| (agent, it)))
        {
            converse_outside(fixture, agent, project, number);
        }
    }
    let notes = json!({ "history": vec!["a prompt of some length"; 2000] });
    let known: Map<_, _> = projects.iter().map(|it| (it.to_str().unwrap().into(), notes.clone())).collect();
    file(".claude.json", &json!({ "theme": "dark", "projects": known }).to_string());
    file(
        ".claude/settings.json",
        r#"{"statusLine": {"type": "command", "command": "~/dotfiles/status.sh"}}"#,
    );
    file("dotfiles/status.sh", "echo ready");
    file(".claude/.credentials.json", r#"{"claudeAiOauth": {"accessToken": "made-up"}}"#);
    file(".codex/config.toml", "model = 'made-up'\n");
    file(".codex/auth.json", r#"{"tokens": {"access_token": "made-up"}}"#);
    file(".gemini/settings.json", r#"{"ui": {"theme": "Default"}}"#);
    file(".gemini/oauth_creds.json", r#"{"access_token": "made-up"}"#);
    file(".config/opencode/opencode.json", r#"{"model": "made/up"}"#);
    file(".local/share/opencode/auth.json", r#"{"made": {"type": "api", "key": "made-up"}}"#);
    file(".aider.conf.yml", "model: made-up\n");
    for instructions in
        [".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".config/opencode/AGENTS.md"]
    {
        file(instructions, "Be brief.\n");
        write(&fixture.home.join(instructions).with_file_name("skills/mine/SKILL.md"), "Do it.\n");
    }
    rustix::fs::sync();
}

pub fn measure(fixture: &Fixture) {
    furnish(fixture);
    let mut bwrap = fixture.bwrap(&fixture.repository);
    let mut plain = fixture.pinfold(&["/bin/true"]);
    compare("launch with no profile, over bwrap", LAUNCH_PAIRS, [&mut plain, &mut bwrap], time_alone);
    let stand_ins = fixture.project.join("agents");
    fs::create_dir(&stand_ins).unwrap();
    for agent in AGENTS {
        // By its name it gets the profile, the hook and the flags.
        symlink("/bin/true", stand_ins.join(agent)).unwrap();
        let mut confined = fixture.pinfold(&[&format!("agents/{agent}")]);
        println!("first launch of {agent}: {:.0} ms", time(&mut confined) * 1e3);
        compare(
            &format!("launch of {agent}, over bwrap"),
            LAUNCH_PAIRS,
            [&mut confined, &mut bwrap],
            time_alone,
        );
        if !AGENTS[..3].contains(&agent) {
            continue;
        }
        let next = Cell::new(CONVERSATIONS);
        let sides: [(_, &dyn Fn(_, _, _, _)); 2] =
            [("inside", &converse_inside), ("outside", &converse_outside)];
        for (side, converse) in sides {
            let after_use = |command: &mut Command| {
                converse(fixture, agent, &fixture.project, next.replace(next.get() + 1));
                time_alone(command)
            };
            let name = format!("  after a conversation {side}");
            compare(&name, PAIRS_AFTER_USE, [&mut confined, &mut bwrap], after_use);
        }
    }
}
