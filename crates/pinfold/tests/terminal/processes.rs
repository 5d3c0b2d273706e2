//! The processes that a test has started, as `/proc` shows them.

use rustix::process::{Pid, Signal, kill_process};

#[derive(Clone, Debug)]
pub struct Process {
    pub id: i32,
    pub name: String,
    pub state: char,
    parent: i32,
    pub group: i32,
    /// The group that has the terminal.
    pub foreground: i32,
}

impl Process {
    fn read(id: i32) -> Option<Self> {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').collect();
        let number = |at: usize| fields[at].parse().unwrap();
        let state = rest.chars().next()?;
        Some(Self {
            id,
            name: name.into(),
            state,
            parent: number(1),
            group: number(2),
            foreground: number(5),
        })
    }

    pub fn has_pending(&self, signal: i32) -> bool {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id)).unwrap();
        let set = status.lines().find_map(|line| line.strip_prefix("ShdPnd:")).unwrap();
        u64::from_str_radix(set.trim(), 16).unwrap() & 1 << (signal - 1) != 0
    }

    pub fn waits_for_a_lock(&self) -> bool {
        let (locks, id) = (std::fs::read_to_string("/proc/locks").unwrap(), self.id.to_string());
        locks
            .lines()
            .filter(|line| line.contains("->"))
            .any(|line| line.split_whitespace().nth(5) == Some(&id))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.id).unwrap(), signal).unwrap();
    }
}

/// Those that have not ended, parents first.
pub fn descendants(ancestor: u32) -> Vec<Process> {
    let ids = std::fs::read_dir("/proc").unwrap().flatten();
    let all: Vec<_> =
        ids.filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?)).collect();
    let children = |id| all.iter().filter(move |process| process.parent == id).cloned();
    let mut found: Vec<_> = children(ancestor as i32).collect();
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children(parent.id));
        next += 1;
    }
    found.retain(|process| !matches!(process.state, 'Z' | 'X'));
    found
}
