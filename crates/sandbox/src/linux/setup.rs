//! The Linux part of a plan: the mounts, what the seccomp filter guards, and which guarantees that leaves short.

use pinfold_policy::network::{Mode, Network};
use pinfold_policy::{Access, Backend, GitFilter, Guarantee, Guarantees, Kind, Level, Policy, RealPath};

use super::mounts::Mounts;
use super::ruleset::{
    FIRST_ABI_WITH_SCOPES, FIRST_ABI_WITH_SOCKETS, FIRST_ABI_WITH_TCP, FIRST_ABI_WITH_TRUNCATION,
};
use super::seccomp::{Guards, Sign};
use super::{Abilities, bubblewrap, streams};
use crate::{Error, Machine, Plan, inside};

pub(crate) struct Setup {
    pub landlock_abi: u32,
    pub(super) guards: Guards,
    pub(super) view: Viewing,
    /// Hidden files that open as empty.
    pub(super) blanks: Vec<RealPath>,
    /// The supervisor cannot take a socket from the command, and so keeps a copy of each that it makes.
    pub(super) holds_sockets: bool,
    /// Why calls are not traced, though they are to be.
    pub(super) untraced: Option<&'static str>,
}

/// Who makes what the command sees.
pub(super) enum Viewing {
    Native(Mounts),
    Bubblewrap {
        program: RealPath,
        mounts: Mounts,
    },
    /// It sees the host's own files, and Landlock alone keeps it from them.
    Host,
}

impl Setup {
    pub fn new(
        plan: &mut Plan,
        policy: &Policy,
        machine: &Machine,
        abilities: &Abilities,
    ) -> Result<Self, Error> {
        let (Machine { facts, files, .. }, abi) = (machine, abilities.landlock_abi()?);
        let view = match policy.backend {
            Backend::Native => Viewing::Native(Mounts::new(policy, facts, plan)),
            Backend::Bubblewrap => Viewing::Bubblewrap {
                program: bubblewrap::find(policy, files)?,
                mounts: Mounts::new(policy, facts, plan),
            },
            _ => Viewing::Host,
        };
        let shares_host = matches!(view, Viewing::Host);
        let git = policy.git_filter == GitFilter::Broker && !policy.git_scopes.is_empty();
        let sought = plan.redirect.iter().flat_map(|redirect| &redirect.policy.sought_above);
        let blanks: Vec<_> = sought.filter(|file| file.exists()).cloned().collect();
        let mut guards = Guards {
            listens: false,
            sign: match &plan.redirect {
                _ if inside::is_inside() => Sign::Inherited,
                Some(redirect) => Sign::WithScratch(redirect.scratch.id),
                None => Sign::Plain,
            },
            execs: policy.denies_programs,
            git,
            stand_ins: git && policy.git_scopes.iter().any(|scope| scope.hides_signing(files)),
            shares_host,
            blanks: !blanks.is_empty(),
            // bwrap cannot make a device read-only, and root owns them.
            attributes: shares_host || policy.backend == Backend::Bubblewrap && facts.is_root,
            truncation: shares_host && abi < FIRST_ABI_WITH_TRUNCATION,
            signals: shares_host && abi < FIRST_ABI_WITH_SCOPES,
            sockets: abi < FIRST_ABI_WITH_SOCKETS,
            network: !policy.network.is_open(),
            traces: policy.traces,
        };
        let obstacle = match guards.wants_listener() {
            false => None,
            true if shares_host => abilities.obstacle_without_namespace(),
            true => abilities.obstacle_to_listening(),
        };
        lower_for_pipes(policy, &mut plan.guarantees);
        lower_for_sockets(&mut guards, obstacle, abilities, abi, &mut plan.guarantees);
        guards.listens = obstacle.is_none() && guards.wants_listener();
        plan.checks_execs = guards.execs && guards.listens;
        lower(&guards, obstacle, abi, &mut plan.guarantees);
        if guards.network {
            lower_for_network(&guards, obstacle, abi, &policy.network, &mut plan.guarantees)?;
        }
        let holds_sockets = guards.shares_network() && !abilities.can_take_descriptors();
        Ok(Self {
            landlock_abi: abi,
            guards,
            view,
            blanks,
            holds_sockets,
            untraced: obstacle.filter(|_| guards.traces),
        })
    }

    pub fn method_at(&self, path: &RealPath) -> Option<String> {
        let (Viewing::Native(mounts) | Viewing::Bubblewrap { mounts, .. }) = &self.view else { return None };
        mounts.steps.iter().find(|step| step.target == *path).map(|step| step.source.to_string())
    }
}

fn lower_for_sockets(
    guards: &mut Guards,
    obstacle: Option<&str>,
    abilities: &Abilities,
    abi: u32,
    guarantees: &mut Guarantees,
) {
    if !guards.sockets {
        return;
    }
    let forbidden =
        || (!abilities.can_take_descriptors()).then_some("an enclosing sandbox forbids pidfd_getfd");
    let Some(why) = obstacle.or_else(forbidden) else { return };
    guards.sockets = false;
    let reachable = match (guards.shares_host, abi < FIRST_ABI_WITH_SCOPES) {
        (true, _) => "unix sockets",
        (false, true) => "abstract sockets, and sockets in readable folders,",
        (false, false) => "sockets in readable folders",
    };
    let level = if guards.shares_host && abi < FIRST_ABI_WITH_SCOPES { Level::None } else { Level::Partial };
    let reason = format!(
        "the host's {reachable} can be reached, since Landlock has ABI {abi}, and not {FIRST_ABI_WITH_SOCKETS}, \
         and {why}"
    );
    guarantees.lower(Guarantee::Sockets, level, reason);
}

fn lower_for_pipes(policy: &Policy, guarantees: &mut Guarantees) {
    for pipe in policy.grants.iter().filter(|grant| grant.kind == Kind::Pipe && grant.access == Access::Read)
    {
        let reason = format!("{} is a named pipe, which a read-only mount leaves writable", pipe.path);
        guarantees.lower(Guarantee::Writes, Level::Partial, reason);
    }
}

fn lower_for_network(
    guards: &Guards,
    obstacle: Option<&'static str>,
    abi: u32,
    network: &Network,
    guarantees: &mut Guarantees,
) -> Result<(), Error> {
    let mut partial = |reason: String| guarantees.lower(Guarantee::Network, Level::Partial, reason);
    if let Some(name) = streams::on_the_network() {
        partial(format!(
            "{name} is a socket of the host's network, which the command could connect elsewhere"
        ));
    }
    let has_passages = network.mode == Mode::Allowlist || network.has_ports();
    match obstacle {
        _ if !guards.shares_host => {}
        Some(why) if has_passages => return Err(Error::UnwatchedNetwork(why)),
        Some(why) => partial(format!("the command has no loopback of its own, since {why}")),
        None => {
            let lacking = if abi < FIRST_ABI_WITH_TCP { "UDP or IPv6" } else { "UDP" };
            partial(format!(
                "the command's own servers lie on the host's loopback, and it has no {lacking} there"
            ));
            if abi < FIRST_ABI_WITH_TCP && !guards.sockets {
                partial("a program that races the check can reach this host's own servers".into());
            }
        }
    }
    Ok(())
}

/// `obstacle` is why the run has no listener, though it wants one.
fn lower(guards: &Guards, obstacle: Option<&str>, abi: u32, guarantees: &mut Guarantees) {
    let mut partial = |guarantee, reason: String| guarantees.lower(guarantee, Level::Partial, reason);
    if guards.shares_host {
        let reason = "outside command lines can be read, and SIGKILL to both of pinfold's processes leaves the \
                      command's children running";
        partial(Guarantee::Processes, reason.into());
    } else if abi < FIRST_ABI_WITH_SCOPES {
        let what = "a signal to the command's own process group can reach the caller";
        partial(
            Guarantee::Processes,
            format!("{what}, since this kernel's Landlock has ABI {abi}, and not {FIRST_ABI_WITH_SCOPES}"),
        );
    }
    let Some(why) = obstacle else { return };
    if guards.shares_host {
        let attributes = if guards.truncation { "mode, times and length" } else { "mode and times" };
        let what = format!(
            "any of your files' {attributes} can be changed, and /dev/shm and /dev/pts are the host's"
        );
        partial(Guarantee::Writes, format!("{what}, since {why}"));
        let harm = if guards.signals { "signalled" } else { "slowed or limited" };
        partial(
            Guarantee::Processes,
            format!("outside processes can be {harm}, and your other terminals read"),
        );
    } else if guards.attributes {
        partial(Guarantee::Writes, format!("root can change the mode of the usual devices, since {why}"));
    }
    if guards.execs {
        let reason = format!("programs are not checked against the deny rules as they start, since {why}");
        guarantees.lower(Guarantee::Commands, Level::None, reason);
    }
}
