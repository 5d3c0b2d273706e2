//! pinfold reads an index as git does.

mod git_support;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{fs, io};

use git_support::{Scratch, seeded};
use pinfold_policy::git::index::{Fault, HashKind, Nested, check, nested};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

const FILE: u32 = 0o100_644;
const GITLINK: u32 = 0o160_000;
const FOLDER: u32 = 0o040_000;

/// `stage MODE STAGE PATH...` adds entries that need no files.
const STAGE: &str = r#"stage() {
    mode=$1 number=$2; shift 2
    for path; do printf "$mode $(git rev-parse HEAD:a/xgit/f) $number\t%s\n" "$path"; done |
        git update-index --index-info
}"#;
const THREADS: &str = "git config index.threads 4; stage 100644 0 new";
const SPLIT: &str = "git config splitIndex.maxPercentChange 100; stage 100644 0 $(seq 200)
    git update-index --split-index
    stage 160000 0 a/xgit/f 99 added; stage 100644 0 sub $(seq 100 199); stage 0 0 a/sub";

fn repository(hash: HashKind, version: u32, script: &str) -> Scratch {
    let scratch = Scratch::new();
    let format = if hash == HashKind::Sha1 { "sha1" } else { "sha256" };
    scratch.run(&format!(
        "{STAGE}
        git init -q --object-format={format}; git config index.version {version}
        mkdir -p a/xgit a/.github far/away
        touch a/xgit/f a/.github/.x a/.gitx a/... a/x. far/away/file .gitignore
        git add .; git commit -qm one; stage 160000 0 sub a/sub; git commit -qm two
        {script}"
    ));
    scratch
}

fn nested_in(scratch: &Scratch, hash: HashKind) -> io::Result<Nested> {
    let read = |name: &str| fs::read(scratch.path(".git").join(name));
    nested(&read("index")?, hash, read)
}

/// The paths in `git ls-files -sz` whose mode has this type, in the form of [`Nested`].
fn paths_of_type(listing: &[u8], kind: u32) -> Vec<PathBuf> {
    let of_type = |(mode, path): (u32, &[u8])| {
        (mode & 0o170_000 == kind).then(|| OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path)).into())
    };
    let mut paths: Vec<PathBuf> = entries(listing).filter_map(of_type).collect();
    paths.sort();
    paths.dedup();
    paths
}

fn entries(listing: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    listing.split(|byte| *byte == 0).filter(|line| !line.is_empty()).map(|line| {
        let after = |separator: u8| line.iter().position(|byte| *byte == separator).unwrap();
        let mode = u32::from_str_radix(str::from_utf8(&line[..after(b' ')]).unwrap(), 8).unwrap();
        (mode, &line[after(b'\t') + 1..])
    })
}

fn is_bad(path: &[u8]) -> bool {
    path.split(|byte| *byte == b'/')
        .any(|part| matches!(&part.to_ascii_lowercase()[..], b"" | b"." | b".." | b".git"))
}

#[test]
fn every_kind_of_real_index_is_read_as_git_reads_it() {
    let long_names = "long=$(printf %04090d 0); stage 160000 0 $long/abc $long/abcd $long/abcde $long/$long";
    let split_with_threads = format!("{THREADS}; {SPLIT}");
    // The script, and a sign that git wrote that kind.
    let kinds = [
        ("", "TREE"),
        ("git read-tree --empty", "DIRC"),
        ("touch later; git add -N later; git update-index --skip-worktree a/x.", "later"),
        ("stage 100644 1 both; stage 160000 2 both; stage 160000 3 both", "both"),
        ("stage 100644 2 both; stage 100644 0 both", "REUC"),
        ("git config core.untrackedCache true; git status", "UNTR"),
        ("git config index.skipHash true; stage 100644 0 new", "new"),
        ("git sparse-checkout set --cone --sparse-index a", "sdir"),
        (long_names, "abc"),
        (THREADS, "IEOT"),
        (SPLIT, "link"),
        (&split_with_threads, "IEOT"),
    ];
    for (hash, version) in [(HashKind::Sha1, 2), (HashKind::Sha1, 4), (HashKind::Sha256, 2)] {
        for (script, sign) in kinds {
            let scratch = repository(hash, version, script);
            let index = fs::read(scratch.path(".git/index")).unwrap();
            assert!(index.windows(sign.len()).any(|bytes| bytes == sign.as_bytes()), "{script}");
            for entry in fs::read_dir(scratch.path(".git")).unwrap().map(Result::unwrap) {
                if entry.file_name().to_string_lossy().contains("index") {
                    assert_eq!(check(&fs::read(entry.path()).unwrap(), hash), Ok(()), "{version}: {script}");
                }
            }
            let listing = scratch.run("git ls-files -sz --sparse");
            let [gitlinks, sparse_folders] = [GITLINK, FOLDER].map(|kind| paths_of_type(&listing, kind));
            let expected = Nested { gitlinks, sparse_folders };
            assert_eq!(nested_in(&scratch, hash).unwrap(), expected, "{version}: {script}");
        }
    }
}

#[test]
fn a_changed_index_is_refused_or_hides_nothing_from_pinfold() {
    for (version, script) in [(2, THREADS), (4, THREADS), (4, SPLIT)] {
        let scratch = repository(HashKind::Sha1, version, script);
        let real = fs::read(scratch.path(".git/index")).unwrap();
        // Most of an entry is times and a hash, which decide nothing.
        let is_telling =
            |at: &usize| *at + 200 > real.len() || real[*at..][..8].iter().any(|byte| b"./".contains(byte));
        let place =
            prop_oneof![0..real.len(), select((0..real.len()).filter(is_telling).collect::<Vec<_>>())];
        let byte = prop_oneof![select(&b"./\0\x40\x80\xe0\xff"[..]), 0..16_u8];
        let changes = (vec((place, byte), 1..4), prop_oneof![9 => Just(real.len()), 1 => 0..real.len()]);
        let outcome = TestRunner::new(seeded(300)).run(&changes, |(changes, len)| {
            let mut index = real.clone();
            changes.into_iter().for_each(|(at, byte)| index[at] = byte);
            index.truncate(len);
            let _ = check(&index, HashKind::Sha256);
            if check(&index, HashKind::Sha1).is_err() {
                return Ok(());
            }
            fs::write(scratch.path(".git/index"), &index).unwrap();
            let found = nested_in(&scratch, HashKind::Sha1);
            let output = scratch.attempt("exec git ls-files -sz");
            if output.status.success() {
                prop_assert!(!entries(&output.stdout).any(|(_, path)| is_bad(path)));
                let gitlinks = paths_of_type(&output.stdout, GITLINK);
                prop_assert!(
                    found.ok().is_none_or(|found| gitlinks.iter().all(|path| found.gitlinks.contains(path)))
                );
            }
            Ok(())
        });
        outcome.unwrap();
    }
}

/// An index that git would not write, without its checksum.
struct Forged {
    bytes: Vec<u8>,
    offsets: Vec<u32>,
}

impl Forged {
    fn new(version: u32, entries: &[(u32, impl AsRef<[u8]>)]) -> Self {
        let mut bytes = [*b"DIRC", version.to_be_bytes(), (entries.len() as u32).to_be_bytes()].concat();
        let mut offsets = Vec::new();
        let mut previous = &b""[..];
        for (mode, name) in entries {
            let (name, start) = (name.as_ref(), bytes.len());
            offsets.push(start as u32);
            bytes.extend([&[0; 24][..], &mode.to_be_bytes(), &[1; 32]].concat());
            bytes.extend((name.len().min(0xfff) as u16).to_be_bytes());
            if version == 4 {
                let kept = name.iter().zip(previous).take_while(|(one, other)| one == other).count();
                bytes.extend([&[(previous.len() - kept) as u8], &name[kept..], &[0]].concat());
            } else {
                bytes.extend(name);
                bytes.resize(start + (bytes.len() - start + 8) / 8 * 8, 0);
            }
            previous = name;
        }
        Self { bytes, offsets }
    }

    fn with(mut self, signature: &[u8; 4], numbers: &[u32]) -> Self {
        self.bytes.extend(signature);
        self.bytes
            .extend([&[numbers.len() as u32 * 4], numbers].concat().into_iter().flat_map(u32::to_be_bytes));
        self
    }

    fn file(&self) -> Vec<u8> {
        [&self.bytes[..], &[0; 20]].concat()
    }

    fn check(&self) -> Result<(), Fault> {
        check(&self.file(), HashKind::Sha1)
    }
}

proptest! {
    #![proptest_config(seeded(5000))]
    #[test]
    fn exactly_the_bad_paths_are_refused(
        start in "([a-c]{1,9}/){0,2}(\\.(g(it?)?)?)?",
        ends in vec("[a-c]{0,2}(/|/a|\\.|t|it|/\\.GiT|/\\.\\.|[a-c]{9}|\0){0,2}[a-c]?", 1..4),
        version in 2..=4_u32,
    ) {
        let entries: Vec<_> = ends.iter().map(|end| (FILE, format!("{start}{end}"))).collect();
        let has_bad = entries.iter().any(|(_, path)| is_bad(path.as_bytes()) || path.contains('\0'));
        prop_assert_eq!(Forged::new(version, &entries).check().is_err(), has_bad);
    }
}

#[test]
fn a_refusal_names_the_path_safely() {
    let fault = Forged::new(2, &[(FILE, "../\x1b")]).check().unwrap_err();
    assert!(fault.to_string().contains(r"'../\x1b'"), "{fault}");
}

#[test]
fn only_a_folder_ends_in_a_slash_and_it_must() {
    assert_eq!(Forged::new(4, &[(FOLDER, "a/")]).check(), Ok(()));
    for entry in [(FILE, "a/"), (FOLDER, ".gi"), (FOLDER, "a//"), (FOLDER, "/"), (FOLDER, ""), (FILE, "/a")] {
        assert!(Forged::new(4, &[entry]).check().is_err(), "{entry:?}");
    }
}

#[test]
fn a_name_must_end_where_its_length_says() {
    let mut forged = Forged::new(2, &[(FILE, ".git/x")]);
    forged.bytes[73] = 3;
    assert_eq!(forged.check(), Err(Fault::Damaged));
}

#[test]
fn offsets_for_threads_must_agree_with_the_entries() {
    let entries = [(FILE, "a/x"), (FILE, "a/x.git"), (FILE, "b")];
    let plain = Forged::new(4, &entries);
    let (end, at) = (plain.bytes.len() as u32, &plain.offsets);
    let with = |table: &[u32], end| {
        Forged::new(4, &entries).with(b"IEOT", table).with(b"EOIE", &[end, 0, 0, 0, 0, 0])
    };
    assert_eq!(with(&[1, at[0], 2, at[2], 1], end).check(), Ok(()));
    // In the first, a thread would read the second name as `.git`.
    for table in [[1, at[0], 1, at[1], 2], [1, at[0], 2, at[2] + 1, 1], [1, at[0], 2, at[2], 2]] {
        assert_eq!(with(&table, end).check(), Err(Fault::Damaged), "{table:?}");
    }
    assert_eq!(with(&[1, at[0], 3], end + 20).check(), Err(Fault::Damaged));
    let hidden = plain.with(b"JUNK", &[u32::from_be_bytes(*b"EOIE"), 24, 12, 0, 0, 0, 0, 0]);
    assert_eq!(hidden.check(), Err(Fault::Damaged));
}

#[test]
fn the_shared_index_is_checked_too() {
    let split = Forged::new(2, &[(FILE, "a")]).with(b"link", &[1; 5]).file();
    let nameless = Forged::new(2, &[(FILE, "")]).with(b"link", &[1; 5]);
    for shared in [Forged::new(2, &[(FILE, ".git/x")]), Forged::new(2, &[(FOLDER, "b/")]), nameless] {
        let error = nested(&split, HashKind::Sha1, |_| Ok(shared.file())).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::InvalidData);
    }
}

#[test]
fn a_small_index_cannot_make_a_huge_list() {
    let name = "a".repeat(20_000);
    let index = Forged::new(4, &[(GITLINK, &name); 500]).file();
    assert!(nested::<Vec<u8>>(&index, HashKind::Sha1, |_| unreachable!()).is_err());
}
