//! The one seccomp filter. It refuses the few calls that reach past namespaces and Landlock, and hands
//! those that the supervisor must see to the listener.
//!
//! It is assembled here because 32-bit programs must keep working on x86-64, and `seccompiler` knows one
//! system call table at a time.

mod call;
mod shrink;
mod table;
mod traced;

use std::collections::BTreeMap;

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W,
    sock_filter,
};
use serde::{Deserialize, Serialize};

pub use self::call::{At, Call, Change, Endpoint, Times};
pub use self::table::WATCHED_DESCRIPTORS;
use self::table::{Action, Row, Test};
pub use self::traced::{Touch, Traced, opening};
use crate::sys::confine::{SIGN_ERRNO, SIGN_OPTION, scratch_digits};

/// What a run's filter looks after, beyond what every run's does.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Guards {
    /// Without a listener, the calls that would go to it are let through.
    pub listens: bool,
    pub sign: Sign,
    pub execs: bool,
    /// The git broker.
    pub git: bool,
    /// Reads go to the broker too, so that it can hide a file from git.
    pub stand_ins: bool,
    /// The host's processes, IPC and `/dev` are in sight.
    pub shares_host: bool,
    /// Plain reads go to the supervisor, which opens some hidden files as empty.
    pub blanks: bool,
    /// No read-only mount keeps a file's mode, owner and times from being changed.
    pub attributes: bool,
    /// Each of these three is beyond this kernel's Landlock.
    pub truncation: bool,
    pub signals: bool,
    pub sockets: bool,
    /// The network is not open.
    pub network: bool,
    /// `--trace`
    pub traces: bool,
}

pub struct Identified {
    /// `None` if it has come only to be traced, and then no other handler may see it.
    pub call: Option<Call>,
    pub traced: Option<Traced>,
    /// In the caller's process.
    pub pointer_size: usize,
}

/// How a pinfold inside learns that it is, and where the supervisor answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sign {
    Plain,
    WithScratch(u32),
    /// The run is nested in another, whose supervisor has the real rules.
    Inherited,
}

impl Guards {
    pub fn wants_listener(&self) -> bool {
        self.execs || self.git || self.shares_host || self.attributes || self.sockets || self.traces
    }

    /// No namespace closes the network, so the supervisor makes each TCP socket, and binds and connects it.
    pub fn shares_network(&self) -> bool {
        self.network && self.shares_host
    }

    fn rows(&self) -> impl Iterator<Item = &'static Row> {
        table::rows()
            .filter(|row| (row.when)(self) && (self.listens || matches!(row.action, Action::Fail(_))))
    }

    /// Which call has come to the listener.
    pub fn identify(&self, data: &libc::seccomp_data) -> Identified {
        let is_x86 = data.arch == ARCHITECTURE_X86;
        // A 64-bit process can make a 32-bit call, and the kernel then drops the upper half of each argument.
        let arguments = data.args.map(|argument| if is_x86 { argument as u32 as u64 } else { argument });
        let mut found = Identified { call: None, traced: None, pointer_size: if is_x86 { 4 } else { 8 } };
        let rows = table::rows().filter(|row| row.number(is_x86) == Some(data.nr as u32) && (row.when)(self));
        for row in rows.filter(|row| row.tests.iter().all(|test| test.holds(&arguments))) {
            match row.action {
                Action::Watch(decode) => found.call = found.call.or(Some(decode(arguments))),
                Action::Trace(decode) => found.traced = Some(decode(arguments)),
                Action::Fail(_) => {}
            }
        }
        found
    }
}

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;
const ARCHITECTURE_X86: u32 = 0x4000_0003;
/// The x32 calls start here. They would slip past the table's numbers.
const FIRST_FOREIGN_NUMBER: u32 = 0x4000_0000;

// Offsets in `struct seccomp_data`. On these little-endian machines an argument's low half comes first.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGUMENTS: u32 = 16;

/// A `sock_filter` that can be compared.
type Instruction = (u32, u32, u8, u8);
type Code = Vec<Instruction>;

const ALLOW: Instruction = answer(libc::SECCOMP_RET_ALLOW);

const fn answer(action: u32) -> Instruction {
    (BPF_RET | BPF_K, action, 0, 0)
}

fn fail(errno: i32) -> Instruction {
    answer(libc::SECCOMP_RET_ERRNO | errno as u32)
}

fn load(offset: u32) -> Instruction {
    (BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

/// Runs `body`, which ends in an answer, if the comparison comes out as `wanted`. Otherwise it goes on after that.
fn only_if(comparison: u32, value: u32, wanted: bool, body: Code) -> Code {
    let branch = |enter, skip| match wanted {
        true => (BPF_JMP | comparison | BPF_K, value, enter, skip),
        false => (BPF_JMP | comparison | BPF_K, value, skip, enter),
    };
    let mut code = Vec::with_capacity(body.len() + 2);
    match u8::try_from(body.len()) {
        Ok(length) => code.push(branch(0, length)),
        Err(_) => code.extend([branch(1, 0), (BPF_JMP | BPF_JA, body.len() as u32, 0, 0)]),
    }
    code.extend(body);
    code
}

fn clause(tests: &[Test], last: Instruction) -> Code {
    tests.iter().rev().fold(vec![last], |body, test| {
        let (argument, code) = match *test {
            Test::Is(argument, value) => (argument, only_if(BPF_JEQ, value, true, body)),
            Test::IsNot(argument, value) => (argument, only_if(BPF_JEQ, value, false, body)),
            Test::HasAny(argument, bits) => (argument, only_if(BPF_JSET, bits, true, body)),
            Test::Masked(argument, mask, value) => {
                let masked = vec![(BPF_ALU | BPF_AND | BPF_K, mask, 0, 0)];
                (argument, [masked, only_if(BPF_JEQ, value, true, body)].concat())
            }
        };
        [vec![load(ARGUMENTS + 8 * argument)], code].concat()
    })
}

/// A binary search over ranges, each given by its first number. The kernel runs the filter for every number
/// as it installs it, so a short path makes for a quick launch.
fn search(ranges: &[(u32, Code)]) -> Code {
    if let [(_, code)] = ranges {
        return code.clone();
    }
    let (low, high) = ranges.split_at(ranges.len() / 2);
    [only_if(BPF_JGE, high[0].0, false, search(low)), search(high)].concat()
}

fn sign(sign: Sign) -> Code {
    let asked = Test::Is(0, SIGN_OPTION);
    let digits = match sign {
        Sign::Inherited => return Code::new(),
        Sign::Plain => Vec::new(),
        Sign::WithScratch(id) => scratch_digits(id).to_vec(),
    };
    let digits =
        (1..).zip(digits).flat_map(|(place, digit)| clause(&[asked, Test::Is(1, place)], fail(digit)));
    digits.chain(clause(&[asked], fail(SIGN_ERRNO))).collect()
}

fn for_architecture(guards: &Guards, is_x86: bool) -> Code {
    let prctl = if is_x86 { table::X86_PRCTL } else { libc::SYS_prctl as u32 };
    let mut calls = BTreeMap::from([(prctl, sign(guards.sign))]);
    for (number, row) in guards.rows().filter_map(|row| Some((row.number(is_x86)?, row))) {
        let last = match row.action {
            Action::Fail(errno) => fail(errno),
            Action::Watch(_) | Action::Trace(_) => answer(libc::SECCOMP_RET_USER_NOTIF),
        };
        calls.entry(number).or_default().extend(clause(row.tests, last));
    }
    let mut ranges = BTreeMap::from([(0, vec![ALLOW]), (FIRST_FOREIGN_NUMBER, vec![fail(libc::ENOSYS)])]);
    ranges.extend(calls.keys().map(|number| (number + 1, vec![ALLOW])));
    for (number, mut code) in calls {
        code.extend((code.len() != 1).then_some(ALLOW));
        ranges.insert(number, code);
    }
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.dedup_by(|a, b| a.1 == b.1);
    let architecture = if is_x86 { ARCHITECTURE_X86 } else { ARCHITECTURE };
    only_if(BPF_JEQ, architecture, true, [vec![load(NUMBER)], search(&ranges)].concat())
}

fn assemble(code: Code) -> Vec<sock_filter> {
    code.into_iter().map(|(code, k, jt, jf)| sock_filter { code: code as u16, jt, jf, k }).collect()
}

fn program(guards: &Guards) -> Code {
    let mut code = vec![load(ARCH)];
    code.extend(for_architecture(guards, false));
    if cfg!(target_arch = "x86_64") {
        code.extend(for_architecture(guards, true));
    }
    code.push(answer(libc::SECCOMP_RET_KILL_PROCESS));
    code
}

pub fn filter(guards: &Guards) -> Vec<sock_filter> {
    assemble(shrink::share_answers(&program(guards)))
}

pub fn allow_all() -> Vec<sock_filter> {
    assemble(vec![ALLOW])
}
