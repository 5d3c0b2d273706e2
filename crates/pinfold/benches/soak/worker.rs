//! One job: it takes step after step in a checkout of its own.

use std::os::unix::process::ExitStatusExt;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::kills::Kill;
use crate::site::{Checkout, Site};
use crate::steps::{Menu, Step};
use crate::tally::Tally;

/// It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Worker<'a> {
    pub site: &'a Site,
    pub tally: &'a Tally,
    pub checkout: &'a Checkout,
    pub random: Rng,
    /// Of a hundred steps.
    pub kills: u8,
}

impl Worker<'_> {
    /// What it chooses depends on the seed alone, and not on how a kill turns out.
    pub fn work(mut self, number: usize, mut runs: usize) {
        let (site, checkout) = (self.site, self.checkout);
        for turn in 0.. {
            if runs == 0 {
                return;
            }
            let menu = Menu { site, checkout, name: format!("soak_{number}_{turn}") };
            let step = menu.choose(&mut self.random);
            let kill = self.choose_kill(&step);
            self.take(&step, kill);
            runs -= usize::from(step.is_run());
            if step.kind == "task start" {
                runs -= self.go_on_with_task(&menu, kill.is_some(), runs > 0);
            }
        }
    }

    /// Returns how many runs that took.
    fn go_on_with_task(&mut self, menu: &Menu<'_>, was_killed: bool, may_run: bool) -> usize {
        let resumes = self.random.bool() && may_run && !was_killed;
        if resumes {
            let step = menu.task("resume");
            let kill = self.choose_kill(&step);
            self.take(&step, kill);
        }
        if !was_killed && self.random.u8(..4) == 0 {
            self.take(&menu.show_task(), None);
            return usize::from(resumes);
        }
        // After a kill there may be no such task. The checks tell that from one that cannot be removed.
        let removal = |may_be_gone| menu.remove_task().exits(if may_be_gone { &[0, 1] } else { &[0] });
        let kill = self.choose_kill(&removal(was_killed));
        self.take(&removal(was_killed), kill);
        if kill.is_some() {
            self.take(&removal(true), None);
        }
        usize::from(resumes)
    }

    fn choose_kill(&mut self, step: &Step) -> Option<Kill> {
        let leaves_locks = step.kind.starts_with("run") && !self.checkout.is_filtered;
        let kill = Kill::choose(&mut self.random, step.is_run());
        (self.random.u8(..100) < self.kills && !leaves_locks).then_some(kill)
    }

    pub fn take(&self, step: &Step, kill: Option<Kill>) {
        let start = Instant::now();
        let mut pinfold = self.site.pinfold(&self.checkout.path, &step.words).spawn().unwrap();
        let id = pinfold.id();
        if let Some(kill) = kill {
            kill.deliver(&mut pinfold, self.tally.usual_time(step.kind));
        }
        let (sender, ended) = mpsc::channel();
        std::thread::spawn(move || sender.send(pinfold.wait_with_output().unwrap()));
        let Ok(output) = ended.recv_timeout(PATIENCE) else {
            return self.tally.fault(format!("{:?} hangs, or keeps its output open", step.words));
        };
        self.tally.judge(step, kill, &output, start.elapsed());
        if output.status.signal().is_some() {
            self.await_settling(id);
        }
    }

    /// The next command of any job may settle a killed run, and until that is done its locks would fail this job's git.
    fn await_settling(&self, id: u32) {
        let (start, own) = (Instant::now(), format!("{id}-"));
        let is_unsettled = || {
            let mut records = std::fs::read_dir(self.site.state.join("runs")).into_iter().flatten().flatten();
            records.any(|record| record.file_name().to_string_lossy().starts_with(&own))
        };
        while is_unsettled() {
            if start.elapsed() > PATIENCE {
                return self.tally.fault(format!("the run of process {id} is never settled"));
            }
            self.take(&Step::new("config", &["config", "path"]), None);
        }
    }
}
