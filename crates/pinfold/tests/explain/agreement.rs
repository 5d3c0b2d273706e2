//! `why` says what the sandbox then does, in generated homes. `PINFOLD_TEST_CASES=300` makes a long run of it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Outcome, World, on_each_backend};

const CASES: u64 = 8;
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

/// Makes folders that each have a file, and links. Returns run flags, and paths to ask about.
fn furnish(world: &World, random: &mut Rng) -> (Vec<String>, Vec<PathBuf>) {
    let chosen = FOLDERS.iter().filter(|name| random.u8(..5) > 0 || **name == "~");
    let folders: Vec<_> = chosen.map(|name| world.folder(name).canonicalize().unwrap()).collect();
    let mut places: Vec<_> =
        folders.iter().map(|folder| world.write(folder.join("file"), "real\n")).collect();
    places.extend(folders.iter().cloned().chain([world.path("~/docs/absent")]));
    let mut links = Vec::new();
    for number in 0..random.u8(1..7) {
        let (folder, target) = (random.choice(&folders).unwrap(), random.choice(&places).unwrap().clone());
        let up: PathBuf = folder.strip_prefix(&world.root).unwrap().iter().map(|_| "..").collect();
        let text = if random.bool() { up.join(target.strip_prefix(&world.root).unwrap()) } else { target };
        links.push(world.link(folder.join(format!("link{number}")), text));
        places.extend(links.last().cloned());
    }
    places.retain(|place| place.exists());
    let mut flags = Vec::new();
    for _ in 0..random.u8(..5) {
        let flag = random.choice(FLAGS).unwrap();
        flags.push(flag.to_owned());
        flags.extend(
            (!flag.starts_with("--read-")).then(|| random.choice(&places).unwrap().display().to_string()),
        );
    }
    let asked = [&folders[..], &links, &links].concat();
    let paths = (0..8).map(|_| match random.choice(&asked).unwrap() {
        folder if folder.is_dir() => folder.join(random.choice(ENDINGS).unwrap()),
        other => other.clone(),
    });
    (flags, Vec::from_iter(BTreeSet::from_iter(paths.filter(|path| !path.is_dir()))))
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
fn check(backend: &'static str, seed: u64) -> Vec<String> {
    println!("seed {seed}");
    let world = World::new().on(backend);
    let (flags, paths) = furnish(&world, &mut Rng::with_seed(seed));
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
        let count = std::env::var("PINFOLD_TEST_CASES").map_or(CASES, |count| count.parse().unwrap());
        let seen: BTreeSet<_> = (0..count).flat_map(|seed| check(backend, seed)).collect();
        // On landlock nothing that has its real path is private.
        assert_eq!(seen.len(), if backend == "landlock" { 3 } else { 4 }, "{seen:?}");
    });
}
