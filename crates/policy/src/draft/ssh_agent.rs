//! `--ssh-agent`: the agent's socket, and what ssh needs beside it. No private key is among that.

use std::path::{Path, PathBuf};

use super::Draft;
use super::ssh::MOST_INCLUDES;
use crate::ssh_config::{Line, parse};
use crate::text::decode;
use crate::{Access, Cause, Error, Kind, Origin, RealPath, Refusal, Seed};

pub(super) const SOCKET_VARIABLE: &str = "SSH_AUTH_SOCK";
const KNOWN_HOSTS: [&str; 2] = ["known_hosts", "known_hosts2"];

/// What has been taken from the user's config so far.
#[derive(Default)]
struct CopiedConfig {
    text: String,
    agents: Vec<RealPath>,
    /// The files that include the one in hand.
    chain: Vec<RealPath>,
}

impl Draft<'_> {
    /// Returns the settings that ssh is to have.
    pub(super) fn open_ssh_agent(&mut self, is_by_flag: bool) -> Result<String, Error> {
        let folder = self.facts.home.join(".ssh");
        let mut copy = CopiedConfig::default();
        if let Some(socket) = self.facts.variable(SOCKET_VARIABLE) {
            self.open_agent_socket(socket.as_ref(), &mut copy)?;
        }
        self.copy_ssh_config(&folder.join("config"), &Line::new("match", "all"), &mut copy)?;
        match copy.agents.first() {
            Some(socket) => {
                self.policy.environment.insert(SOCKET_VARIABLE.into(), socket.as_os_str().into());
                self.has_ssh_agent = true;
            }
            None if is_by_flag => return Err(Error::NoSshAgent),
            None => self.policy.notices.push("no ssh agent answers to `ssh_agent` in config.toml; start one"),
        }

        let listed = self.find(&folder, &[])?.map_or_else(Vec::new, |found| self.entries(&found.path));
        let keys = listed.iter().filter_map(|(file, _)| file.file_name().filter(|_| is_public_key(file)));
        let known_hosts = KNOWN_HOSTS.map(|name| folder.join(name));
        for file in keys.map(|name| folder.join(name)).chain(known_hosts.clone()) {
            self.offer_public_keys(&file, &[], Origin::Ssh)?;
        }
        if let Some(found) = self.find(&folder.join("config"), &[])?
            && !self.access(&found.path).shows_real_files()
            && !self.is_users_choice(&found.path)
        {
            self.set(found, Access::Private(Seed::Text(copy.text.clone().into_bytes())), Origin::Ssh);
        }
        // ssh would look in the account's home, whatever `HOME` says. It cannot add to the real files.
        let words = known_hosts.iter().map(|file| file.to_string_lossy().into_owned()).collect();
        let known_hosts = Line { keyword: "UserKnownHostsFile".into(), words };
        Ok(format!("{}Match all\n{}UpdateHostKeys no\n", copy.text, known_hosts.print()))
    }

    fn open_agent_socket(&mut self, path: &Path, copy: &mut CopiedConfig) -> Result<(), Error> {
        let found = self.find(path, &copy.chain)?.filter(|found| found.kind() == Some(Kind::Socket));
        let Some(found) =
            found.filter(|found| !self.policy.grants.governing(&found.path).origin.carves_out())
        else {
            return Ok(());
        };
        copy.agents.push(found.path.clone());
        self.set(found, Access::Write, Origin::Ssh);
        Ok(())
    }

    /// ssh takes a key's public half from beside it, and then asks the agent to sign.
    pub(super) fn open_public_half(&mut self, key: &Path, named_by: &[RealPath]) -> Result<(), Error> {
        public_halves(key).iter().try_for_each(|file| self.offer_public_keys(file, named_by, Origin::Ssh))
    }

    /// `outer` is the block that includes the file.
    fn copy_ssh_config(&mut self, path: &Path, outer: &Line, copy: &mut CopiedConfig) -> Result<(), Error> {
        let found = self.find(path, &copy.chain)?.filter(|found| found.kind() == Some(Kind::File));
        let Some(file) = found.map(|found| found.path) else { return Ok(()) };
        let is_hidden = matches!(self.policy.grants.governing(&file).origin, Origin::Hidden(_));
        if is_hidden || copy.chain.len() > MOST_INCLUDES || copy.chain.contains(&file) {
            return Ok(());
        }
        let text = match self.resolver.host.read(&file) {
            Ok(bytes) => decode(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes)).into_owned(),
            Err(why) => {
                self.policy.refusals.push(Refusal::unreadable(file, Cause::Unfiltered(why.to_string())));
                return Ok(());
            }
        };
        copy.chain.push(file);
        let mut block = outer.clone();
        for mut line in parse(&text).map(|line| line.as_jump().unwrap_or(line)) {
            if line.starts_block() {
                line = line.within(outer);
                block = line.clone();
            }
            if !block.is_kept() {
            } else if line.keyword == "include" {
                for word in &line.words {
                    let pattern = self.facts.expand(word.as_ref(), &self.facts.home.join(".ssh"));
                    for included in self.matching(&pattern)? {
                        self.copy_ssh_config(&included, &block, copy)?;
                        copy.text += &block.print();
                    }
                }
            } else if line.is_direct() {
                // It outranks later lines, and so the way through the proxy too.
                copy.text += &self.proxy_command().unwrap_or_else(|| line.print());
            } else if line.is_kept() {
                let line = self.open_what_is_named(line, copy)?;
                copy.text += &line.print();
            }
        }
        copy.chain.pop();
        Ok(())
    }

    /// Returns the line with home spelt out.
    fn open_what_is_named(&mut self, mut line: Line, copy: &mut CopiedConfig) -> Result<Line, Error> {
        if !line.keyword.ends_with("file") && line.keyword != "identityagent" {
            return Ok(line);
        }
        for word in &mut line.words {
            let spelt =
                word.strip_prefix("%d").or(word.strip_prefix("${HOME}")).map(|rest| format!("~{rest}"));
            let path = self.facts.expand(spelt.as_ref().unwrap_or(word).as_ref(), Path::new(""));
            match &*line.keyword {
                "identityagent" => self.open_agent_socket(&path, copy)?,
                "userknownhostsfile" => self.offer_public_keys(&path, &copy.chain, Origin::Ssh)?,
                _ if word.contains('%') => {
                    for key in self.matching(&for_any_token(&path))? {
                        self.open_public_half(&key, &copy.chain)?;
                    }
                }
                _ => self.open_public_half(&path, &copy.chain)?,
            }
            *word = path.to_string_lossy().into_owned();
        }
        Ok(line)
    }
}

pub(super) fn public_halves(key: &Path) -> Vec<PathBuf> {
    let with = |ending: &str| PathBuf::from([key.as_os_str(), ending.as_ref()].join("".as_ref()));
    if is_public_key(key) { vec![key.to_owned()] } else { vec![with(".pub"), with("-cert.pub")] }
}

fn is_public_key(path: &Path) -> bool {
    path.extension() == Some("pub".as_ref())
}

/// The pattern for what a path can be once ssh has filled in `%h` and its like.
fn for_any_token(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    let mut pieces = text.split('%').map(glob::Pattern::escape);
    let start = pieces.next().unwrap_or_default();
    // Two stars in a row would be another pattern.
    let add = |pattern: String, piece: String| {
        format!("{}*{}", pattern.trim_end_matches('*'), piece.get(1..).unwrap_or(""))
    };
    pieces.fold(start, add).into()
}
