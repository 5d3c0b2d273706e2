//! Generated repositories: one with many files, one with a long history, and clones.

use std::fs;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::fixture::Fixture;

const FILES: usize = 50_000;
const COMMITS: usize = 5_000;
/// The newest commits stay loose, as after some weeks of work.
const LOOSE_COMMITS: usize = 300;
const FILES_IN_HISTORY: usize = 200;

/// Of a length that makes the large index about 5 MB.
pub fn file_name(number: usize) -> String {
    format!("packages/part{:02}/src/unit{:02}/file{:02}.c", number / 1000, number / 25 % 40, number % 25)
}

pub fn shell(fixture: &Fixture, folder: &Path, script: &str) {
    let status =
        fixture.command(&["sh", "-ec", script]).current_dir(folder).stderr(Stdio::inherit()).status();
    assert!(status.unwrap().success(), "{script}");
}

/// Git reads each file that is as new as the index, to the second.
const LET_INDEX_AGE: &str = "sleep 1.1; git update-index --refresh --force-write-index; sync";

/// One commit of so many files. It is made when it is first asked for.
pub fn checkout(fixture: &Fixture, files: usize) -> PathBuf {
    let name = format!("checkout-{files}");
    let folder = fixture.project.with_file_name(&name);
    if !folder.exists() {
        one_commit(fixture, &name, files);
        shell(fixture, &folder, &format!("git reset -q --hard; {LET_INDEX_AGE}"));
    }
    folder
}

/// A large checkout, and a linked worktree of it.
pub fn large(fixture: &Fixture) -> [PathBuf; 2] {
    let folder = checkout(fixture, FILES);
    let linked = folder.with_file_name("linked");
    if !linked.exists() {
        shell(fixture, &folder, &format!("git worktree add -q ../linked; cd ../linked; {LET_INDEX_AGE}"));
    }
    [folder, linked]
}

/// Changes the first file of a checkout.
pub fn edit(checkout: &Path) {
    writeln!(fs::File::options().append(true).open(checkout.join(file_name(0))).unwrap(), "int n;").unwrap();
}

fn one_commit(fixture: &Fixture, name: &str, files: usize) -> PathBuf {
    let folder = init(fixture, name);
    import(fixture, &folder, 0..1, |_| {
        (0..files).map(|number| (number, format!("int n{number};\n"))).collect()
    });
    folder
}

/// A clone of a bare repository beside it, with one commit of so many files.
pub fn cloned(fixture: &Fixture, files: usize) -> PathBuf {
    let folder = one_commit(fixture, &format!("source-{files}"), files);
    shell(
        fixture,
        &folder,
        &format!("git clone -q --bare . ../{files}.git; git clone -q ../{files}.git ../{files}"),
    );
    folder.with_file_name(files.to_string())
}

/// Each commit changes one line of one file.
pub fn long_history(fixture: &Fixture) -> PathBuf {
    let folder = fixture.project.with_file_name("history");
    if folder.exists() {
        return folder;
    }
    init(fixture, "history");
    let change = |commit: usize| {
        let (file, round) = (commit % FILES_IN_HISTORY, commit / FILES_IN_HISTORY);
        let line = |line| format!("int file{file}_line{line} = {};\n", if line <= round { line } else { 0 });
        vec![(file, (0..100).map(line).collect())]
    };
    let packed = COMMITS - LOOSE_COMMITS;
    import(fixture, &folder, 0..packed, change);
    shell(fixture, &folder, "git repack -adfq; git config fastimport.unpackLimit 1000000");
    import(fixture, &folder, packed..COMMITS, change);
    shell(fixture, &folder, "git config --remove-section fastimport; git reset -q --hard");
    folder
}

pub fn init(fixture: &Fixture, name: &str) -> PathBuf {
    let folder = fixture.project.with_file_name(name);
    fs::create_dir(&folder).unwrap();
    shell(fixture, &folder, "git init -q -b main; mkdir -p .git/hooks");
    folder
}

/// `changes` gives the number and text of each file that a commit writes.
fn import(
    fixture: &Fixture,
    folder: &Path,
    commits: Range<usize>,
    changes: impl Fn(usize) -> Vec<(usize, String)>,
) {
    let mut command = fixture.command(&["git", "fast-import", "--quiet"]);
    let mut git = command.current_dir(folder).stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
    let mut stream = BufWriter::new(git.stdin.take().unwrap());
    for commit in commits.clone() {
        let time = 1_600_000_000 + commit * 3600;
        writeln!(stream, "commit refs/heads/main\ncommitter Bench <bench@example.test> {time} +0000")
            .unwrap();
        writeln!(stream, "data <<END\nChange {commit}\nEND").unwrap();
        if commit == commits.start && commit > 0 {
            writeln!(stream, "from refs/heads/main^0").unwrap();
        }
        for (file, text) in changes(commit) {
            writeln!(stream, "M 100644 inline {}\ndata {}\n{text}", file_name(file), text.len()).unwrap();
        }
    }
    drop(stream);
    assert!(git.wait().unwrap().success());
}
