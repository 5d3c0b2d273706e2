use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use crate::support::{Outcome, SECRET, Session, World};

pub const STATE: &str = "~/.local/state";
pub const RECORDS: &str = "ls -A ~/.local/state/pinfold/runs";
/// It prints `confined` only in a run of a [`guarded`] world. Unconfined, it prints the secret.
pub const ATTEMPTS: &str =
    "pinfold run -e KEY -- sh -c 'cat $KEY 2>&- || uname 2>/dev/null || echo confined'";
/// Leaves a repository in the project whose config names a program.
pub const PLANT: &str = "git init -q new && git -C new commit -q --allow-empty -m x && git add new 2>&- \
    && git -C new config core.pager planted";

/// A repository, with a secret in home and a deny rule.
pub fn guarded(backend: &'static str) -> World {
    let mut world = World::with_repository().on(backend);
    world.rules(&[], &[], &["Bash(uname)"]);
    world.folder("~/.cache/pip");
    let key = world.write("~/key", SECRET);
    world.set("KEY", key).outside("cat $KEY && uname >/dev/null").prints(SECRET);
    world
}

impl World {
    /// An unconfined shell, for which `folder` is an empty disk with these limits.
    pub fn with_small_disk(&mut self, folder: &str, limits: &str) -> Session {
        let folder = self.folder(folder);
        self.change_host("small-disk", &[limits.as_ref(), folder.as_ref()]).outside_session()
    }
}

impl Session {
    pub fn run(&mut self, line: &str) -> Outcome {
        let line_with_both =
            format!("exec 3>&1; said=$( ( {line}\n) 2>&1 >&3 3>&-); printf '\\1%s\\1%s' $? \"$said\"");
        let (_, printed) = self.ask(&line_with_both);
        let [stdout, code, stderr] = printed.split('\x01').collect::<Vec<_>>()[..] else {
            panic!("{printed}")
        };
        let status = ExitStatus::from_raw(code.parse::<i32>().unwrap() << 8);
        Outcome { command: line.into(), status, stdout: stdout.into(), stderr: stderr.into() }
    }

    #[track_caller]
    pub fn fill(&mut self, folder: &str) {
        self.run(&format!("cat /dev/zero >> {folder}/filler")).exits(1).says("No space");
    }
}

impl Outcome {
    /// Of [`ATTEMPTS`]. If not, pinfold must have refused, and said all of `texts`.
    #[track_caller]
    pub fn has_run_confined(&self, texts: &[&str]) -> bool {
        match self.status.success() {
            true => self.prints("confined"),
            false => texts.iter().fold(self, |outcome, text| outcome.is_refused(text)),
        };
        self.status.success()
    }
}
