//! What `--trace` says at exit.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use super::variable::is_credential;
use super::{Attempt, Caution, Sight};
use crate::network::Bar;
use crate::text::shown;
use crate::{Cause, Mend, Origin, RealPath, Refusal, Refusals, Topic, Variables};

/// In each group. A flag is offered only for what has a line.
const MOST_LINES: usize = 30;
/// Of one folder, that get a flag each.
const MOST_FILES: usize = 12;
/// Each shell sets these anew.
const SHELLS_OWN: [&str; 3] = ["OLDPWD", "SHLVL", "_"];

pub struct Summary {
    pub lines: Vec<String>,
    /// Ready to paste. Empty if nothing is to be offered.
    pub flags: String,
}

/// Refusals that have one mend.
struct Entry<'a> {
    first: &'a Refusal,
    count: usize,
    mend: &'a Mend,
    caution: Option<Caution>,
}

fn path_of(mend: &Mend) -> Option<&Path> {
    if let Mend::Read(path) | Mend::Write(path) = mend { Some(path) } else { None }
}

/// Whether `wider` opens all that `mend` does.
fn covers(wider: &Mend, mend: &Mend) -> bool {
    match (wider, mend) {
        (Mend::Write(outer), Mend::Read(inner) | Mend::Write(inner))
        | (Mend::Read(outer), Mend::Read(inner)) => inner.starts_with(outer),
        _ => false,
    }
}

/// A command that could get a flag pasted by asking would ask for these.
fn is_offered(mend: &Mend, caution: Option<Caution>) -> bool {
    matches!(
        (mend, caution),
        (Mend::Read(_) | Mend::Write(_) | Mend::Flag(_), None) | (Mend::Write(_), Some(Caution::Wide))
    )
}

/// Many files of one folder get one flag, unless that calls for caution.
fn by_folders(sight: &Sight<'_>, refusals: &Refusals) -> Vec<Refusal> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, refusal) in refusals.iter().enumerate().filter(|(_, it)| it.caution().is_none()) {
        let folder = path_of(&refusal.mend).and_then(Path::parent);
        groups.entry((folder, matches!(refusal.mend, Mend::Write(_)))).or_default().push(index);
    }
    let mut widened: Vec<_> = refusals.iter().cloned().collect();
    for ((folder, writes), indices) in groups {
        let flags: BTreeSet<_> = indices.iter().map(|index| widened[*index].mend.to_string()).collect();
        let Some(way) = folder.filter(|_| flags.len() > MOST_FILES).map(|folder| sight.follow(folder, true))
        else {
            continue;
        };
        if let (mend @ (Mend::Read(_) | Mend::Write(_)), None) = sight.remedy(&way, &way.end.path, writes) {
            indices.iter().for_each(|index| widened[*index].mend = mend.clone());
        }
    }
    widened
}

fn entries(refusals: &[Refusal]) -> Vec<Entry<'_>> {
    let leads_deeper = |refusal: &Refusal| {
        let is_look = matches!(refusal.origin, Cause::Denied { attempt: Attempt::Look, .. });
        let folder = path_of(&refusal.mend).filter(|_| is_look);
        let mut others = refusals.iter().filter_map(|other| path_of(&other.mend));
        folder.is_some_and(|folder| others.any(|other| other != folder && other.starts_with(folder)))
    };
    // A grant of what lies in a folder shows the folder too.
    let listed: Vec<_> = refusals.iter().filter(|refusal| !leads_deeper(refusal)).collect();
    let would_open_a_login = |mend: &Mend| {
        listed.iter().any(|it| it.caution() == Some(Caution::Credential) && covers(mend, &it.mend))
    };
    let cautions: Vec<_> = listed
        .iter()
        .map(|it| if would_open_a_login(&it.mend) { Some(Caution::Credential) } else { it.caution() })
        .collect();
    let mut entries: Vec<Entry<'_>> = Vec::new();
    for (refusal, own) in listed.iter().zip(&cautions) {
        let (mut mend, mut caution) = (&refusal.mend, *own);
        for (other, its) in listed.iter().zip(&cautions).filter(|_| is_offered(&refusal.mend, *own)) {
            if is_offered(&other.mend, *its) && covers(&other.mend, mend) {
                (mend, caution) = (&other.mend, *its);
            }
        }
        let is_alike = |entry: &&mut Entry<'_>| {
            (entry.first.topic(), entry.mend) == (refusal.topic(), mend)
                && (!matches!(mend, Mend::Advice(_)) || entry.first.subject == refusal.subject)
        };
        match entries.iter_mut().find(is_alike) {
            Some(entry) => entry.count += usize::from(entry.first.subject != refusal.subject),
            None => entries.push(Entry { first: refusal, count: 1, mend, caution }),
        }
    }
    entries
}

impl Entry<'_> {
    fn line(&self) -> String {
        let Self { first, count, mend, caution } = self;
        let more = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        let origin = match &first.origin {
            Cause::Denied { origin: origin @ Origin::Granted(_), .. } => format!(" (read-only, as {origin})"),
            Cause::Denied { origin: Origin::ProjectParent, .. } => " (beside the project)".into(),
            Cause::Denied { origin, .. } => format!(" ({origin})"),
            Cause::Network(Bar::Unlisted) => String::new(),
            Cause::Network(Bar::Address(address, range)) => {
                format!(" (it leads to the {range} address {address})")
            }
            _ => return first.to_string(),
        };
        let warning = match caution {
            None => String::new(),
            Some(caution) if is_offered(mend, Some(*caution)) || matches!(mend, Mend::Advice(_)) => {
                format!(" [{caution}]")
            }
            Some(caution) => format!(" [{caution}; not among the flags below]"),
        };
        let makes = matches!(first.origin, Cause::Denied { attempt: Attempt::Create | Attempt::Save, .. });
        let is_for_folder = path_of(mend).is_some_and(|path| first.subject != RealPath::assume(path).into());
        let narrower = match caution {
            Some(Caution::Wide | Caution::RunsOutside) if makes && is_for_folder => {
                "create it outside and grant only that, or else "
            }
            _ => "",
        };
        format!("{}{more}{origin}{warning}: {narrower}{mend}", first.subject)
    }
}

impl Summary {
    /// `outside` has the user's variables, and `inside` the command's.
    pub fn new(sight: &Sight<'_>, refusals: &Refusals, [outside, inside]: [&Variables; 2]) -> Self {
        let widened = by_folders(sight, refusals);
        let (mut entries, mut lines, mut flags) = (entries(&widened), Vec::new(), Vec::new());
        entries.sort_by_key(|entry| (entry.first.topic(), entry.caution == Some(Caution::Cache)));
        let mut unlisted = refusals.dropped;
        for group in entries.chunk_by(|a, b| a.first.topic() == b.first.topic()) {
            lines.push(format!("refused {}:", group[0].first.topic().heading()));
            for entry in group.iter().take(MOST_LINES) {
                lines.push(format!("  {}", entry.line()));
                let flag = entry.mend.to_string();
                flags.extend(
                    (is_offered(entry.mend, entry.caution) && !flags.contains(&flag)).then_some(flag),
                );
            }
            unlisted += group.iter().skip(MOST_LINES).map(|entry| entry.count as u64).sum::<u64>();
        }
        lines.extend((unlisted > 0).then(|| format!("and {unlisted} more refusals")));
        let for_logins = |entry: &Entry<'_>| match &entry.first.subject {
            crate::Subject::Path(path) => crate::lending::advice_on(path),
            _ => None,
        };
        lines.extend(entries.iter().find_map(for_logins).map(String::from));
        let dropped = outside
            .keys()
            .filter(|name| !inside.contains_key(*name) && !SHELLS_OWN.iter().any(|own| name == own));
        let (logins, others): (Vec<&OsString>, _) = dropped.partition(|name| is_credential(name));
        if logins.len() + others.len() > 0 {
            lines.push(format!("dropped {}, of which -e NAME passes one:", Topic::Variable.heading()));
        }
        for (label, names) in [("", others), ("[credentials] ", logins)] {
            let names: Vec<_> = names.iter().map(|name| shown(name).to_string()).collect();
            lines.extend((!names.is_empty()).then(|| format!("  {label}{}", names.join(" "))));
        }
        let flags = flags.join(" ");
        lines.extend(sight.policy.flag_in_the_way(&flags).map(String::from));
        Self { lines, flags }
    }
}
