//! The places that a call reads and changes.

use std::path::{Path, PathBuf};

use pinfold_policy::Kind;

use super::guesses::Guesser;
use crate::options::Arguments;
use crate::risk::{Effect, touches};
use crate::rule::{Unknowns, spells_word};
use crate::scene::{Place, Scene, Trouble};
use crate::shell::{Line, Part, Word};
use crate::{Agent, Call};

/// Whether a line is taken to see this variable as the gate does.
fn is_known(variable: &str) -> bool {
    variable == "XDG_CONFIG_HOME" || Agent::ALL.iter().any(|agent| agent.settings_variable() == variable)
}

pub struct Touch {
    pub effect: Effect,
    pub place: Place,
    /// It is named by a file tool, and not by a shell command.
    pub is_by_tool: bool,
}

#[derive(Default)]
pub struct Touches {
    pub certain: Vec<Touch>,
    /// Where words that are not fully known may lead.
    pub guessed: Vec<Touch>,
}

/// What only a path rule could object to is left out, unless `for_rules`.
pub fn touched(call: &Call, line: &Line, scene: &Scene<'_>, for_rules: bool) -> Result<Touches, Trouble> {
    let commands = &line.commands;
    let guesser = for_rules.then(|| Guesser::new(line));
    let start =
        || scene.facts.expand(call.folder.as_deref().unwrap_or("").as_ref(), scene.working_directory());
    let mut found = Touches::default();
    for (effect, paths) in [(Effect::Read, &call.reads), (Effect::Write, &call.writes)] {
        for path in paths {
            let place = scene.place(&scene.facts.expand(path.as_ref(), &start()))?;
            found.certain.push(Touch { effect, place, is_by_tool: true });
        }
    }

    // Where each `cd` leads, if that is known.
    let mut moves: Vec<Option<PathBuf>> = Vec::with_capacity(commands.len());
    let mut last_popd = None;
    for (index, command) in commands.iter().enumerate() {
        let folder = || match command.moved_by {
            Some(by) if last_popd > Some(by) => None,
            Some(by) => moves.get(by)?.clone(),
            None => Some(start()),
        };
        for (effect, word) in touches(command) {
            scene.spend_on_text(word.to_string().len())?;
            if effect == Effect::Read && !for_rules {
                continue;
            }
            add(&mut found.certain, &word, effect, folder(), scene)?;
            let Some(guesser) = guesser.as_ref().filter(|_| effect != Effect::Unknown) else { continue };
            if effect == Effect::RemoveTree && word.parts.last() == Some(&Part::Glob("*".into())) {
                // `folder/*` has been taken for the folder, and a rule may be about a name in it.
                add(&mut found.certain, &word, Effect::Remove, folder(), scene)?;
            }
            for (word, folder) in guesser.guess(&word, folder(), &start(), scene)? {
                add(&mut found.guessed, &word, effect, Some(folder), scene)?;
            }
        }
        let moved = match command.words.split_first().map(|(program, words)| (program.text(), words)) {
            Some((Some("cd" | "pushd"), words)) => match Arguments::new(words).operands().next() {
                None => Some(scene.facts.home.clone()),
                Some(word) if word.text() == Some("-") => None,
                Some(word) => expand(word, Effect::Read, folder(), scene)?.pop().map(|(path, _)| path),
            },
            Some((Some("popd"), _)) => last_popd.replace(index).and(None),
            _ => None,
        };
        scene.spend(moved.as_ref().map_or(0, |path| path.components().count()))?;
        moves.push(moved);
    }
    Ok(found)
}

fn add(
    touches: &mut Vec<Touch>,
    word: &Word,
    effect: Effect,
    folder: Option<PathBuf>,
    scene: &Scene<'_>,
) -> Result<(), Trouble> {
    for (path, effect) in expand(word, effect, folder, scene)? {
        touches.extend(place_of(&path, effect, scene)?.map(|place| Touch {
            effect,
            place,
            is_by_tool: false,
        }));
    }
    Ok(())
}

/// `None` for a word that the command could not open either. Many are no paths at all.
fn place_of(path: &Path, effect: Effect, scene: &Scene<'_>) -> Result<Option<Place>, Trouble> {
    let goes_through = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let found = match (effect, path.parent().zip(path.file_name())) {
        (Effect::Remove | Effect::RemoveTree, Some((folder, name))) if !goes_through => {
            scene.place(folder).map(|place| {
                let targets = place.targets.iter().map(|target| target.child(name)).collect();
                Place { spelt: place.spelt.child(name), targets, links: place.links }
            })
        }
        _ => scene.place(path),
    };
    match found {
        Err(Trouble::Path { .. }) => Ok(None),
        other => other.map(Some),
    }
}

/// What `part` stands for in a command that works in `folder`, if that is known.
pub fn known_text<'a>(part: &'a Part, folder: Option<&'a Path>, scene: &'a Scene<'_>) -> Option<&'a str> {
    match part {
        Part::Text(text) | Part::Glob(text) => Some(text),
        Part::Variable { name, .. } if name == "HOME" => scene.facts.home.to_str(),
        Part::Variable { name, .. } if name == "PWD" => folder?.to_str(),
        Part::Variable { name, .. } if is_known(name) => scene.facts.variable(name)?.to_str(),
        Part::Variable { .. } | Part::Unknown { .. } => None,
    }
}

/// The paths that `word` stands for now. Where its end is unknown, that is the folder before it.
fn expand(
    word: &Word,
    effect: Effect,
    folder: Option<PathBuf>,
    scene: &Scene<'_>,
) -> Result<Vec<(PathBuf, Effect)>, Trouble> {
    scene.spend_on_text(folder.as_ref().map_or(0, |folder| folder.as_os_str().len()))?;
    let mut names = vec![Word::default()];
    let mut is_cut = false;
    for part in &word.parts {
        if matches!(part, Part::Glob(_)) {
            names.last_mut().into_iter().for_each(|name| name.parts.push(part.clone()));
            continue;
        }
        let Some(text) = known_text(part, folder.as_deref(), scene) else {
            is_cut = true;
            names.pop();
            break;
        };
        scene.spend_on_text(text.len())?;
        for (index, piece) in text.split('/').enumerate() {
            names.extend((index > 0).then(Word::default));
            names.last_mut().into_iter().for_each(|name| name.parts.extend(Word::literal(piece).parts));
        }
    }
    let start = match names.as_slice() {
        [] => None,
        [first] if first.parts.is_empty() && !is_cut => None,
        [first, ..] if first.parts.is_empty() => Some("/".into()),
        _ => folder,
    };
    scene.spend(names.len())?;
    let is_all_of_a_folder = names.last().is_some_and(|name| name.parts == [Part::Glob("*".into())]);
    if is_all_of_a_folder && effect == Effect::RemoveTree && !is_cut {
        names.pop();
        names.push(Word::default());
    }
    let mut paths = Vec::from_iter(start);
    for name in &names {
        if name.parts.iter().all(|part| matches!(part, Part::Text(_))) {
            let name = name.to_string();
            scene.spend(paths.len())?;
            scene.spend_on_text(paths.len() * name.len())?;
            paths.iter_mut().for_each(|path| path.push(&name));
        } else {
            paths = matching(&paths, name, scene)?;
        }
    }
    let effect = if is_cut && effect != Effect::Read { Effect::Write } else { effect };
    Ok(paths.into_iter().map(|path| (path, effect)).collect())
}

fn matching(folders: &[PathBuf], pattern: &Word, scene: &Scene<'_>) -> Result<Vec<PathBuf>, Trouble> {
    let mut found = Vec::new();
    for folder in folders {
        // A shell finds nothing in a folder that cannot be listed.
        let entries: Vec<(_, Kind)> = scene
            .follow(folder)
            .and_then(|real| scene.resolver.host.list(&real).ok())
            .into_iter()
            .flatten()
            .collect();
        scene.spend(1 + entries.len())?;
        for (name, _) in entries {
            let text = name.to_string_lossy();
            if (!text.starts_with('.') || pattern.prefix().starts_with('.'))
                && spells_word(&text, pattern, Unknowns::Helpful)
            {
                found.push(folder.join(&name));
            }
        }
    }
    Ok(found)
}
