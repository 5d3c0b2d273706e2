//! What holds for every policy, on generated homes with generated symlinks and flags.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use pinfold_policy::git::index::{HashKind, Nested};
use pinfold_policy::{
    Access, Backend, Config, Disk, Entry, Error, Facts, GitFilter, History, Host, Kind, OwnFolders, Policy,
    RealPath, Request, Settings, decide,
};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const SECRET: &str = "/home/me/papers/key";
const CONFIG: &str = "/home/me/.config/pinfold/config.toml";
const STATE: &str = "/home/me/.local/state/pinfold/runs/1.json";
const PROJECT: &str = "/home/me/app";
/// Another user owns it.
const FOREIGN: &str = "/srv/theirs/.git";

/// What the user may name, or a built-in entry may look at.
const PLACES: [&str; 14] = [
    "/",
    "/home",
    "/home/me",
    "/home/me/.config",
    "/home/me/.config/pinfold",
    "/home/me/.local/state/pinfold/runs",
    "/home/me/papers",
    SECRET,
    "/home/me/app/a",
    "/home/me/app/a/b",
    "/home/me/app/bin",
    "/home/me/app/dots/cache",
    "/home/me/app/.git/hooks",
    "/home/me/app/.git/config",
];

#[derive(Clone, Debug, Default)]
struct Files(BTreeMap<PathBuf, (Kind, PathBuf)>);

impl Files {
    fn add(&mut self, path: &str, kind: Kind, link_text: &str) {
        self.0.retain(|other, _| !other.starts_with(path));
        for folder in Path::new(path).ancestors().skip(1) {
            self.0.insert(folder.into(), (Kind::Folder, PathBuf::new()));
        }
        self.0.insert(path.into(), (kind, link_text.into()));
    }

    /// A home whose cache is a link into the project, as with a checkout of dotfiles.
    fn home() -> Self {
        let mut files = Self::default();
        for folder in ["a/b", "bin", "dots/cache", ".git/hooks"] {
            files.add(&format!("{PROJECT}/{folder}"), Kind::Folder, "");
        }
        for file in [SECRET, CONFIG, STATE, "/home/me/app/.git/config"] {
            files.add(file, Kind::File, "");
        }
        files.add("/home/me/.cache/pip", Kind::Link, "../app/dots/cache");
        files
    }
}

impl Disk for Files {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        Ok(self.0.get(path).map(|(kind, _)| Entry {
            kind: *kind,
            executable: true,
            owned: !path.starts_with(FOREIGN),
            own_group: true,
            changed: (2, 0),
            size: 0,
        }))
    }
    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.0[path].1.clone())
    }
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }
    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let inside = self.0.iter().filter(|(path, _)| path.parent() == Some(folder));
        Ok(inside.map(|(path, (kind, _))| (path.file_name().unwrap().into(), *kind)).collect())
    }
}

impl Host for Files {
    fn nested(&self, _: &RealPath, _: HashKind) -> io::Result<Nested> {
        Ok(Nested::default())
    }
    fn history(&self, path: &RealPath) -> io::Result<Option<History>> {
        Ok((**path == *Path::new(PROJECT)).then(|| History {
            since: (1, 0),
            project: Some(path.clone()),
            vouched: false,
            written_since_vouched: false,
        }))
    }
}

fn policy(files: &Files, flags: &Settings) -> Result<Policy, Error> {
    policy_in(PROJECT, files, flags)
}

fn policy_in(start: &str, files: &Files, flags: &Settings) -> Result<Policy, Error> {
    let variables = [("PATH", "/home/me/app/bin:/home/me/app/a/b"), ("CARGO_HOME", "/home/me/app/a")];
    let facts = Facts {
        system: pinfold_policy::System::Linux,
        home: "/home/me".into(),
        account: None,
        is_root: false,
        process_id: 2,
        working_directory: RealPath::assume(start),
        variables: variables.map(|(name, value)| (name.into(), value.into())).into(),
        mounts: Vec::new(),
        own: OwnFolders {
            program: None,
            config: vec!["/home/me/.config/pinfold".into()],
            config_files: vec![CONFIG.into()],
            state: vec!["/home/me/.local/state/pinfold".into()],
        },
    };
    let config = &Config::default();
    let request = Request {
        purpose: pinfold_policy::Purpose::Command,
        task: None,
        flags,
        project: None,
        profile: &Default::default(),
        command: &["sh".into()],
        config,
        denies_programs: false,
        automatic: Backend::Native,
        lender: None,
        git_filter: &|_| if flags.write.len().is_multiple_of(2) { GitFilter::Fuse } else { GitFilter::None },
    };
    decide(&request, &facts, files)
}

fn access<'a>(policy: &'a Policy, path: &str) -> &'a Access {
    &policy.grants.governing(&RealPath::assume(path)).access
}

fn flags(places: &'static [&'static str]) -> impl Strategy<Value = Settings> {
    let paths = || prop::collection::vec(select(places).prop_map(PathBuf::from), 0..3);
    (paths(), paths(), paths(), paths(), any::<[bool; 2]>()).prop_map(
        |(read, write, hide, protect, switches)| {
            let [read_only, read_confine] = switches.map(Some);
            Settings { read, write, hide, protect, read_only, read_confine, ..Settings::default() }
        },
    )
}

#[test]
fn another_users_git_dir_makes_no_project_of_the_folder_around_it() {
    for (folder, project) in [("/srv/mine", "/srv/mine"), ("/srv/theirs", "/srv/theirs/work")] {
        let (mut files, start) = (Files::home(), format!("{folder}/work"));
        files.add(&format!("{folder}/.git"), Kind::Folder, "");
        files.add(&start, Kind::Folder, "");
        let policy = policy_in(&start, &files, &Settings::default()).unwrap();
        assert_eq!(policy.project.root, RealPath::assume(project));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

    #[test]
    fn no_link_planted_in_the_project_opens_a_secret(
        flags in flags(&PLACES[8..]),
        planted in prop::collection::vec((select(&PLACES[8..]), select(&PLACES[..])), 1..4),
    ) {
        let mut files = Files::home();
        for (link, target) in planted {
            files.add(link, Kind::Link, target);
        }
        if let Ok(policy) = policy(&files, &flags) {
            prop_assert!(!access(&policy, SECRET).shows_real_files());
        }
    }

    #[test]
    fn no_flag_opens_pinfolds_own_files(flags in flags(&PLACES)) {
        if let Ok(policy) = policy(&Files::home(), &flags) {
            prop_assert_ne!(access(&policy, CONFIG), &Access::Write);
            prop_assert!(!access(&policy, STATE).shows_real_files());
        }
    }

    #[test]
    fn a_carve_out_holds_at_its_own_path_whatever_else_is_given(flags in flags(&PLACES[1..])) {
        if let Ok(policy) = policy(&Files::home(), &flags) {
            for path in &flags.hide {
                prop_assert!(!access(&policy, path.to_str().unwrap()).shows_real_files(), "{path:?}");
            }
            for path in &flags.protect {
                prop_assert_ne!(access(&policy, path.to_str().unwrap()), &Access::Write, "{:?}", path);
            }
        }
    }
}

#[test]
fn the_secret_opens_only_with_its_grant() {
    assert!(!access(&policy(&Files::home(), &Settings::default()).unwrap(), SECRET).shows_real_files());
    let flags = Settings { read: vec![SECRET.into()], ..Settings::default() };
    assert_eq!(access(&policy(&Files::home(), &flags).unwrap(), SECRET), &Access::Read);
}
