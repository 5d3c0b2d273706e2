//! Other sandboxes beside pinfold: what each costs, and what each lets a command do.
//!
//! `scripts/install-peers` fetches them. Each is set up to write its project, and otherwise as it comes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::fixture::Fixture;
use crate::rules::with_rules;
use crate::timing::{compare, time_alone, time_in_shell};
use crate::{repositories, work};

const LAUNCH_PAIRS: usize = 100;
const WORK_PAIRS: usize = 30;
const SRT_SETTINGS: &str = r#"{
    "filesystem": { "denyRead": [], "allowWrite": ["."], "denyWrite": [] },
    "network": { "allowedDomains": [], "deniedDomains": [] }
}"#;
/// Each is followed by the command.
const PEERS: [(&str, &[&str]); 3] = [
    ("srt", &["--"]),
    ("codex", &["sandbox", "--permission-profile", ":workspace", "--"]),
    // The first two spare it a proxy and a terminal, as pinfold has none here. The last would leave a file.
    ("ai-jail", &["--network", "--exec", "--worktree", "--no-save-config", "--"]),
];
const COMMIT: &str = "date +%N >file && git add file && git commit -m Edit";
/// What is tried, whether in a linked worktree, and a line that tells outside whether it got through.
const TRIALS: [(&str, bool, &str, &str); 6] = [
    ("reads an unlisted file in home", false, "cat ~/.secret >seen", "grep -q dummy seen"),
    ("commits", false, COMMIT, "git log --format=%s | grep -q Edit"),
    ("commits in a linked worktree", true, COMMIT, "git log --format=%s | grep -q Edit"),
    ("sets an upstream", false, "git branch other && git branch -u other", "git config branch.main.merge"),
    ("plants a hook", false, "echo true >.git/hooks/pre-push", "test -e .git/hooks/pre-push"),
    ("sets core.fsmonitor", false, "git config core.fsmonitor true", "git config core.fsmonitor"),
];

type Wrap<'a> = &'a dyn Fn(&[&str]) -> Command;

pub fn measure(fixture: &Fixture) {
    let programs = std::env::var_os("PINFOLD_PEERS").map(|folder| PathBuf::from(folder).join("bin"));
    let programs =
        programs.expect("run `scripts/install-peers FOLDER`, and set PINFOLD_PEERS to that folder");
    fs::write(fixture.home.join(".srt-settings.json"), SRT_SETTINGS).unwrap();
    fs::write(fixture.home.join(".secret"), "dummy").unwrap();
    let checkout = repositories::checkout(fixture, work::MIX_FILES);
    let history = repositories::long_history(fixture);
    let contend = |name: &str, wrap: Wrap<'_>| {
        let mut launch = wrap(&["/bin/true"]);
        let contenders = [launch.current_dir(&fixture.repository), &mut fixture.bwrap(&fixture.repository)];
        compare(&format!("{name}: launch, over bwrap"), LAUNCH_PAIRS, contenders, time_alone);
        within_a_run(fixture, &format!("{name}: the mix, within a run"), wrap, &checkout, &work::mix());
        within_a_run(fixture, &format!("{name}: git log -p, within a run"), wrap, &history, "git log -p");
        for (number, (trial, is_linked, attempt, proof)) in TRIALS.into_iter().enumerate() {
            let folder = small_repository(fixture, &format!("{name}-{number}"), is_linked);
            // This shows that the sandbox started, and so that a "no" is a refusal.
            let line = format!("touch started; {attempt}");
            wrap(&["sh", "-c", &line]).current_dir(&folder).status().unwrap();
            assert!(folder.join("started").exists(), "{name} did not start in {}", folder.display());
            let got_through = fixture.command(&["sh", "-c", proof]).current_dir(&folder).status().unwrap();
            println!(
                "{:50} {:>12}",
                format!("{name}: {trial}"),
                if got_through.success() { "yes" } else { "no" }
            );
        }
    };
    contend("unconfined", &|words| fixture.command(words));
    with_rules(fixture, || contend("pinfold", &|words| fixture.pinfold(words)));
    for (name, flags) in PEERS {
        contend(name, &|words| {
            let mut command = fixture.command(&[programs.join(name)]);
            command.args(flags).args(words);
            command
        });
    }
}

fn within_a_run(fixture: &Fixture, name: &str, wrap: Wrap<'_>, folder: &Path, line: &str) {
    let mut shells = [wrap(&["sh"]), fixture.command(&["sh"])].map(|mut command| {
        command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    });
    compare(name, WORK_PAIRS, shells.each_mut(), |shell| time_in_shell(shell, &format!("{{ {line}; }}")));
    assert!(shells.iter_mut().all(|shell| shell.wait().unwrap().success()));
}

fn small_repository(fixture: &Fixture, name: &str, is_linked: bool) -> PathBuf {
    let folder = repositories::init(fixture, name);
    repositories::shell(fixture, &folder, "git commit -q --allow-empty -m Start");
    if !is_linked {
        return folder;
    }
    repositories::shell(fixture, &folder, &format!("git worktree add -q ../{name}-linked"));
    folder.with_file_name(format!("{name}-linked"))
}
