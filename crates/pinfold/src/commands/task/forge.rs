//! Opens a pull request with `gh` or `glab`.

use std::path::PathBuf;
use std::process::Output;

use pinfold_policy::task::{Checkout, Name};
use pinfold_policy::text::shown;
use serde_json::Value;

use super::error::Fault;
use super::outside::{Outside, bounded_output, said};
use super::work::Commit;
use crate::output::say;

/// Both are within what GitHub and GitLab take, and what one argument can hold.
const MOST_TITLE_CHARACTERS: usize = 250;
const MOST_BODY_CHARACTERS: usize = 30_000;

pub struct Proposal<'a> {
    branch: &'a Name,
    /// `None` for the default branch.
    target: Option<&'a str>,
    title: String,
    body: String,
}

impl<'a> Proposal<'a> {
    pub fn new(branch: &'a Name, target: Option<&'a str>, commits: &[Commit]) -> Self {
        let title = commits.first().map(|first| first.subject.trim()).filter(|subject| !subject.is_empty());
        let body = match commits {
            // A body of one dash would have glab start an editor.
            [only] if only.body.len() > 1 => only.body.clone(),
            _ => commits.iter().map(|commit| format!("- {}\n", commit.subject)).collect(),
        };
        // GitLab obeys a line such as `/merge`, with the user's rights.
        let inert = |line: &str| {
            let (line, mark) =
                (shown(&line.replace('\t', "    ")).to_string(), line.trim_start().starts_with('/'));
            (if mark { line.replacen('/', r"\/", 1) } else { line }) + "\n"
        };
        Self {
            branch,
            target,
            title: shown(title.unwrap_or(branch.as_str()))
                .to_string()
                .chars()
                .take(MOST_TITLE_CHARACTERS)
                .collect(),
            body: body.lines().map(inert).collect::<String>().chars().take(MOST_BODY_CHARACTERS).collect(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tool {
    Gh,
    Glab,
}

impl Tool {
    fn name(self) -> &'static str {
        if self == Self::Gh { "gh" } else { "glab" }
    }
}

pub struct Forge<'a> {
    outside: &'a Outside<'a>,
    remote: &'a str,
    /// The host and the path of the remote's URL, unless that is on this machine.
    address: Option<(String, String)>,
    has_other_remotes: bool,
}

/// For `scheme://user@host:port/path` and `user@host:path`.
fn address_of(url: &str) -> Option<(String, String)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
    Some((host.to_lowercase(), path.trim_matches('/').trim_end_matches(".git").into()))
}

impl<'a> Forge<'a> {
    pub fn new(outside: &'a Outside<'a>, checkout: &Checkout, remote: &'a str) -> Self {
        let address = checkout.url_of(remote).and_then(|url| address_of(&url));
        Self { outside, remote, address, has_other_remotes: checkout.remotes().len() > 1 }
    }

    /// Those that are installed, and may know the remote.
    fn tools(&self) -> impl Iterator<Item = (Tool, PathBuf)> {
        let tools = match self.address.as_ref().map_or("", |(host, _)| host) {
            host if host.contains("github") => &[Tool::Gh][..],
            host if host.contains("gitlab") => &[Tool::Glab],
            _ => &[Tool::Gh, Tool::Glab],
        };
        tools.iter().filter_map(|tool| Some((*tool, self.outside.find(tool.name())?)))
    }

    /// The URL of the branch's pull request, which may have been open already. `None` if there is none to give.
    pub fn open(&self, proposal: &Proposal<'_>) -> Result<Option<String>, Fault> {
        let (name, mut failures) = (proposal.branch, Vec::new());
        for (tool, program) in self.tools() {
            let run = |arguments: Vec<String>| {
                let mut command = self.outside.command(&program);
                command
                    .args(arguments)
                    .spawn()
                    .and_then(bounded_output)
                    .map_err(self.outside.not_started(&command))
            };
            let created = run(self.creation(tool, proposal))?;
            if created.status.success() {
                let printed = String::from_utf8_lossy(&created.stdout);
                let url = printed.split_whitespace().rfind(|word| word.starts_with("http"));
                if url.is_none() {
                    say(format_args!(
                        "{} has opened a pull request for {name}, and gave no URL",
                        tool.name()
                    ));
                }
                return Ok(url.map(String::from));
            }
            // The forge itself refuses a second one.
            if let Some(url) = self.search(tool, name, run)? {
                return Ok(Some(url));
            }
            match self.address {
                Some(_) => failures.push((tool.name(), said(&created))),
                // A remote on this machine need have no forge.
                None => say(format_args!("{} opened no pull request: {}", tool.name(), said(&created))),
            }
        }
        let by_hand = self.by_hand(proposal);
        let Some((tool, _)) = failures.first() else {
            say(format_args!(
                "{name} is pushed to {}; install and log in to gh or glab, or {by_hand}",
                shown(self.remote)
            ));
            return Ok(None);
        };
        let said: Vec<_> = failures.iter().map(|(_, said)| said.as_str()).collect();
        let tool = if failures.len() > 1 { "gh and glab" } else { tool };
        Err(Fault::NoPullRequest { name: name.clone(), tool, said: said.join("; "), by_hand })
    }

    /// The remote's path, if the request may go to another repository.
    fn fork(&self) -> Option<&str> {
        self.address.as_ref().filter(|_| self.has_other_remotes).map(|(_, path)| path.as_str())
    }

    /// The URL of the open request for the remote's `branch`. Both tools also list those for a branch of that name in
    /// anybody's fork.
    fn search(
        &self,
        tool: Tool,
        branch: &Name,
        run: impl Fn(Vec<String>) -> Result<Output, Fault>,
    ) -> Result<Option<String>, Fault> {
        let ask = |words: &[&str], last: String| {
            let output = run(words.iter().copied().map(String::from).chain([last]).collect())?;
            Ok::<Value, Fault>(serde_json::from_slice(&output.stdout).unwrap_or_default())
        };
        let (words, flag, url) = match tool {
            Tool::Gh => (["pr", "list", "--json=url,isCrossRepository,headRepositoryOwner"], "--head", "url"),
            Tool::Glab => (["mr", "list", "--output=json"], "--source-branch", "web_url"),
        };
        let Value::Array(listed) = ask(&words, format!("{flag}={}", branch.as_str()))? else {
            return Ok(None);
        };
        let mut listed = listed.iter();
        let own = match (tool, self.fork()) {
            (Tool::Gh, None) => listed.find(|it| it["isCrossRepository"] != true),
            (Tool::Gh, Some(path)) => listed.find(|it| {
                let owners = it["headRepositoryOwner"]["login"].as_str().zip(path.split('/').next());
                owners.is_some_and(|(its, ours)| its.eq_ignore_ascii_case(ours))
            }),
            (Tool::Glab, None) => listed.find(|it| it["source_project_id"] == it["target_project_id"]),
            (Tool::Glab, Some(path)) => {
                let project = ask(&["api"], format!("projects/{}", path.replace('/', "%2F")))?;
                listed.find(|it| project["id"].is_number() && it["source_project_id"] == project["id"])
            }
        };
        Ok(own.and_then(|it| it[url].as_str()).map(String::from))
    }

    /// Each value is joined to its flag, so that none can pass for another flag.
    fn creation(&self, tool: Tool, Proposal { branch, target, title, body }: &Proposal<'_>) -> Vec<String> {
        let (branch, fork) = (branch.as_str(), self.fork());
        let mut words = vec![
            if tool == Tool::Gh { "pr" } else { "mr" }.into(),
            "create".into(),
            format!("--title={title}"),
        ];
        // With several remotes the tool may choose another for the request, as it should where this one is a fork.
        match tool {
            Tool::Gh => {
                let owner = fork.and_then(|path| path.split_once('/')).map(|(owner, _)| format!("{owner}:"));
                words.extend([
                    format!("--body={body}"),
                    format!("--head={}{branch}", owner.unwrap_or_default()),
                ]);
                words.extend(target.map(|target| format!("--base={target}")));
            }
            Tool::Glab => {
                words.extend([
                    format!("--description={body}"),
                    format!("--source-branch={branch}"),
                    "--yes".into(),
                ]);
                words.extend(target.map(|target| format!("--target-branch={target}")));
                words.extend(fork.map(|path| format!("--head={path}")));
            }
        }
        words
    }

    fn by_hand(&self, Proposal { branch, target, .. }: &Proposal<'_>) -> String {
        let page =
            self.address.as_ref().map(|(host, path)| format!(" at https://{}/{}", shown(host), shown(path)));
        let target = target.map(|target| format!(" into {}", shown(target)));
        format!(
            "open a pull request for {branch}{} by hand{}",
            target.unwrap_or_default(),
            page.unwrap_or_default()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_no_login_in_it() {
        for url in
            ["https://u:p@h.test/a/b.git", "ssh://git@H.test:22/a/b/", "git@h.test:a/b.git", "h.test:/a/b"]
        {
            assert_eq!(address_of(url), Some(("h.test".into(), "a/b".into())), "{url}");
        }
        for url in ["/srv/a.git", "../a:b", "file:///srv/a"] {
            assert_eq!(address_of(url), None, "{url}");
        }
    }
}
