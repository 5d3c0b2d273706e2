//! The rules for paths: the grants from shallow to deep, and then what must hold whatever they say.

use std::collections::{BTreeMap, BTreeSet};

use pinfold_policy::git::WritableNames;
use pinfold_policy::{Access, Grant, Grants, Policy, RealPath, Seed};

use super::Run;
use super::network::RESOLVER;
use super::rule::{Filter, Rule, Section, allow, deny};

/// No wildcard covers the last three.
const READ: &str = "file-read* process-exec* file-map-executable file-clone";
/// A hard link would give a file a second name, under other rules.
const WRITE: &str = "file-write* file-link file-ioctl";
const USE_DEVICE: &str = "file-read* file-write-data file-ioctl";

const DEVICES: [&str; 6] = ["dtracehelper", "null", "random", "tty", "urandom", "zero"];
/// The system marks the terminals that a sandbox has made for itself.
const OWN_TERMINALS: [Filter; 2] =
    [Filter::Plain(r#"(regex "^/dev/ttys[0-9]+$")"#), Filter::Named("extension", "com.apple.sandbox.pty")];

pub(super) fn sections(policy: &Policy, run: &Run<'_>) -> [Section; 4] {
    let control = Filter::UnixSocket("remote", Filter::Path(run.control_socket.clone()).into());
    [
        Section::new(
            "Grants, from shallow to deep",
            run.grants.iter().flat_map(|grant| rules_of(grant, policy, run)),
        ),
        Section::new("The supervisor", [allow("network-outbound", [control])]),
        Section::new("The way to what is granted", ways_in(policy, run)),
        Section::new(
            "Names that must stay",
            [deny("file-write-create file-write-unlink", fixed_names(policy, run))],
        ),
    ]
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Rights {
    reads: bool,
    writes: bool,
}

impl Rights {
    /// In a git dir, only the names that git needs are writable.
    fn of(grant: &Grant, policy: &Policy) -> Self {
        let writes = grant.access == Access::Write && policy.scope_at(&grant.path).is_none();
        Self { reads: grant.access.shows_real_files(), writes }
    }
}

/// Says only what differs from the grant around it.
fn rules_of(grant: &Grant, policy: &Policy, run: &Run<'_>) -> Vec<Option<Rule>> {
    let (own, outer) = (Rights::of(grant, policy), run.grants.enclosing(&grant.path));
    let (around, is_root) = (Rights::of(outer, policy), grant.path.is_root());
    // These two have opened single names, which may lie in this grant.
    let restates =
        is_root || policy.scope_at(&outer.path).is_some() || outer.access == Access::Private(Seed::Devices);
    let tree = || Filter::Tree(grant.path.clone());
    let mut rules = Vec::new();
    if restates || own.reads != around.reads {
        rules.push(Rule::filtered(own.reads, READ, [tree()]));
    }
    if restates || own.writes != around.writes {
        rules.push(Rule::filtered(own.writes, WRITE, [tree()]));
    }
    if own.writes != around.writes || is_root && own.writes {
        for (operations, end) in [("network-outbound", "remote"), ("network-bind network-inbound", "local")] {
            rules.push(Rule::filtered(own.writes, operations, [Filter::UnixSocket(end, tree().into())]));
        }
    }
    if policy.scope_at(&grant.path).is_some() {
        let is_ours = |names: &&WritableNames| run.grants.governing(&names.folder).path == grant.path;
        // One rule serves all submodules, since a compiled profile has a limit on its size.
        let mut alike: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for names in policy.git_names.iter().filter(is_ours).filter(|names| !names.patterns.is_empty()) {
            alike.entry((&names.patterns, &names.exceptions)).or_default().insert(&names.folder);
        }
        rules.extend(alike.into_iter().map(|((patterns, exceptions), folders)| {
            let below =
                |rests: &[_]| Filter::Below(folders.iter().copied().cloned().collect(), rests.to_vec());
            let filter = match exceptions.is_empty() {
                true => below(patterns),
                false => Filter::All(vec![below(patterns), Filter::Not(below(exceptions).into())]),
            };
            allow(WRITE, [filter])
        }));
    }
    if grant.access == Access::Private(Seed::Devices) {
        rules.extend(devices(grant, run));
    }
    rules
}

fn devices(folder: &Grant, run: &Run<'_>) -> [Option<Rule>; 3] {
    let path = |name| folder.path.child(name);
    // No later rule with a wildcard could take `file-write-data` back.
    let is_open = |device: &RealPath| run.grants.governing(device).path == folder.path;
    let devices = DEVICES.map(path).into_iter().chain(run.streams.terminals.iter().cloned()).filter(is_open);
    // Opening one of these duplicates a descriptor, and gives no more than that has.
    let descriptors = Some(path("fd")).filter(is_open).map(Filter::Tree);
    [
        // `ttyname` searches the folder, and `/dev/stdin` is a link.
        allow(
            "file-read*",
            ["", "autofs_nowait", "stderr", "stdin", "stdout"].map(|name| Filter::Path(path(name))),
        ),
        allow(USE_DEVICE, devices.map(Filter::Path).chain(descriptors)),
        allow(
            "file-read* file-write* file-ioctl",
            [Filter::Path(path("ptmx")), Filter::All(OWN_TERMINALS.into())],
        ),
    ]
}

/// The closed folders and links on the way to what is open, and to `more`. Resolving a path looks at each.
pub(crate) fn on_the_way<'a>(
    policy: &'a Policy,
    grants: &'a Grants,
    more: impl IntoIterator<Item = &'a RealPath>,
) -> BTreeSet<RealPath> {
    let open = grants.iter().filter(|grant| grant.access.shows_real_files()).map(|grant| &grant.path);
    let links = policy.links.iter().map(|link| &link.path);
    let lineages = open.chain(links).chain(&policy.shown_names).chain(more).flat_map(RealPath::lineage);
    lineages.filter(|path| !grants.governing(path).access.shows_real_files()).collect()
}

/// Metadata lists no folder, and reads no file.
fn ways_in(policy: &Policy, run: &Run<'_>) -> [Option<Rule>; 2] {
    let resolver = policy.network.is_open().then(|| RealPath::assume(RESOLVER));
    // Runtimes give up if they cannot look at their own streams.
    let closed =
        on_the_way(policy, run.grants, run.streams.files.iter().chain([run.control_socket]).chain(&resolver));
    [
        // The loader opens it, before any program starts.
        allow("file-read*", closed.get(&RealPath::root()).cloned().map(Filter::Path)),
        allow("file-read-metadata", closed.into_iter().map(Filter::Path)),
    ]
}

/// A link put in the place of a writable tree would lead the next run, or the user, elsewhere.
fn fixed_names(policy: &Policy, run: &Run<'_>) -> impl Iterator<Item = Filter> {
    let writable = run.grants.iter().filter(|grant| grant.access == Access::Write).map(|grant| &grant.path);
    let names: BTreeSet<_> = writable.chain(&policy.fixed_names).cloned().collect();
    names.into_iter().map(Filter::Path)
}
