//! Asks gh and git's credential helper, which may keep a login in a keyring.
//!
//! They start outside the sandbox, so nothing that steers them may be a run's work: not the program, its settings, a
//! path in those, or one in a variable.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::finder::{Finder, Looked, passed_over};
use super::login::{LoginSource, Scheme};
use super::{HELPER_FILES, Helper, Login};
use crate::network::Destination;
use crate::tools::locate;
use crate::{Error, Suspect, Variables};

/// An empty `GIT_ASKPASS` also outranks `core.askPass` and `SSH_ASKPASS`. Git lists its settings before they have been
/// checked, and a trace that they ask for would be written to any file.
const QUIET: [(&str, &str); 9] = [
    ("GIT_TRACE2", "0"),
    ("GIT_TRACE2_EVENT", "0"),
    ("GIT_TRACE2_PERF", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GH_TELEMETRY", "0"),
];
/// They would lead git to a repository's settings.
const PLACES: [&str; 4] = ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CONFIG"];
/// gh gives these for any host at all that is not GitHub's own.
const FOR_GH_HOST: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
/// A path with spaces in it spans at most this many words of a helper's command.
const MOST_WORDS_IN_PATH: usize = 8;

/// A login, or what stood in the way of one.
type Outcome = Result<Login, Option<String>>;

struct Helpers<'a> {
    finder: &'a Finder<'a>,
    to: &'a Destination,
    folders: Vec<PathBuf>,
    variables: Variables,
}

impl Finder<'_> {
    pub(super) fn ask_helpers(&self, to: &Destination, looked: &mut Looked) -> Result<Option<Login>, Error> {
        let helpers = Helpers::new(self, to)?;
        for place in [LoginSource::Gh, LoginSource::GitHelper] {
            match if place == LoginSource::Gh { helpers.ask_gh() } else { helpers.ask_git() }? {
                Ok(login) => return Ok(Some(login)),
                Err(obstacle) => looked.add(place, obstacle.as_deref()),
            }
        }
        Ok(None)
    }

    fn first_suspect(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<Option<Suspect>, Error> {
        // What cannot be followed here cannot be by the helper either.
        let absolute = paths.into_iter().filter(|path| path.is_absolute());
        let mut found = absolute.filter_map(|path| self.resolver.resolve(&path).ok());
        found.find_map(|found| self.suspect(&found).transpose()).transpose()
    }
}

impl<'a> Helpers<'a> {
    fn new(finder: &'a Finder<'a>, to: &'a Destination) -> Result<Self, Error> {
        let Finder { facts, resolver, writable, .. } = finder;
        let is_trusted = |folder: &PathBuf| {
            let is_writable = |found: crate::Resolved| writable.iter().any(|tree| found.path.within(tree));
            resolver.is_trusted_folder(folder) && !resolver.resolve(folder).is_ok_and(is_writable)
        };
        let folders = std::env::split_paths(facts.variable("PATH").unwrap_or("/usr/bin:/bin".as_ref()));
        let folders: Vec<_> = folders.filter(is_trusted).collect();
        let is_gh_host = facts.variable("GH_HOST").and_then(|it| Destination::as_typed(it.to_str()?).ok());
        let mut variables = Variables::new();
        for (name, value) in &facts.variables {
            let is_among = |names: &[&str]| names.iter().any(|listed| name == listed);
            let is_dropped = is_among(&PLACES)
                || is_among(&FOR_GH_HOST) && is_gh_host.as_ref() != Some(to)
                || name != "HOME" && finder.first_suspect(paths_in(value, &facts.home))?.is_some();
            variables.extend((!is_dropped).then(|| (name.clone(), value.clone())));
        }
        let path: Vec<_> = folders.iter().map(|folder| folder.as_os_str()).collect();
        variables.insert("PATH".into(), path.join(":".as_ref()));
        variables.extend(QUIET.map(|(name, value)| (name.into(), value.into())));
        Ok(Self { finder, to, folders, variables })
    }

    fn on_path(&self, name: &OsStr) -> Option<PathBuf> {
        let is_program = |path: &PathBuf| self.finder.resolver.resolve(path).is_ok_and(|it| it.is_program());
        self.folders.iter().map(|folder| folder.join(name)).find(is_program)
    }

    fn program(&self, name: &str) -> Result<Result<PathBuf, Option<String>>, Error> {
        let Some(path) = self.on_path(name.as_ref()) else {
            return Ok(Err(Some(format!("{name} is in no folder of PATH that is out of a run's reach"))));
        };
        Ok(self.finder.first_suspect([path.clone()])?.map_or(Ok(path), |it| Err(Some(passed_over(&it)))))
    }

    fn ask(
        &self,
        place: LoginSource,
        program: &Path,
        arguments: &[&str],
        input: String,
    ) -> Result<Vec<u8>, Error> {
        let arguments = arguments.iter().map(|word| word.to_string()).collect();
        let helper = Helper { program: program.into(), arguments, variables: self.variables.clone(), input };
        let (host, helper_name) = (self.to.authority(), place.to_string());
        match self.finder.lender.ask(&helper) {
            Ok(printed) => Ok(printed.unwrap_or_default()),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                Err(Error::HelperHangs { host, helper: helper_name })
            }
            Err(source) => Err(Error::HelperFails { host, helper: helper_name, source }),
        }
    }

    fn ask_gh(&self) -> Result<Outcome, Error> {
        let gh = match self.program("gh")? {
            Ok(gh) => gh,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        if let Some(suspect) = self.finder.first_suspect(self.files_of(b"gh"))? {
            return Ok(Err(Some(passed_over(&suspect))));
        }
        let arguments = ["auth", "token", "--hostname", &self.to.authority()];
        let printed = self.ask(LoginSource::Gh, &gh, &arguments, String::new())?;
        // A wrapper may print a line of its own first.
        let printed = String::from_utf8_lossy(&printed);
        let token = printed.trim().lines().last().filter(|line| !line.contains(' '));
        Ok(token.map(|token| Login::token(LoginSource::Gh, token, Some(Scheme::Token))).ok_or(None))
    }

    fn ask_git(&self) -> Result<Outcome, Error> {
        let git = match self.program("git")? {
            Ok(git) => git,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let ask = |arguments: &[&str], input| self.ask(LoginSource::GitHelper, &git, arguments, input);
        // Only git knows where its system's settings lie, and on macOS those name the keychain.
        let listing = ask(&["config", "--list", "--show-origin", "--null"], String::new())?;
        let fields: Vec<_> = listing.split(|byte| *byte == 0).collect();
        let (mut steering, mut has_helper) = (Vec::new(), false);
        for pair in fields.chunks_exact(2) {
            steering.extend(pair[0].strip_prefix(b"file:").map(|file| OsStr::from_bytes(file).into()));
            let mut halves = pair[1].splitn(2, |byte| *byte == b'\n');
            let (key, value) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
            if key.starts_with(b"credential.") && key.ends_with(b".helper") && !value.is_empty() {
                steering.extend(self.named_by_command(OsStr::from_bytes(value)));
                has_helper = true;
            }
        }
        steering.dedup();
        if !has_helper {
            return Ok(Err(Some("your own git settings name none".into())));
        } else if let Some(suspect) = self.finder.first_suspect(steering)? {
            return Ok(Err(Some(passed_over(&suspect))));
        }
        for protocol in ["https"].into_iter().chain(self.to.host.is_loopback().then_some("http")) {
            let question = format!("protocol={protocol}\nhost={}\n\n", self.to.authority());
            let printed = ask(&["-c", "credential.interactive=false", "credential", "fill"], question)?;
            let printed = String::from_utf8_lossy(&printed);
            let field = |key| printed.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
            let login = Login::pair(LoginSource::GitHelper, field("username="), field("password="));
            if !login.secret.0.is_empty() {
                return Ok(Ok(login));
            }
        }
        Ok(Err(Some("it gives none without a prompt".into())))
    }

    /// Those in which the helper that `word` names keeps its logins.
    fn files_of(&self, word: &[u8]) -> Vec<PathBuf> {
        let is_named = |name: &str| word.rsplit(|byte| b"/-".contains(byte)).next() == Some(name.as_bytes());
        let moved = self.variables.get(OsStr::new("GH_CONFIG_DIR")).filter(|_| is_named("gh"));
        let usual = HELPER_FILES
            .iter()
            .filter(|(name, _)| is_named(name))
            .map(|(_, it)| locate(it, self.finder.facts));
        usual.chain(moved.map(|folder| Path::new(folder).join("hosts.yml"))).collect()
    }

    /// The files that a line of shell may start or read.
    fn named_by_command(&self, line: &OsStr) -> Vec<PathBuf> {
        let names = words(line).into_iter().map(|(word, _)| word).filter(|word| !word.contains(&b'/'));
        let names = names.flat_map(|name| [[b"git-credential-", &*name].concat(), name]);
        let programs = names.filter_map(|name| self.on_path(OsStr::from_bytes(&name)));
        let stores = words(line).into_iter().flat_map(|(word, _)| self.files_of(&word));
        programs.chain(stores).chain(paths_in(line, &self.finder.facts.home)).collect()
    }
}

/// Without their quotes, and each with the byte after it.
fn words(text: &OsStr) -> Vec<(Vec<u8>, u8)> {
    let is_border = |byte: &u8| b" \t\n!=:;,|&<>()`".contains(byte);
    let unquoted: Vec<_> = text.as_bytes().iter().copied().filter(|byte| !b"\"'\\".contains(byte)).collect();
    let word = |piece: &[u8]| match piece {
        [word @ .., last] if is_border(last) => (word.to_vec(), *last),
        word => (word.to_vec(), b' '),
    };
    unquoted.split_inclusive(is_border).map(word).collect()
}

/// Every stretch of `text` that could be a path, however its reader splits it.
fn paths_in(text: &OsStr, home: &Path) -> Vec<PathBuf> {
    let (words, mut paths) = (words(text), Vec::new());
    for (index, (word, _)) in words.iter().enumerate() {
        let starts = ["~", "$HOME", "${HOME}"].map(str::as_bytes);
        let mut path = match starts.iter().find_map(|start| word.strip_prefix(*start)) {
            Some(rest) => OsString::from_iter([home.as_os_str(), OsStr::from_bytes(rest)]),
            None if word.starts_with(b"/") => OsStr::from_bytes(word).into(),
            None => continue,
        };
        paths.push(PathBuf::from(&path));
        for pair in words[index..].windows(2).take(MOST_WORDS_IN_PATH) {
            path.push(OsStr::from_bytes(&[&[pair[0].1], &*pair[1].0].concat()));
            paths.push(PathBuf::from(&path));
        }
    }
    paths
}
