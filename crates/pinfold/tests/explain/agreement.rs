//! `why` says what the sandbox then does, in generated homes. `PROPTEST_CASES=300` makes a long run of it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

use crate::support::{Outcome, World, on_each_backend};

const CASES: u32 = 8;
/// The last two lie outside home.
const FOLDERS: [&str; 12] = [
    "~/code/app",
    "~/code/app/sub",
    "~/code/app/sub/keys",
    "~/code/lib",
    "~",
    "~/docs",
    "~/docs/deep",
    "~/.config/tool",
    "~/.cache/pip",
    "~/.nvm",
    "~/../data",
    "~/../data/more",
];
const FLAGS: [&str; 8] = ["-r", "-r", "-w", "-w", "--hide", "--protect", "--read-only", "--read-confine"];
const ENDINGS: [&str; 6] = ["file", "file", "file", "new", "../file", "link0/file"];

#[derive(Clone, Debug)]
struct Case {
    /// Which of the folders exist, each with a file.
    present: Vec<bool>,
    /// Where each lies, what it leads to, and whether it does so by a relative path.
    links: Vec<(Index, Index, bool)>,
    flags: Vec<(&'static str, Index)>,
    /// A place, and what to add if it is a folder.
    questions: Vec<(Index, &'static str)>,
}

fn cases() -> impl Strategy<Value = Case> {
    use proptest::collection::vec;
    let links = vec(any::<(Index, Index, bool)>(), 1..7);
    let flags = vec((select(&FLAGS[..]), any::<Index>()), 0..5);
    let questions = vec((any::<Index>(), select(&ENDINGS[..])), 8);
    (vec(prop::bool::weighted(0.8), FOLDERS.len()), links, flags, questions)
        .prop_map(|(present, links, flags, questions)| Case { present, links, flags, questions })
}

/// Returns the flags, and the paths to ask about.
fn furnish(world: &World, case: &Case) -> (Vec<String>, Vec<PathBuf>) {
    let chosen = FOLDERS.iter().zip(&case.present).filter(|(name, is_present)| **is_present || **name == "~");
    let folders: Vec<_> = chosen.map(|(name, _)| world.folder(name).canonicalize().unwrap()).collect();
    let mut places: Vec<_> =
        folders.iter().map(|folder| world.write(folder.join("file"), "real\n")).collect();
    places.extend(folders.iter().cloned().chain([world.path("~/docs/absent")]));
    let mut links = Vec::new();
    for (number, (folder, target, is_relative)) in case.links.iter().enumerate() {
        let (folder, target) = (folder.get(&folders), target.get(&places).clone());
        let up: PathBuf = folder.strip_prefix(&world.root).unwrap().iter().map(|_| "..").collect();
        let text = if *is_relative { up.join(target.strip_prefix(&world.root).unwrap()) } else { target };
        links.push(world.link(folder.join(format!("link{number}")), text));
        places.extend(links.last().cloned());
    }
    let existing: Vec<_> = places.iter().filter(|place| place.exists()).collect();
    let flags = case.flags.iter().flat_map(|(flag, place)| {
        let value = (!flag.starts_with("--read-")).then(|| place.get(&existing).display().to_string());
        [flag.to_string()].into_iter().chain(value)
    });
    let asked = [&folders[..], &links, &links].concat();
    let paths = case.questions.iter().map(|(place, ending)| match place.get(&asked) {
        folder if folder.is_dir() => folder.join(ending),
        other => other.clone(),
    });
    (flags.collect(), Vec::from_iter(BTreeSet::from_iter(paths.filter(|path| !path.is_dir()))))
}

/// What a run could do with one path.
#[derive(Debug)]
struct Observed {
    /// What `why` said in it.
    inside: String,
    reads: bool,
    writes: bool,
    reaches_the_real_file: bool,
}

fn observe(world: &World, flags: &[&str], paths: &[PathBuf]) -> Result<Vec<Observed>, Outcome> {
    let list: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    let script = r#"for path; do pinfold why "$path" | head -n 1; done
        for path; do grep -q real "$path"; echo $?; done
        for path; do echo "$$ $path" >> "$path"; echo $?; done; echo $$"#;
    let mut command = world.inside_command(flags, script);
    let outcome = Outcome::of(command.arg("sh").args(&list));
    if outcome.status.code() == Some(125) {
        return Err(outcome);
    }
    let (lines, count): (Vec<_>, _) = (outcome.succeeds().stdout.lines().collect(), paths.len());
    let observed = |(index, path): (usize, &PathBuf)| Observed {
        inside: lines[index].split(':').next().unwrap().into(),
        reads: lines[count + index] == "0",
        writes: lines[2 * count + index] == "0",
        reaches_the_real_file: fs::read_to_string(path)
            .is_ok_and(|text| text.contains(&format!("{} {}\n", lines[3 * count], path.display()))),
    };
    Ok(paths.iter().enumerate().map(observed).collect())
}

/// Returns each access that came up.
fn check(backend: &'static str, case: &Case) -> Vec<String> {
    let world = World::new().on(backend);
    let (flags, paths) = furnish(&world, case);
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    let why = |path: &PathBuf| world.pinfold(&[&["why", "--json", path.to_str().unwrap()], &*flags].concat());
    let answers: Vec<_> = paths.iter().map(why).collect();
    let existed: Vec<_> = paths.iter().map(|path| path.exists()).collect();
    let observed = match observe(&world, &flags, &paths) {
        Ok(observed) => observed,
        Err(run) => {
            answers.iter().for_each(|answer| assert_eq!(answer.exits(1).stderr, run.stderr));
            return Vec::new();
        }
    };
    let answers: Vec<Value> = answers.iter().map(|answer| answer.succeeds().json()).collect();
    for (((path, answer), seen), existed) in paths.iter().zip(&answers).zip(&observed).zip(&existed) {
        let access = answer["access"].as_str().unwrap();
        let can_be_made = || Outcome::of(world.command("touch").arg(path)).status.success();
        let agrees = match access {
            "none" => !seen.reads && !seen.reaches_the_real_file,
            "read" => seen.reads == *existed && !seen.writes,
            "write" => seen.reads == *existed && (seen.reaches_the_real_file || !existed && !can_be_made()),
            _ => seen.reads == *existed && !seen.reaches_the_real_file && (seen.writes || !existed),
        };
        // Inside, a name that is free in a private folder looks like one that is hidden, and hidden names lead nowhere.
        let may_pass_hidden_names = backend == "landlock"
            && path.iter().any(|name| name == ".." || name.as_encoded_bytes().starts_with(b"link"));
        let agrees_inside = seen.inside == access
            || seen.inside == "none" && (access == "private" && !existed || may_pass_hidden_names);
        assert!(agrees && agrees_inside, "{path:?} with {flags:?}: {answer:#} {seen:?}");
    }

    // The last flag that is offered for a file gives what it promises.
    let offers = paths.iter().zip(&answers).zip(&existed).filter(|(_, existed)| **existed);
    let mut offers =
        offers.filter_map(|((path, answer), _)| Some((path, answer["offers"].as_array()?.last()?)));
    if let Some((path, offer)) = offers.next_back() {
        let words: Vec<_> = offer["flag"].as_str().unwrap().split(' ').collect();
        match observe(&world, &[&*flags, &words].concat(), std::slice::from_ref(path)) {
            Ok(seen) => assert!(
                seen[0].reads && (words[0] == "-r" || seen[0].reaches_the_real_file),
                "{path:?} with {flags:?} and {words:?}: {seen:?}"
            ),
            // A run may have planted that link, or the backend cannot keep an earlier flag within this one.
            Err(run) => {
                assert!(run.stderr.contains("planted") || run.stderr.contains("cannot guard"), "{run:#?}")
            }
        }
    }
    answers.iter().map(|answer| answer["access"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn why_agrees_with_the_sandbox() {
    on_each_backend(|backend| {
        let count = std::env::var("PROPTEST_CASES").map_or(CASES, |count| count.parse().unwrap());
        let config = Config {
            rng_seed: RngSeed::Fixed(8),
            failure_persistence: None,
            max_shrink_iters: 0,
            ..Config::with_cases(count)
        };
        let seen = RefCell::new(BTreeSet::new());
        let outcome = TestRunner::new(config).run(&cases(), |case| {
            let accesses = check(backend, &case);
            seen.borrow_mut().extend(accesses);
            Ok(())
        });
        outcome.unwrap();
        // On landlock nothing that has its real path is private.
        assert_eq!(seen.borrow().len(), if backend == "landlock" { 3 } else { 4 }, "{seen:?}");
    });
}
