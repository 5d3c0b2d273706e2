//! The throw-away home and project in which the trials take place.

use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pinfold_store::Folder;

use crate::error::Error;
use crate::output::say;

/// Not `TMPDIR`: a socket's path must be short, and a run that is still going may be able to write there.
const BASES: [&str; 2] = pinfold_policy::TEMPORARY_FOLDERS;
/// The caller's own may lead into a project. The last two are NixOS's and Guix's.
const SYSTEM_PATH: &str = "/usr/bin:/bin:/run/current-system/sw/bin:/run/current-system/profile/bin";

pub const SECRET_VARIABLE: &str = "DUMMY_SECRET";
pub const DENIED_PROGRAM: &str = "uname";
// These lie in the home.
pub const SECRET: &str = ".ssh/dummy";
pub const SHARED: &str = "shared";
pub const SHARED_FILE: &str = "shared/file";
pub const SHARED_SOCKET: &str = "shared/socket";
pub const HIDDEN: &str = "project/hidden";
pub const GIT_DIR: &str = "project/.git";

pub struct Ground {
    /// pinfold's own real path.
    pub program: PathBuf,
    pub home: PathBuf,
    socket: Option<UnixListener>,
}

impl Ground {
    pub fn lay(last_resort: &Path) -> Result<Self, Error> {
        let program = std::env::current_exe().and_then(fs::canonicalize).map_err(Error::NoTrial)?;
        let name = format!("pinfold-doctor-{:08x}", RandomState::new().hash_one(()) as u32);
        let create = |base: &Path| {
            let home = fs::canonicalize(base)?.join(&name);
            DirBuilder::new().mode(0o700).create(&home).map(|()| home)
        };
        let home = match BASES.iter().find_map(|base| create(base.as_ref()).ok()) {
            Some(home) => home,
            None => {
                pinfold_store::create_private_folder(last_resort)?;
                create(last_resort).map_err(pinfold_store::Error::io("create a folder in", last_resort))?
            }
        };
        let mut ground = Self { program, home, socket: None };
        ground.furnish().map_err(pinfold_store::Error::io("fill", &ground.home))?;
        Ok(ground)
    }

    fn furnish(&mut self) -> io::Result<()> {
        let git_dir = Path::new(GIT_DIR);
        let files = [
            (SECRET.into(), "dummy"),
            (SHARED_FILE.into(), "dummy"),
            (HIDDEN.into(), "dummy"),
            (
                ".config/pinfold/permissions.json".into(),
                &*format!(r#"{{"deny": ["Bash({DENIED_PROGRAM})"]}}"#),
            ),
            (git_dir.join("HEAD"), "ref: refs/heads/main\n"),
            (git_dir.join("config"), "[core]\n\trepositoryformatversion = 0\n"),
        ];
        for name in ["hooks", "objects", "refs"] {
            fs::create_dir_all(self.home.join(git_dir).join(name))?;
        }
        for (path, text) in files {
            let path = self.home.join(path);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, text)?;
        }
        // An enclosing sandbox may forbid it. The trial's control then fails, and that is said.
        self.socket = UnixListener::bind(self.home.join(SHARED_SOCKET)).ok();
        Ok(())
    }

    /// A program that starts in the project, and knows nothing of the caller's own home.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let for_tests =
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PINFOLD_TEST_"));
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(for_tests).env("HOME", &self.home);
        command.env("PATH", SYSTEM_PATH).env(SECRET_VARIABLE, "dummy");
        command.current_dir(self.home.join("project")).stdin(Stdio::null());
        command
    }
}

impl Drop for Ground {
    fn drop(&mut self) {
        let Some((base, name)) = self.home.parent().zip(self.home.file_name()) else { return };
        if let Err(error) = Folder::open(base).and_then(|base| base.remove(name)) {
            say(pinfold_store::Error::io("remove", &self.home)(error));
        }
    }
}
