//! Runs git where it obeys attributes, nested repositories and scripts that a task may have written. That is done in
//! the task's own sandbox, with no network, under a pinfold of its own.

use std::ffi::OsString;
use std::io;
use std::process::Output;

use pinfold_policy::task::Name;
use pinfold_policy::text::{Word, shown};
use pinfold_policy::{Origin, Policy, RealPath};
use pinfold_sandbox::{Inherited, Machine};
use pinfold_store::Task;

use super::confinement;
use super::error::Fault;
use super::outside::{Outside, bounded_output, said};
use crate::error::Error;
use crate::launcher::Launcher;
use crate::output;
use crate::run_flags::RunFlags;

/// The first argument of that pinfold.
pub const ERRAND: &str = "--as-errand-for-task";

/// A script for `sh`, which has git's path as `$0`.
pub struct Errand {
    /// For a message, and to name it on the command line.
    purpose: &'static str,
    script: &'static str,
    /// Its last arguments are the paths that are hidden in the worktree, each with this in front.
    before_hidden: &'static str,
    may_write: bool,
}

/// Prints as `git status --porcelain -z` does, with `HH` for each path that is hidden from it, and `SS` for each nested
/// repository that has commits or a stash of its own.
pub const STATUS: Errand = Errand {
    purpose: "tell what is uncommitted",
    // Git LFS stores each file that it compares. A submodule's git dir outlasts its files.
    script: r#"
for path; do printf 'HH %s\0' "$path"; done
"$0" -c core.fsmonitor= -c "lfs.storage=$TMPDIR/lfs" --no-optional-locks status --porcelain -z --no-renames \
  --untracked-files=normal --ignore-submodules=none || exit
look() {
  own=$("$0" --git-dir="$1" --work-tree=. rev-list -1 HEAD --branches --glob='refs/stas[h]' --not --remotes) &&
    test -z "$own" || printf 'SS %s\0' "$2"
}
modules=$("$0" rev-parse --git-dir)/modules
test ! -d "$modules" || find "$modules" -name objects -prune | while IFS= read -r store; do
  store=${store%/objects}
  test ! -f "$store/HEAD" || look "$store" "${store#"$modules"/}"
done
"$0" -c core.fsmonitor= -c core.quotePath=false ls-files --stage | grep '^160000' | cut -f2- |
while IFS= read -r path; do
  case $path in \"*) printf 'SS %s\0' "$path" ;; *) test ! -d "$path/.git" || look "$path/.git" "$path" ;; esac
done
"#,
    before_hidden: "",
    may_write: false,
};

/// Checks the files out again that its arguments match, this time through their filters.
pub const SMUDGE: Errand = Errand {
    purpose: "check out through the repository's filters",
    script: r#"
"$0" ls-files -z -- "$@" | xargs -0 rm -f -- &&
  "$0" ls-files -z --deleted -- "$@" | "$0" checkout-index --index -z --stdin
"#,
    before_hidden: ":(exclude,literal)",
    may_write: true,
};

impl Errand {
    /// Returns what it has printed.
    pub fn run(&self, task: &Task, outside: &Outside<'_>, arguments: &[String]) -> Result<Vec<u8>, Fault> {
        let failed = |said| Fault::Errand { purpose: self.purpose, tree: task.path.clone(), said };
        let mut command =
            outside.command(&std::env::current_exe().map_err(|error| failed(error.to_string()))?);
        command.args([ERRAND, self.purpose, task.branch.as_str()]).arg(&task.common_dir);
        let output = command.arg(&outside.git).args(arguments).spawn().and_then(bounded_output);
        let output = output.map_err(outside.not_started(&command))?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let mut messages: Vec<_> =
            messages.lines().map(|line| line.trim_start_matches(output::PREFIX)).collect();
        let refusal = messages.pop_if(|_| output.status.code() == Some(crate::RUN_FAILED));
        // No later run would find these again.
        messages.into_iter().for_each(|message| output::say(shown(message)));
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint = output.stdout.rsplit(|byte| *byte == 0).next().unwrap_or_default();
        Err(failed(said(&Output {
            stderr: refusal.map_or(complaint, str::as_bytes).into(),
            ..output.clone()
        })))
    }

    /// A task can choose what git complains of, so that is kept from pinfold's own messages. It follows the output,
    /// after a NUL, and only if the script fails.
    fn script_with_complaints_apart(&self) -> String {
        format!(
            r#"errand() {{{}}}
exec 3>&1 2>/dev/null; said=$(errand "$@" 2>&1 >&3 3>&-) || {{ printf '\0%s' "$said"; exit 1; }}"#,
            self.script
        )
    }
}

/// `words` are those that [`Errand::run`] passes.
pub fn carry_out(words: &[OsString]) -> Result<i32, Error> {
    let inherited = Inherited::take_over().map_err(Error::Start)?;
    let [purpose, name, common_dir, arguments @ ..] = words else { return Err(Error::BadErrand) };
    let errand = [STATUS, SMUDGE].into_iter().find(|it| it.purpose == purpose).ok_or(Error::BadErrand)?;
    let machine = Machine::observe()?;
    let file = machine.store.task(&RealPath::assume(common_dir), &Name::parse(name)?);
    let task = file.load()?.ok_or(Fault::NoSuchTask(file.name))?;
    let command = Word::restored(&task.command);
    let (machine, run, branch) = confinement::of(&task, &machine, command, &RunFlags::default())?;
    let command = |policy: &Policy| {
        let hidden = policy.grants.iter().filter(|grant| matches!(grant.origin, Origin::Hidden(_)));
        let hidden = hidden.filter_map(|grant| grant.path.below(&task.path));
        let hidden =
            hidden.map(|path| OsString::from_iter([errand.before_hidden.as_ref(), path.as_os_str()]));
        ["/bin/sh", "-c", &errand.script_with_complaints_apart()]
            .map(OsString::from)
            .into_iter()
            .chain(arguments.to_vec())
            .chain(hidden)
            .collect()
    };
    let launcher = Launcher::for_task(&machine, &run.flags, &run.command, Some(&branch))?;
    launcher.run_errand(command, errand.may_write, inherited)?.status().map_err(|cause| {
        let source = io::Error::new(cause.kind(), cause.to_string());
        Fault::NotStarted { program: "/bin/sh".into(), folder: task.path.clone(), source }.into()
    })
}
