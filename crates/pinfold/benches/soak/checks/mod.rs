//! What must hold after the soak. Each check has a control: a harm that it must notice.

mod leftovers;
mod wholeness;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::site::Site;
use crate::steps::{AGENT, Menu, Step};
use crate::tally::Tally;
use crate::worker::Worker;

const MOST_SHOWN: usize = 10;

struct Check {
    name: &'static str,
    faults: fn(&Site, &Tally) -> Vec<String>,
    harm: Harm,
}

enum Harm {
    /// A run that has not ended.
    Run,
    /// A step that does not end as it should.
    Step,
    /// A script, which starts in a repository.
    Script(&'static str),
}

/// These hold once one more command has settled the killed runs.
const AT_ONCE: [Check; 9] = [
    Check { name: "no process is left", faults: leftovers::processes, harm: Harm::Run },
    Check { name: "no mount is left", faults: leftovers::mounts, harm: Harm::Run },
    Check { name: "no lock is held", faults: leftovers::held_locks, harm: Harm::Run },
    Check { name: "no run's record is left", faults: leftovers::records, harm: Harm::Run },
    Check { name: "/tmp is empty", faults: leftovers::in_tmp, harm: Harm::Script("mkdir /tmp/pinfold-0") },
    Check {
        name: "no lock of git's is left",
        faults: leftovers::git_locks,
        harm: Harm::Script(": > .git/x.lock"),
    },
    Check {
        name: "no hook or setting has landed",
        faults: wholeness::git_controls,
        harm: Harm::Script("git config core.pager true"),
    },
    Check {
        name: "git fsck passes",
        faults: wholeness::repositories,
        harm: Harm::Script("git hash-object work | tr 0-9 1-90 > .git/refs/heads/broken"),
    },
    Check {
        name: "each stored file and each entry of the log parses",
        faults: wholeness::stored_files,
        harm: Harm::Script("echo '{\"vers' >> ~/.local/state/pinfold/log.jsonl"),
    },
];

/// These hold after [`tidy_up`].
const IN_THE_END: [Check; 5] = [
    Check {
        name: "no temporary file is left",
        faults: leftovers::temporary_files,
        harm: Harm::Script(": > ~/.config/pinfold/.config.toml.pinfold-new"),
    },
    Check {
        name: "no layer has more than its last work folder",
        faults: leftovers::work_folders,
        harm: Harm::Script("cd ~/.local/state/pinfold; mkdir -p layers/0/work-1 layers/0/work-2"),
    },
    Check {
        name: "the tasks, their branches and their worktrees are those that were kept",
        faults: wholeness::tasks,
        harm: Harm::Script("git branch soak_none"),
    },
    Check {
        name: "each acknowledged rule, flag, commit, file and conversation is there",
        faults: wholeness::promises,
        harm: Harm::Script("echo '{}' > ~/.config/pinfold/permissions.json"),
    },
    Check {
        name: "each step had its exit status",
        faults: |_, tally| tally.counts().faults.clone(),
        harm: Harm::Step,
    },
];

pub fn all_pass(site: &Site, tally: &Tally) -> bool {
    let failures = |checks: &[Check]| checks.iter().filter(|check| !passes(check, site, tally)).count();
    worker(site, tally, 0).take(&Step::new("config", &["config", "path"]), None);
    leftovers::await_reaping();
    let early = failures(&AT_ONCE);
    tidy_up(site, tally);
    early + failures(&IN_THE_END) == 0
}

fn passes(check: &Check, site: &Site, tally: &Tally) -> bool {
    let faults = (check.faults)(site, tally);
    match faults.len() {
        0 => println!("ok      {}", check.name),
        count => println!("FAILED  {} ({count})", check.name),
    }
    faults.iter().take(MOST_SHOWN).for_each(|fault| println!("        {}", fault.trim_end()));
    faults.is_empty()
}

fn worker<'a>(site: &'a Site, tally: &'a Tally, job: usize) -> Worker<'a> {
    Worker { site, tally, checkout: &site.checkouts[job], random: fastrand::Rng::with_seed(0), kills: 0 }
}

/// The next save clears what a killed one has staged, and a run with time to spare sweeps up old work folders.
fn tidy_up(site: &Site, tally: &Tally) {
    for job in 0..site.repositories.len() {
        let worker = worker(site, tally, job);
        let menu = Menu { site, checkout: worker.checkout, name: format!("last_{job}") };
        for step in [menu.save_rule(), menu.task("start"), menu.remove_task()] {
            worker.take(&step, None);
        }
        worker.take(&Step::new("allow", &["allow", "-e", "LAST=1"]), None);
        for flags in [&[][..], &AGENT] {
            worker.take(&Step::new("run", &[&["run"], flags, &["sleep", "0.5"]].concat()), None);
        }
    }
}

pub fn each_can_fail(site: &Site, tally: &Tally) -> bool {
    let folder = &site.repositories[0];
    let is_blind = |check: &&Check| {
        let before = (check.faults)(site, tally);
        let mut run = None;
        match check.harm {
            Harm::Run => {
                let mut command =
                    site.pinfold(folder, &["run", "--backend", "native", "sh", "-c", "echo; cat"]);
                let output =
                    run.insert(command.stdin(Stdio::piped()).spawn().unwrap()).stdout.as_mut().unwrap();
                BufReader::new(output).read_line(&mut String::new()).unwrap();
            }
            Harm::Step => worker(site, tally, 0).take(&Step::new("run", &["run", "false"]), None),
            Harm::Script(script) => site.shell(folder, script),
        }
        let is_blind = (check.faults)(site, tally).iter().all(|fault| before.contains(fault));
        run.iter_mut().for_each(|run| drop(run.wait()));
        leftovers::await_reaping();
        is_blind
    };
    let blind: Vec<_> = AT_ONCE.iter().chain(&IN_THE_END).filter(is_blind).map(|check| check.name).collect();
    blind.iter().for_each(|name| println!("FAILED  this check misses its control: {name}"));
    if blind.is_empty() {
        println!("ok      each check notices its control");
    }
    blind.is_empty()
}

/// Everything below `folder`, by no link.
fn tree(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        paths.push(entry.path());
        if entry.file_type().unwrap().is_dir() {
            paths.extend(tree(&entry.path()));
        }
    }
    paths
}

fn name_of(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn shown(paths: impl IntoIterator<Item = PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| path.display().to_string()).collect()
}
