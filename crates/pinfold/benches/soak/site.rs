//! A throw-away home with a few repositories, a checkout for each job, and two servers on loopback.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::Options;

const REPOSITORIES: usize = 4;
/// A rule denies it from the start.
pub const DENIED: &str = "uname";
pub const LOGIN: &str = ".claude/.credentials.json";

pub struct Site {
    pub home: PathBuf,
    pub config: PathBuf,
    pub state: PathBuf,
    binary: PathBuf,
    pub repositories: Vec<PathBuf>,
    /// Only one job commits in each, so git has no reason to fail there.
    pub checkouts: Vec<Checkout>,
    /// Both answer git. An allowlist names the first.
    pub servers: [SocketAddr; 2],
    /// Those that there were before any run.
    pub mounts: BTreeSet<String>,
}

pub struct Checkout {
    pub path: PathBuf,
    pub repository: PathBuf,
    /// Not so for a plain checkout on landlock, whose hooks and config are mended at exit, and whose locks stay.
    pub is_filtered: bool,
}

impl Site {
    pub fn new(folder: &Path, options: &Options) -> Self {
        let (home, jobs) = (folder.join("home"), usize::from(options.jobs));
        let repositories: Vec<_> =
            (0..REPOSITORIES.min(jobs)).map(|number| home.join(format!("code/app-{number}"))).collect();
        let checkout = |(job, repository): (usize, &PathBuf)| Checkout {
            path: if job < REPOSITORIES { repository.clone() } else { home.join(format!("trees/job-{job}")) },
            repository: repository.clone(),
            is_filtered: job >= REPOSITORIES || options.backend != "landlock",
        };
        let site = Self {
            config: home.join(".config/pinfold"),
            state: home.join(".local/state/pinfold"),
            binary: folder.join("pinfold"),
            checkouts: (0..jobs).zip(repositories.iter().cycle()).map(checkout).collect(),
            servers: [serve(), serve()],
            mounts: mounts_of(Path::new("/proc/self")),
            home,
            repositories,
        };
        site.furnish(&options.backend);
        site
    }

    fn furnish(&self, backend: &str) {
        let config = format!("[run]\nbackend = '{backend}'\nacknowledge = ['git', 'network', 'processes']\n");
        let files = [
            (".gitconfig", "[user]\nname = Soak\nemail = soak@example.test\n[init]\ndefaultBranch = main\n"),
            (".config/pinfold/config.toml", &config),
            (".cache/pip/real", ""),
            (".claude/settings.json", "{}"),
            (LOGIN, r#"{"claudeAiOauth":{"accessToken":"first"}}"#),
        ];
        files.iter().for_each(|(name, text)| write(&self.home.join(name), text));
        self.shell(&self.home, &format!("{} rules deny 'Bash({DENIED})'", self.binary.display()));
        for (number, repository) in self.repositories.iter().enumerate() {
            write(&repository.join("work"), "");
            self.shell(repository, "git init -q; git add work; git commit -qm first");
            // A task in these fetches first.
            if number % 2 == 1 {
                let remote = format!("~/remotes/{number}");
                self.shell(
                    repository,
                    &format!("git clone -q --bare . {remote}; git remote add origin {remote}"),
                );
            }
            self.shell(repository, "cp .git/config ../$(basename $PWD).config");
        }
        for Checkout { path, repository, .. } in self.checkouts.iter().skip(REPOSITORIES) {
            self.shell(repository, &format!("git worktree add -q {}", path.display()));
        }
    }

    /// The repository's config as it was before any run.
    pub fn first_config(&self, repository: &Path) -> PathBuf {
        repository.with_extension("config")
    }

    pub fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env_clear().env("HOME", &self.home).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command
    }

    pub fn pinfold(&self, folder: &Path, words: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.command(&self.binary, folder);
        command.args(words);
        command
    }

    pub fn git(&self, folder: &Path, words: &[&str]) -> Output {
        self.command("git", folder).args(words).output().unwrap()
    }

    #[track_caller]
    pub fn shell(&self, folder: &Path, script: &str) {
        let output = self.command("sh", folder).args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
    }

    /// Where Claude Code keeps the conversations that start in `checkout`.
    pub fn conversations(&self, checkout: &Path) -> String {
        let name = checkout.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!(".claude/projects/{name}")
    }
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// What the process with this folder in `/proc` has mounted, and where.
pub fn mounts_of(process: &Path) -> BTreeSet<String> {
    let table = fs::read_to_string(process.join("mounts")).unwrap_or_default();
    table.lines().map(|line| line.split(' ').take(3).collect::<Vec<_>>().join(" ")).collect()
}

/// To git, an empty answer is an empty repository.
fn serve() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            std::thread::spawn(move || {
                BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
                // The client may have been killed.
                drop(client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"));
            });
        }
    });
    address
}
