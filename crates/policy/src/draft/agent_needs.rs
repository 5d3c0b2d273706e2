//! What the user's settings of an agent name: scripts are opened, and what stays out of reach is said.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Draft;
use crate::document::Format;
use crate::network::{HostRule, Mode};
use crate::profile::mentions::{read_by_script, references};
use crate::profile::{Agent, Mentions, SettingsFiles};
use crate::text::quoted;
use crate::{Access, Cause, Error, Kind, Mend, Origin, RealPath, Refusal, Resolved, Subject};

const SCRIPT_ENDINGS: [&str; 13] =
    ["sh", "bash", "zsh", "fish", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "jar"];
const CODE_FOLDERS: [&str; 6] = ["bin", "build", "dist", "lib", "out", "src"];
/// A larger script is a bundle, which names every variable that any of its libraries knows.
const MOST_BYTES_SEARCHED: u64 = 1 << 16;
/// As many as Claude Code follows.
const MOST_IMPORT_DEPTH: usize = 5;
const SET_BY_SHELLS: [&str; 6] = ["_", "IFS", "OLDPWD", "PS1", "SHLVL", "TMPDIR"];

/// What one settings file names.
pub(super) struct Needs {
    /// `None` for settings on the command line.
    pub file: Option<RealPath>,
    /// Where its relative imports start.
    pub folder: PathBuf,
    /// See [`Draft::passes`].
    pub fence: Option<RealPath>,
    pub mentions: Mentions,
}

impl Draft<'_> {
    pub(super) fn note_needs(
        &mut self,
        path: &Path,
        file: Resolved,
        rule: &SettingsFiles,
        fence: Option<RealPath>,
    ) -> Result<(), Error> {
        if file.entry.is_none() || !rule.is_searched() || self.is_hidden_by_user(&file.path) {
            return Ok(());
        }
        let roots = &self.agent.exchange.roots;
        let question = || crate::path::digest(format!("{rule:?}{roots:?}").as_bytes());
        let search = |bytes: &[u8]| rule.mentions(Format::of(path), bytes, roots);
        match self.resolver.host.mentions(&file.path, &question, &search) {
            Ok(mentions) => {
                let folder = path.parent().unwrap_or(path).to_owned();
                self.needs.push(Needs { file: Some(file.path), folder, fence, mentions });
            }
            Err(why) => {
                self.policy.refusals.push(Refusal::with_advice(
                    file.path,
                    Cause::NotUnderstood(why),
                    "mend the file",
                ));
            }
        }
        Ok(())
    }

    pub(super) fn is_hidden_by_user(&self, path: &RealPath) -> bool {
        matches!(self.policy.grants.governing(path).origin, Origin::Hidden(_))
    }

    /// Whether `found` may be opened for a file that is trusted only within `fence`. If not, the user is told.
    pub(super) fn passes(&mut self, found: &Resolved, fence: Option<&RealPath>) -> bool {
        let is_prose = found.path.extension().is_some_and(|ending| ending == "md");
        let passes = fence.is_none_or(|fence| is_prose && found.path.within(fence))
            || self.access(&found.path).shows_real_files();
        if !passes && !self.is_hidden_by_user(&found.path) {
            self.policy.refusals.push(Refusal::unreadable(found.path.clone(), Cause::NamedByAgent));
        }
        passes
    }

    pub(super) fn open_agent_scripts(&mut self) -> Result<(), Error> {
        let mut needs = std::mem::take(&mut self.needs);
        for Needs { file, folder, fence, mentions } in &mut needs {
            for word in mentions.words.iter().filter(|_| fence.is_none()) {
                let Some(path) = self.path_in(word, Path::new("")) else { continue };
                if let Some(found) = self.find(&path, file.as_slice())? {
                    mentions.needed_variables.extend(self.open_script(&path, found)?);
                }
            }
            self.open_imports(
                &mentions.included,
                (file.as_slice(), folder),
                fence.as_ref(),
                MOST_IMPORT_DEPTH,
            )?;
        }
        self.needs = needs;
        Ok(())
    }

    /// The path that a word of a command stands for, if it starts with `/`, `~` or a variable that is set.
    fn path_in(&self, word: &str, base: &Path) -> Option<PathBuf> {
        let word = word.strip_prefix("file://").unwrap_or(word);
        let path = match word.split_once('/').filter(|(first, _)| first.starts_with(['$', '{'])) {
            Some((first, rest)) => {
                Path::new(self.variables.get(OsStr::new(references(first).next()?))?).join(rest)
            }
            None => word.into(),
        };
        Some(self.facts.expand(&path, base)).filter(|path| path.is_absolute())
    }

    /// Returns the variables that it reads.
    fn open_script(&mut self, path: &Path, found: Resolved) -> Result<Vec<String>, Error> {
        let has_ending =
            found.path.extension().is_some_and(|ending| SCRIPT_ENDINGS.iter().any(|it| ending == *it));
        let is_script = found.kind() == Some(Kind::File) && (has_ending || found.is_program());
        let (real, entry) = (found.path.clone(), found.entry);
        let is_elsewhere =
            |draft: &Self| !draft.access(&real).shows_real_files() && !draft.is_hidden_by_user(&real);
        if is_script && !self.is_well_known_secret(&found) {
            if is_elsewhere(self) {
                self.open_package_around(&real)?;
            }
            // A virtual environment's interpreter is a link out of it.
            if let Some(bin) = path.parent().filter(|folder| folder.ends_with("bin"))
                && let Some(bin) =
                    self.find(bin, &[])?.filter(|bin| !self.access(&bin.path).shows_real_files())
                && self.open_installation(&bin.path)?
            {
                self.open_program_folder(bin, &mut Vec::new())?;
            }
            self.offer(found, Access::Read, Origin::AgentSettings);
        } else if !is_elsewhere(self) {
            self.policy.links.extend(found.links);
        }
        let grant = self.policy.grants.governing(&real);
        let inside = self.as_seen_inside(path);
        // What else a hook names there, such as its log, it finds in the private folder.
        let has_stand_in = matches!(grant.origin, Origin::Temporary | Origin::Runtime)
            && grant.access != Access::None
            || self.agent.folders.iter().any(|(_, folder)| inside.within(folder));
        if is_elsewhere(self) && !self.places.is_shared(&real) && (is_script || !has_stand_in) {
            self.policy.refusals.push(Refusal::unreadable(real.clone(), Cause::NamedByAgent));
        }
        let is_searched = has_ending || !matches!(grant.origin, Origin::System | Origin::Program);
        let is_small =
            is_script && is_searched && entry.is_some_and(|entry| entry.size <= MOST_BYTES_SEARCHED);
        let text = is_small.then(|| self.resolver.host.read(&real).ok()).flatten().unwrap_or_default();
        Ok(read_by_script(str::from_utf8(&text).unwrap_or_default()).map(String::from).collect())
    }

    /// Node needs the rest of a package's code, and its modules. Its other files stay hidden, since a `.env` often lies
    /// there.
    fn open_package_around(&mut self, script: &RealPath) -> Result<(), Error> {
        if !script
            .extension()
            .is_some_and(|ending| ["js", "mjs", "cjs", "ts", "mts"].iter().any(|it| ending == *it))
        {
            return Ok(());
        }
        let mut part = script.clone();
        for folder in script.lineage().skip(1).take(3) {
            if self.places.is_shared(&folder) || self.agent.folders.iter().any(|(_, own)| *own == folder) {
                break;
            } else if self.find(&folder.join("package.json"), &[])?.is_none() {
                part = folder;
                continue;
            }
            let code = CODE_FOLDERS.into_iter().filter(|name| part.ends_with(name));
            for name in code.chain(["package.json", "node_modules"]) {
                if let Some(found) = self.find(&folder.join(name), &[])? {
                    self.offer(found, Access::Read, Origin::AgentSettings);
                }
            }
            break;
        }
        Ok(())
    }

    fn open_imports(
        &mut self,
        words: &[String],
        (named_by, folder): (&[RealPath], &Path),
        fence: Option<&RealPath>,
        depth: usize,
    ) -> Result<(), Error> {
        for path in words.iter().filter_map(|word| self.path_in(word, folder)).collect::<Vec<_>>() {
            let found = self.find(&path, named_by)?;
            let Some(found) = found.filter(|found| found.kind() == Some(Kind::File)) else { continue };
            let (real, inside) = (found.path.clone(), self.as_seen_inside(&path));
            if self.agent.exchange.files.iter().any(|shared| shared.path == inside)
                || !self.passes(&found, fence)
            {
                continue;
            }
            let is_new = !self.access(&real).shows_real_files() && !self.is_hidden_by_user(&real);
            self.offer(found, Access::Read, Origin::AgentSettings);
            if is_new && !self.access(&real).shows_real_files() {
                self.policy.refusals.push(Refusal::unreadable(real, Cause::NamedByAgent));
            } else if is_new && depth > 1 && Format::of(&real) == Format::Text {
                let rule = SettingsFiles { imports: true, ..SettingsFiles::default() };
                let bytes = self.resolver.host.read(&real).unwrap_or_default();
                let more = rule.mentions(Format::Text, &bytes, &[]).unwrap_or_default().included;
                self.open_imports(&more, (&[real], path.parent().unwrap_or(&path)), fence, depth - 1)?;
            }
        }
        Ok(())
    }

    pub(super) fn serve_agent_needs(&mut self, agent: &Agent) -> Result<(), Error> {
        let (mut urls, mut needed) = (Vec::new(), Vec::new());
        for Needs { file, mentions, .. } in std::mem::take(&mut self.needs) {
            needed.extend(mentions.needed_variables);
            let widens = !mentions.own_variables.is_empty() || !mentions.base_urls.is_empty();
            if let Some(file) = file.filter(|_| widens)
                && self.resolver.suspect(&file, &self.writable)?.is_some()
            {
                needed.extend(mentions.own_variables);
                continue;
            }
            for name in mentions.own_variables {
                if let Some(value) = self.facts.variable(&name) {
                    self.policy.environment.entry(name.into()).or_insert_with(|| value.into());
                }
            }
            urls.extend(mentions.base_urls);
        }
        let inside = &self.policy.environment;
        for name in needed.into_iter().filter(|name| !SET_BY_SHELLS.contains(&name.as_str())) {
            if self.facts.variable(&name).is_some() && !inside.contains_key(OsStr::new(&name)) {
                let mend = Mend::Flag(format!("-e {}", quoted(&name)).into());
                self.policy.refusals.push(Refusal {
                    subject: Subject::Variable(name),
                    origin: Cause::NamedByAgent,
                    mend,
                });
            }
        }
        let value = |name: &str| inside.get(OsStr::new(name))?.to_str();
        let urls = urls.iter().filter_map(|url| references(url).next().map_or(Some(url.as_str()), value));
        let urls = urls.chain(agent.url_variables.iter().filter_map(|name| value(name)));
        // The agent will say what is wrong with one that is no URL.
        let rules = urls.filter_map(|url| url.parse::<HostRule>().ok()).filter(|rule| !rule.is_wildcard());
        self.allow_agent_hosts(agent, rules.collect());
        Ok(())
    }

    fn allow_agent_hosts(&mut self, agent: &Agent, base_urls: Vec<HostRule>) {
        let mut logins =
            self.policy.exchange().into_iter().flat_map(|it| &it.files).filter(|file| file.is_login());
        let has_login = logins.any(|file| matches!(self.resolver.entry(&file.twin.real), Ok(Some(_))));
        let network = &mut self.policy.network;
        if network.mode != Mode::Allowlist {
            return;
        }
        network.allow(agent.hosts.iter().cloned().chain(base_urls));
        let is_free = |port: &u16| {
            !network.published.contains(port) && !network.host_servers.iter().any(|it| it.port() == *port)
        };
        network.login_ports =
            agent.login_ports.iter().map(|port| port.0).filter(|port| !has_login && is_free(port)).collect();
    }
}
