//! A Mac in memory, with a repository, two linked worktrees and a submodule.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use pinfold_policy::git::index::{HashKind, Nested};
use pinfold_policy::network::Mode;
use pinfold_policy::{
    Backend, Config, Disk, Entry, Error, Facts, GitFilter, Grants, History, Host, Kind, OwnFolders, Policy,
    RealPath, Redirected, Request, Settings, StandIns, System, Variables, decide,
};
use pinfold_sandbox::seatbelt::{Profile, Run, Streams, steer_java};

use crate::evaluator::Evaluator;

pub const APP: &str = "/Users/me/code/app";
pub const WORKTREE: &str = "/Users/me/code/fix";
pub const PRIVATE_HOME: &str = "/Users/me/.local/state/pinfold/projects/KEY/home";
pub const SCRATCH: &str = "/private/tmp/pinfold-80000005/tmp";
pub const CONTROL: &str = "/private/tmp/pinfold-80000005/control";
pub const AGENT: &str = "/private/var/run/agent.sock";
pub const TERMINAL: &str = "/dev/ttys003";
pub const PROXY_PORT: u16 = 50123;
pub const ID: u32 = 0x8000_0005;

const HEAD: &str = "ref: refs/heads/main\n";
const FILES: [(&str, &str); 34] = [
    ("/Users/me/.ssh/id_ed25519", "dummy"),
    ("/Users/me/.cargo/bin/cargo", ""),
    ("/Users/me/.cargo/credentials.toml", "dummy"),
    ("/Users/me/.config/pinfold/config.toml", ""),
    ("/Users/me/.local/state/pinfold/runs/1.json", ""),
    ("/Users/me/Library/Caches/pip/wheel", ""),
    ("/Users/me/Library/Keychains/login.keychain-db", "dummy"),
    ("/Users/me/papers/tax/2020", "dummy"),
    ("/Users/other/notes", "dummy"),
    ("/Volumes/Disk/photo", ""),
    ("/private/etc/hosts", ""),
    ("/private/tmp/other", ""),
    ("/private/var/run/mDNSResponder", ""),
    ("/usr/bin/sh", ""),
    ("/Users/me/code/app/.env", "dummy"),
    ("/Users/me/code/app/src/keys/public", ""),
    ("/Users/me/code/app/.git/HEAD", HEAD),
    ("/Users/me/code/app/.git/config", ""),
    ("/Users/me/code/app/.git/hooks/pre-commit.sample", ""),
    ("/Users/me/code/app/.git/objects/info/packs", ""),
    ("/Users/me/code/app/.git/refs/tags/v1", ""),
    ("/Users/me/code/app/.git/worktrees/fix/HEAD", HEAD),
    ("/Users/me/code/app/.git/worktrees/fix/commondir", "../..\n"),
    ("/Users/me/code/app/.git/worktrees/fix/gitdir", "/Users/me/code/fix/.git\n"),
    ("/Users/me/code/fix/.git", "gitdir: /Users/me/code/app/.git/worktrees/fix\n"),
    ("/Users/me/code/app/.git/worktrees/other/HEAD", HEAD),
    ("/Users/me/code/app/.git/worktrees/other/commondir", "../..\n"),
    ("/Users/me/code/app/.git/worktrees/other/gitdir", "/Users/me/code/other/.git\n"),
    ("/Users/me/code/other/.git", "gitdir: /Users/me/code/app/.git/worktrees/other\n"),
    ("/Users/me/code/app/.gitmodules", "[submodule \"lib\"]\npath = lib\n"),
    ("/Users/me/code/app/lib/.git", "gitdir: ../.git/modules/lib\n"),
    ("/Users/me/code/app/.git/modules/lib/HEAD", HEAD),
    ("/Users/me/code/app/.git/modules/lib/config", "[core]\nworktree = ../../../lib\n"),
    ("/Users/me/code/app/.git/modules/lib/objects/info/packs", ""),
];

#[derive(Clone)]
pub struct Mac {
    files: BTreeMap<PathBuf, (Kind, String)>,
    pub denies_programs: bool,
    pub task: Option<pinfold_policy::git::OwnBranch>,
}

pub struct Confined {
    pub policy: Policy,
    /// With each private folder at its real place.
    pub grants: Grants,
    pub environment: Variables,
    pub profile: Profile,
    pub seatbelt: Evaluator,
}

impl Mac {
    pub fn new() -> Self {
        let mut mac = Self { files: BTreeMap::new(), denies_programs: false, task: None };
        for (path, text) in FILES {
            mac.add(path, Kind::File, text);
        }
        for name in ["etc", "tmp", "var"] {
            mac.add(&format!("/{name}"), Kind::Link, &format!("private/{name}"));
        }
        mac.add(AGENT, Kind::Socket, "");
        mac.add("/dev/tty", Kind::Device, "");
        mac.add("/dev/cu.board", Kind::Device, "");
        mac
    }

    pub fn add(&mut self, path: &str, kind: Kind, text: &str) {
        for folder in Path::new(path).ancestors().skip(1) {
            self.files.insert(folder.into(), (Kind::Folder, String::new()));
        }
        self.files.insert(path.into(), (kind, text.into()));
    }

    pub fn confine(&self, project: &str, flags: &Settings) -> Result<Confined, Error> {
        let variables =
            [("HOME", "/Users/me"), ("PATH", "/Users/me/.cargo/bin:/usr/bin"), ("SSH_AUTH_SOCK", AGENT)];
        let facts = Facts {
            system: System::MacOs,
            home: "/Users/me".into(),
            account: None,
            is_root: false,
            process_id: 2,
            working_directory: RealPath::assume(project),
            variables: variables.map(|(name, value)| (name.into(), value.into())).into(),
            mounts: Vec::new(),
            own: OwnFolders {
                program: None,
                config: vec!["/Users/me/.config/pinfold".into()],
                config_files: vec!["/Users/me/.config/pinfold/config.toml".into()],
                state: vec!["/Users/me/.local/state/pinfold".into()],
            },
        };
        let request = Request {
            purpose: pinfold_policy::Purpose::Command,
            task: self.task.as_ref(),
            flags,
            project: None,
            profile: &Default::default(),
            command: &["sh".into()],
            config: &Config::default(),
            denies_programs: self.denies_programs,
            automatic: Backend::Seatbelt,
            git_filter: &|_| GitFilter::Seatbelt,
            lender: None,
        };
        let policy = decide(&request, &facts, self)?;
        let home = RealPath::assume(PRIVATE_HOME);
        let (folders, copies) = (home.child("../folders"), home.child("../copies"));
        let Redirected { grants, mut environment, .. } =
            policy.redirected(&StandIns { home, folders, copies, scratch: RealPath::assume(SCRATCH) });
        steer_java(&policy.network, &mut environment);
        let streams = Streams {
            terminals: vec![RealPath::assume(TERMINAL)],
            files: vec![RealPath::assume("/Users/me/run.log")],
        };
        let proxy_port = (policy.network.mode == Mode::Allowlist).then_some(PROXY_PORT);
        let run = Run {
            id: ID,
            grants: &grants,
            control_socket: &RealPath::assume(CONTROL),
            streams: &streams,
            proxy_port,
        };
        let profile = Profile::new(&policy, &run);
        Ok(Confined { seatbelt: Evaluator::new(&profile), policy, grants, environment, profile })
    }

    fn text(&self, path: &Path) -> io::Result<&str> {
        Ok(&self.files.get(path).ok_or(io::ErrorKind::NotFound)?.1)
    }
}

pub fn confine(project: &str, flags: Settings) -> Confined {
    Mac::new().confine(project, &flags).unwrap()
}

pub fn paths<const N: usize>(paths: [&str; N]) -> Vec<PathBuf> {
    paths.map(PathBuf::from).into()
}

impl Disk for Mac {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        let entry =
            |kind| Entry { kind, executable: true, owned: true, own_group: true, changed: (2, 0), size: 0 };
        Ok(self.files.get(&*self.spelling(RealPath::assume(path))?).map(|(kind, _)| entry(*kind)))
    }

    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        self.text(path).map(PathBuf::from)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.text(path).map(Vec::from)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let inside = self.files.iter().filter(|(path, _)| path.parent() == Some(folder));
        Ok(inside.map(|(path, (kind, _))| (path.file_name().unwrap().into(), *kind)).collect())
    }

    /// The disk ignores letter case.
    fn spelling(&self, path: RealPath) -> io::Result<RealPath> {
        Ok(self
            .files
            .keys()
            .find(|known| known.as_os_str().eq_ignore_ascii_case(&path))
            .map_or(path, RealPath::assume))
    }
}

impl Host for Mac {
    fn nested(&self, _: &RealPath, _: HashKind) -> io::Result<Nested> {
        Ok(Nested::default())
    }

    fn history(&self, _: &RealPath) -> io::Result<Option<History>> {
        Ok(None)
    }
}
