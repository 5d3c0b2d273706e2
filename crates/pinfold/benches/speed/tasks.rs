//! What starting a task costs beyond the git commands that it stands for.

use std::cell::Cell;

use crate::fixture::Fixture;
use crate::repositories::{self, shell};
use crate::timing::{compare, time, time_alone};

/// The files of a repository, and the pairs to time in it.
const SIZES: [(usize, usize); 4] = [(10, 100), (200, 100), (2_000, 40), (20_000, 10)];

pub fn measure(fixture: &Fixture) {
    for (files, pairs) in SIZES {
        let (clone, count) = (repositories::cloned(fixture, files), Cell::new(0));
        let run = |words: &[&str]| {
            let mut command = fixture.command(words);
            command.current_dir(&clone);
            command
        };
        let task = |words: &[&str]| {
            let mut command = fixture.pinfold_itself();
            command.arg("task").args(words).current_dir(&clone);
            command
        };
        compare(
            &format!("task start at {files} files, over fetch and add"),
            pairs,
            [&mut true, &mut false],
            |is_task| {
                let name = &format!("t{}", count.replace(count.get() + 1));
                // Neither side should pay for writing out the files of the one before it.
                rustix::fs::sync();
                if *is_task {
                    let seconds = time_alone(&mut task(&["start", name, "--", "true"]));
                    time(&mut task(&["remove", "--force", name]));
                    seconds
                } else {
                    let add = ["git", "worktree", "add", "--quiet", "-b", name, "../tree", "origin/main"];
                    let seconds = time_alone(&mut run(&["git", "fetch", "--quiet"])) + time(&mut run(&add));
                    shell(
                        fixture,
                        &clone,
                        &format!("git worktree remove --force ../tree; git branch -qD {name}"),
                    );
                    seconds
                }
            },
        );
    }
}
