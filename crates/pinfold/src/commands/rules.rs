//! `pinfold rules`

use std::path::Path;
use std::time::Duration;

use pinfold_gate::{List, Rule, Rules};
use pinfold_policy::text::{quoted, shown};
use pinfold_store::{Repair, Store, read_import};
use similar::TextDiff;

use crate::cli;
use crate::error::Error;
use crate::gate;
use crate::output::{self, say};

pub const FILE_IS_GONE: &str =
    "the rule file has gone; `pinfold rules repair` restores it as pinfold last saved it";

pub fn run(action: &cli::Rules) -> Result<i32, Error> {
    let open = super::begin_with_store;
    let add_to = |list, texts| add(&open()?.0, &Rules::of(list, parse(texts)?)).map(drop);
    match action {
        cli::Rules::Allow { rules } => add_to(List::Allow, rules),
        cli::Rules::Ask { rules } => add_to(List::Ask, rules),
        cli::Rules::Deny { rules } => add_to(List::Deny, rules),
        cli::Rules::Remove { rules } => remove(&open()?.0, parse(rules)?),
        cli::Rules::List { json } => list(*json),
        cli::Rules::Import { file } => open().and_then(|(store, home)| import(&store, file, &home)),
        cli::Rules::Repair => repair(&open()?.0),
    }?;
    Ok(0)
}

fn parse(texts: &[String]) -> Result<Vec<Rule>, Error> {
    texts.iter().map(|text| Ok(Rule::try_from(text.trim().to_owned())?)).collect()
}

/// Returns how many were new.
fn add(store: &Store, more: &Rules) -> Result<usize, Error> {
    let ((count, saved), kept) =
        store.change_rules(|rules| Ok::<_, Error>((rules.merge(more), rules.clone())))?;
    if let Some(kept) = kept {
        say(format_args!(
            "the rule file had gone, so this starts a new one; `pinfold rules import {}` brings the earlier rules back",
            quoted(&kept)
        ));
    }
    saved.advice(more).into_iter().for_each(say);
    Ok(count)
}

fn remove(store: &Store, unwanted: Vec<Rule>) -> Result<(), Error> {
    store
        .change_rules(|rules| match unwanted.iter().find(|rule| !rules.has(rule)) {
            Some(rule) => Err(Error::NoSuchRule(rule.clone())),
            None => {
                unwanted.iter().for_each(|rule| rules.remove(rule));
                Ok(())
            }
        })
        .map(drop)
}

fn list(as_json: bool) -> Result<(), Error> {
    let rules = match gate::rules_of_the_run()? {
        Some(rules) => rules,
        None => {
            let (store, _) = super::begin_with_store()?;
            if store.orphaned_rules().is_some() {
                say(FILE_IS_GONE);
            }
            store.load_rules()?
        }
    };
    rules.advice(&rules).into_iter().for_each(say);
    if as_json {
        return output::print_json(&rules.to_json());
    }
    output::print(
        rules.iter().map(|(list, rule)| format!("{:<5}  {rule}\n", list.to_string())).collect::<String>(),
    )
}

fn import(store: &Store, file: &Path, home: &Path) -> Result<(), Error> {
    let import = read_import(file, home)?;
    import.notes.iter().for_each(say);
    let (found, new) = (import.rules.iter().count(), add(store, &import.rules)?);
    output::print(format_args!("rules found: {found}, new: {new}, left out: {}\n", import.notes.len()))
}

fn repair(store: &Store) -> Result<(), Error> {
    let path = store.rules_file();
    match store.repair_rules()? {
        None => say(format_args!("{} needs no repair", shown(&path))),
        Some(Repair { kept, damaged, restored }) => {
            let lines =
                |text: &str| text.lines().map(|line| format!("{}\n", shown(line))).collect::<String>();
            let (damaged, restored) = (lines(&damaged), lines(&restored));
            let difference =
                TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&damaged, &restored);
            output::print(difference.unified_diff().header("damaged", "restored"))?;
            let kept =
                kept.map(|kept| format!("; the damaged file is now {}", shown(&kept))).unwrap_or_default();
            say(format_args!("restored {} as pinfold last saved it{kept}", shown(&path)));
        }
    }
    // Someone who is sent here by a denied call should not be left thinking that all is well.
    Ok(store.load_config().map(drop)?)
}
