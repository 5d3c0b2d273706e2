//! Starts git, gh and glab outside the sandbox, where they must execute nothing that a task could write.
//!
//! So they start in the main checkout, with no hooks, and with only those folders in `PATH` that no run has touched.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use pinfold_policy::task::Name;
use pinfold_policy::text::shown;
use pinfold_policy::{RealPath, Resolver, Response, Watch};
use pinfold_sandbox::Machine;

use super::error::Fault;
use crate::error::Error;

/// A few small trees can name billions of files.
const MOST_BYTES: u64 = 256 << 20;
/// In the form in which git hands `-c` on, so that they hold for the git that gh starts too.
const SETTINGS: &str = "'core.hooksPath=/dev/null' 'core.fsmonitor=' 'gc.auto=0' 'maintenance.auto=false' \
                        'submodule.recurse=false'";
/// A hook or an alias that starts pinfold has them set.
const PLACES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

pub struct Outside<'a> {
    machine: &'a Machine,
    folders: Vec<PathBuf>,
    pub git: PathBuf,
    git_dir: RealPath,
    main: RealPath,
}

impl<'a> Outside<'a> {
    pub fn new(machine: &'a Machine, git_dir: &RealPath, main: &RealPath) -> Result<Self, Error> {
        require_guarded(machine, git_dir)?;
        let (resolver, worktrees) = (Resolver::new(&machine.files), machine.store.worktrees_folder());
        let folders =
            std::env::split_paths(machine.facts.variable("PATH").unwrap_or("/usr/bin:/bin".as_ref()));
        let is_trusted =
            |folder: &PathBuf| !folder.starts_with(&worktrees) && resolver.is_trusted_folder(folder);
        let (folders, git_dir, main) = (folders.filter(is_trusted).collect(), git_dir.clone(), main.clone());
        let outside = Self { machine, folders, git: PathBuf::new(), git_dir, main };
        Ok(Self { git: outside.find("git").ok_or(Fault::NoProgram("git"))?, ..outside })
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let resolver = Resolver::new(&self.machine.files);
        self.folders.iter().map(|folder| folder.join(name)).find(|path| resolver.is_trusted_program(path))
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let folders: Vec<_> = self.folders.iter().map(|folder| folder.as_os_str()).collect();
        let given = self.machine.facts.variable("GIT_CONFIG_PARAMETERS");
        let settings: Vec<_> = given.into_iter().chain([SETTINGS.as_ref()]).collect();
        command
            .env("PATH", folders.join(":".as_ref()))
            .env("GIT_CONFIG_PARAMETERS", settings.join(" ".as_ref()));
        for name in PLACES {
            command.env_remove(name);
        }
        command.current_dir(&self.main).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn git(&self, arguments: &[&str]) -> Git<'_> {
        self.git_with([""; 0], arguments)
    }

    /// `options` come before the subcommand.
    pub fn git_with(
        &self,
        options: impl IntoIterator<Item = impl AsRef<OsStr>>,
        arguments: &[&str],
    ) -> Git<'_> {
        let mut command = self.command(&self.git);
        command.arg("--git-dir").arg(&self.git_dir).args(options).args(arguments);
        Git { outside: self, command, action: arguments[0].into() }
    }

    /// In a task's worktree, with `filters` switched off.
    pub fn git_in(
        &self,
        tree: &Path,
        git_dir: &Path,
        filters: &BTreeSet<String>,
        options: &[&str],
        arguments: &[&str],
    ) -> Git<'_> {
        let place = ["-C".as_ref(), tree, "--git-dir".as_ref(), git_dir, "--work-tree=.".as_ref()];
        let settings = ["clean=", "smudge=", "process=", "required=false"];
        let off =
            filters.iter().flat_map(|filter| settings.map(|setting| format!("filter.{filter}.{setting}")));
        let off = off.flat_map(|setting| ["-c".into(), setting.into()]);
        let options =
            place.map(OsString::from).into_iter().chain(off).chain(options.iter().map(OsString::from));
        self.git_with(options, arguments)
    }

    pub fn not_started(&self, command: &Command) -> impl FnOnce(io::Error) -> Fault + use<> {
        let (program, folder) = (shown(command.get_program()).to_string(), self.main.clone());
        move |source| Fault::NotStarted { program, folder, source }
    }

    /// The commit that `name` stands for.
    pub fn commit(&self, name: &str) -> Result<Option<String>, Fault> {
        let name = format!("{name}^{{commit}}");
        self.git(&["rev-parse", "--quiet", "--verify", "--end-of-options", &name]).answer()
    }

    /// What a branch holds, even if that is no commit. `None` if it is gone, or the whole repository.
    pub fn tip_of(&self, branch: &Name) -> Result<Option<String>, Fault> {
        let tip = self.git(&["rev-parse", "--quiet", "--verify", &branch.as_ref_name()]);
        if self.git_dir.exists() { tip.answer() } else { Ok(None) }
    }

    /// How many commits `git rev-list` finds in `range`.
    pub fn count(&self, range: &[&str]) -> Result<usize, Fault> {
        Ok(self.git(&["rev-list"]).arguments(range).arguments(["--"]).text()?.lines().count())
    }
}

/// Where a backend has no git filter, what a task has done to the git dir is undone only when it ends.
fn require_guarded(machine: &Machine, git_dir: &RealPath) -> Result<(), Error> {
    let worktrees = crate::commands::real_path(machine, &machine.store.worktrees_folder())?;
    let watches = machine.store.written_records()?.into_iter().flat_map(|record| record.watches);
    for Watch { path, response } in watches.map(|watched| watched.watch) {
        if matches!(response, Response::Disarm(bounds) if bounds.is_unguarded(&git_dir.child("commondir")))
            && path.within(&worktrees)
        {
            return Err(Fault::Unguarded(path).into());
        }
    }
    Ok(())
}

/// What a program has said, as one line.
pub fn said(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let lines = text
        .lines()
        .map(|line| line.trim().trim_start_matches(crate::output::PREFIX))
        .filter(|line| !line.is_empty());
    let text: String = lines.collect::<Vec<_>>().join(" ").chars().take(1000).collect();
    if text.is_empty() { output.status.to_string() } else { shown(&text).to_string() }
}

/// One git that is about to start.
#[must_use]
pub struct Git<'a> {
    outside: &'a Outside<'a>,
    command: Command,
    action: String,
}

impl Git<'_> {
    pub fn arguments(mut self, more: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(more);
        self
    }

    /// Should pinfold be killed, `lock` is held until git has ended. It takes the place of git's output.
    pub fn holding(mut self, lock: &File) -> Result<Self, Fault> {
        self.command.stdout(lock.try_clone().map_err(self.outside.not_started(&self.command))?);
        Ok(self)
    }

    /// For a short step. A signal for pinfold's whole job would leave git's locks behind.
    pub fn apart(mut self) -> Self {
        self.command.process_group(0);
        self
    }

    /// A partial clone would otherwise fetch what it lacks.
    pub fn offline(mut self) -> Self {
        self.command.env("GIT_ALLOW_PROTOCOL", "none");
        self
    }

    pub fn run(self) -> Result<(), Fault> {
        self.beside(|| ())
    }

    /// Git says itself what goes wrong. It returns whether git succeeded.
    pub fn aloud(mut self) -> Result<bool, Fault> {
        self.command.stderr(Stdio::inherit());
        Ok(self.finish(|| ())?.0.status.success())
    }

    /// Does `work` while git does its own.
    pub fn beside<T>(mut self, work: impl FnOnce() -> T) -> Result<T, Fault> {
        let (output, done) = self.finish(work)?;
        self.require(output).map(|_| done)
    }

    pub fn bytes(mut self) -> Result<Vec<u8>, Fault> {
        let (output, ()) = self.finish(|| ())?;
        self.require(output)
    }

    pub fn text(self) -> Result<String, Fault> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// One line, or `None` where git says no by exiting with 1.
    pub fn answer(mut self) -> Result<Option<String>, Fault> {
        let (output, ()) = self.finish(|| ())?;
        let bytes = (output.status.code() != Some(1)).then(|| self.require(output)).transpose()?;
        Ok(bytes.map(|bytes| String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned()))
    }

    fn require(&self, output: Output) -> Result<Vec<u8>, Fault> {
        let fault = |said| Err(Fault::Git { action: self.action.clone(), said });
        match output.stdout.len() as u64 {
            MOST_BYTES.. => fault(format!("it prints more than {} MiB", MOST_BYTES >> 20)),
            _ if !output.status.success() => fault(said(&output)),
            _ => Ok(output.stdout),
        }
    }

    fn finish<T>(&mut self, work: impl FnOnce() -> T) -> Result<(Output, T), Fault> {
        let not_started = self.outside.not_started(&self.command);
        let finished = self.command.spawn().and_then(|child| {
            let done = work();
            Ok((bounded_output(child)?, done))
        });
        finished.map_err(not_started)
    }
}

/// It starts a thread only to read a second pipe, and leaves none.
pub fn bounded_output(mut child: Child) -> io::Result<Output> {
    let Some(stdout) = child.stdout.take() else { return child.wait_with_output() };
    std::thread::scope(|scope| {
        let reader = std::thread::Builder::new().spawn_scoped(scope, || {
            let mut bytes = Vec::new();
            stdout.take(MOST_BYTES).read_to_end(&mut bytes).map(|_| bytes)
        })?;
        let output = child.wait_with_output()?;
        Ok(Output { stdout: reader.join().map_err(|_| io::ErrorKind::Other)??, ..output })
    })
}
