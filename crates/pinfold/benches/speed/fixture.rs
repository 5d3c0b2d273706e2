//! A throw-away home with five toolchain folders and three caches, and the commands that run in it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::geteuid;

const TOOLCHAINS: [&str; 5] = [".cargo/bin", ".rustup", ".nvm", ".pyenv", ".local/bin"];
const CACHES: [&str; 3] = [".cargo/registry", ".npm/_cacache", ".cache/pip"];
const PROGRAM_FOLDERS: [&str; 5] =
    [".rustup/toolchains/bench/bin", ".cargo/bin", ".nvm/versions/node/v1/bin", ".pyenv/shims", ".local/bin"];
/// Root runs the contenders as `nobody`.
const UNPRIVILEGED: u32 = 65534;

pub struct Fixture {
    root: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub repository: PathBuf,
    /// A copy of this workspace, to build.
    pub sources: PathBuf,
}

fn shell(script: &str, arguments: &[&dyn AsRef<OsStr>]) {
    let status = Command::new("sh").args(["-ec", script, "sh"]).args(arguments).status().unwrap();
    assert!(status.success(), "{script}");
}

impl Fixture {
    pub fn new(with_sources: bool) -> Self {
        // Unlike /tmp, this is on a disk, as a home is.
        let root = tempfile::tempdir_in("/var/tmp").unwrap();
        let home = root.path().join("homes/me");
        let [project, repository, sources] =
            ["app", "repository", "sources"].map(|name| home.join("code").join(name));
        for folder in TOOLCHAINS.iter().chain(&CACHES).chain(&PROGRAM_FOLDERS) {
            fs::create_dir_all(home.join(folder)).unwrap();
        }
        for folder in PROGRAM_FOLDERS {
            fs::copy("/bin/true", home.join(folder).join("tool")).unwrap();
        }
        fs::write(home.join(".gitconfig"), "[user]\n\tname = Bench\n\temail = bench@example.test\n").unwrap();
        fs::copy(env!("CARGO_BIN_EXE_pinfold"), root.path().join("pinfold")).unwrap();
        shell(r#"mkdir -p "$1" "$2/.git/hooks"; git init -q -b main "$2""#, &[&project, &repository]);
        if with_sources {
            let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
            let script = r#"cd "$1"; mkdir "$2"; cp -R Cargo.toml Cargo.lock crates "$2"
                sysroot=$(rustc --print sysroot); cp -R "$sysroot/bin" "$sysroot/lib" "$3/.rustup/toolchains/bench"
                cd "$2"; CARGO_HOME="$3/.cargo" cargo fetch --quiet --locked"#;
            shell(script, &[&workspace, &sources, &home]);
        }
        if geteuid().is_root() {
            shell(r#"chown -R "$2:$2" "$1""#, &[&root.path(), &UNPRIVILEGED.to_string()]);
            #[cfg(target_os = "linux")]
            crate::sys::become_user(UNPRIVILEGED);
        }
        rustix::fs::sync();
        Self { root, home, project, repository, sources }
    }

    pub fn command(&self, words: &[impl AsRef<OsStr>]) -> Command {
        let folders = PROGRAM_FOLDERS.iter().map(|folder| self.home.join(folder));
        let path =
            std::env::join_paths(folders.chain(["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from)))
                .unwrap();
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .current_dir(&self.project)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.env_clear().env("HOME", &self.home).env("PATH", path).env("LANG", "C.UTF-8");
        command
    }

    pub fn rules_file(&self) -> PathBuf {
        self.home.join(".config/pinfold/permissions.json")
    }

    pub fn pinfold_itself(&self) -> Command {
        self.command(&[self.root.path().join("pinfold")])
    }

    pub fn pinfold(&self, words: &[&str]) -> Command {
        self.pinfold_with(&[], words)
    }

    pub fn pinfold_with(&self, flags: &[&str], words: &[&str]) -> Command {
        let mut command = self.pinfold_itself();
        command.arg("run").args(flags).arg("--").args(words);
        command
    }

    pub fn plan(&self, flags: &[&str], folder: &Path) -> serde_json::Value {
        let mut command = self.pinfold_with(&[flags, &["--dry-run", "--json"]].concat(), &["/bin/true"]);
        command.current_dir(folder);
        let output = command.stdout(Stdio::piped()).stderr(Stdio::inherit()).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// The same namespaces, and twelve binds: the git config, the toolchains, the caches, and a project with
    /// its hooks and config.
    pub fn bwrap(&self, repository: &Path) -> Command {
        let fixed = "/usr/bin/bwrap --unshare-user --unshare-pid --unshare-ipc --ro-bind / / --dev /dev --proc /proc \
                     --tmpfs /tmp --tmpfs /run --tmpfs";
        let mut words: Vec<OsString> = fixed.split_whitespace().map(OsString::from).collect();
        // This stands for /home.
        words.push(self.root.path().join("homes").into());
        let mut bind =
            |how: &str, path: PathBuf| words.extend([how.into(), path.clone().into(), path.into()]);
        [".gitconfig"].iter().chain(&TOOLCHAINS).for_each(|name| bind("--ro-bind", self.home.join(name)));
        CACHES.iter().for_each(|name| bind("--bind", self.home.join(name)));
        bind("--bind", repository.into());
        [".git/hooks", ".git/config"].iter().for_each(|name| bind("--ro-bind", repository.join(name)));
        words.push("/bin/true".into());
        let mut command = self.command(&words);
        command.current_dir(repository);
        command
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        // An overlay leaves a work folder that has no rights.
        shell(r#"chmod -R u+rwX "$1""#, &[&self.root.path()]);
    }
}
