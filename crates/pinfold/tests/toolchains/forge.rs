//! `pinfold task pr` with the real gh and glab against `forge.py`, and with the real Git LFS.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::kit::tool;
use crate::support::{Outcome, SECRET, World};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tool {
    Gh,
    Glab,
}

impl Tool {
    /// The one name that gh talks plain HTTP to, and one that glab is told to.
    fn host(self) -> &'static str {
        if self == Self::Gh { "github.localhost" } else { "gitlab.test" }
    }

    fn url(self, number: usize) -> String {
        let kind = if self == Self::Gh { "pull" } else { "-/merge_requests" };
        format!("http://{}/team/app/{kind}/{number}", self.host())
    }

    /// Returns the file that holds the token.
    fn log_in(self, world: &mut World) -> PathBuf {
        let host = self.host();
        match self {
            Self::Gh => {
                world.set("GH_HOST", host).write("~/.config/gh/config.yml", "version: 1\n");
                world.write(
                    "~/.config/gh/hosts.yml",
                    format!("{host}:\n  user: me\n  oauth_token: {SECRET}\n"),
                )
            }
            Self::Glab => {
                let config =
                    format!("host: {host}\nhosts:\n  {host}:\n    api_protocol: http\n    token: {SECRET}\n");
                let path = world.write("~/.config/glab-cli/config.yml", config);
                world.outside("chmod 600 ~/.config/glab-cli/config.yml").succeeds();
                path
            }
        }
    }
}

/// The project is a clone of team/app, which has the branches trunk and release. Both tools are installed.
struct Forge {
    world: World,
    folder: PathBuf,
    server: Child,
}

impl Forge {
    fn new(which: Tool) -> Self {
        let mut forge = Self::logged_out(which);
        which.log_in(&mut forge.world);
        forge
    }

    fn logged_out(which: Tool) -> Self {
        let mut world = World::with_repository();
        let folder = world.folder(world.root.join("forge"));
        world.write(folder.join("requests.json"), "[]");
        world.write(folder.join("unexpected"), "");
        let mut python = world.command("python3");
        python.args(["-c", include_str!("forge.py")]).arg(&folder).arg(SECRET);
        let mut server = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();

        world.prepend_to_path(&tool("gh")).prepend_to_path(&tool("glab"));
        for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
            world.set(name, format!("http://127.0.0.1:{port}"));
        }
        world.set("GH_NO_UPDATE_NOTIFIER", "1").set("GH_TELEMETRY", "false");
        world.set("GLAB_CHECK_UPDATE", "false").set("GLAB_SEND_TELEMETRY", "false");
        // Else gh would look for the machine's keyring.
        world.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", world.root.display()));
        // In place of ssh, so that the remotes have a forge's URLs and git reaches only this folder.
        let ssh = world.script(folder.join("ssh"), r#"cd "${0%/*}" && exec sh -c "$2""#);
        world.set("GIT_SSH", ssh).set("GIT_SSH_VARIANT", "simple");
        let (host, at) = (which.host(), folder.display());
        let publish = format!(
            "set -e; for owner in team me; do git init -q --bare -b trunk {at}/$owner/app.git; done
             git remote add origin git@{host}:team/app.git; git push -q origin main:trunk main:release"
        );
        world.outside(&publish).succeeds();
        Self { world, folder, server }
    }

    /// Makes me/app the origin, and team/app the upstream.
    fn fork(&self, which: Tool) {
        let fork = format!(
            "git remote rename origin upstream && git remote add origin git@{}:me/app.git &&
             git push -q origin main:trunk",
            which.host()
        );
        self.world.outside(&fork).succeeds();
    }

    /// Starts a task that makes a commit with each of `messages`.
    fn start(&self, name: &str, flags: &[&str], messages: &[&str]) {
        let commit = ["--", "sh", "-c", r#"for text; do git commit -q --allow-empty -m "$text"; done"#, "sh"];
        self.world.pinfold(&[&["task", "start", name], flags, &commit, messages].concat()).succeeds();
    }

    #[track_caller]
    fn pr(&self, name: &str) -> Outcome {
        let outcome = self.world.pinfold(&["task", "pr", name]);
        assert_eq!(self.world.read(self.folder.join("unexpected")), "", "{outcome:#?}");
        outcome.keeps_the_secret();
        outcome
    }

    fn requests(&self) -> Value {
        serde_json::from_str(&self.world.read(self.folder.join("requests.json"))).unwrap()
    }

    /// Requests into team's trunk that pinfold has not opened.
    fn holds(&self, heads: &[&str]) -> Value {
        let requests: Value = heads.iter().map(|head| request(head, "team:trunk", "By hand", "")).collect();
        self.world.write(self.folder.join("requests.json"), requests.to_string());
        requests
    }

    fn newest_subject(&self, owner: &str, branch: &str) -> Outcome {
        self.world
            .outside(&format!("git -C {}/{owner}/app.git log -1 --format=%s {branch}", self.folder.display()))
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        // Waiting closes its standard input.
        self.server.wait().unwrap();
    }
}

fn request(head: &str, base: &str, title: &str, body: &str) -> Value {
    json!({ "head": head, "base": base, "title": title, "body": body })
}

fn a_task_gets_one_request_into_the_default_branch_or_its_given_base(which: Tool) {
    let forge = Forge::new(which);
    forge.start("fix", &[], &["Mend it\n\nIt was broken."]);
    forge.pr("fix").prints(&which.url(1));
    let first = request("team:fix", "team:trunk", "Mend it", "It was broken.\n");
    assert_eq!(forge.requests(), json!([first]));

    forge
        .world
        .pinfold(&["task", "resume", "fix", "--", "git", "commit", "--allow-empty", "-mMore"])
        .succeeds();
    forge.pr("fix").prints(&which.url(1));
    forge.newest_subject("team", "fix").prints("More");

    forge.start("port", &["--base", "origin/release"], &["One", "Two"]);
    forge.pr("port").prints(&which.url(2));
    assert_eq!(
        forge.requests(),
        json!([first, request("team:port", "team:release", "One", "- One\n- Two\n")])
    );
}

fn a_request_that_is_open_already_is_found_among_those_of_strangers(which: Tool) {
    let forge = Forge::new(which);
    let before = forge.holds(&["team:fix", "stranger:fix"]);
    forge.start("fix", &[], &["Mend it"]);
    forge.pr("fix").prints(&which.url(1));
    assert_eq!(forge.requests(), before);
}

fn a_refused_request_leaves_the_branch_pushed_and_can_be_tried_again(which: Tool) {
    let forge = Forge::new(which);
    // Its branch has the same name, but it must not pass for the task's.
    let before = forge.holds(&["stranger:fix"]);
    forge.start("fix", &[], &["Mend it"]);
    let broken = forge.world.write(forge.folder.join("broken"), "");
    let refused = forge.pr("fix");
    assert_eq!(refused.exits(1).says_once(&["fix is pushed", "MOCK_REFUSAL"]).stdout, "");
    forge.newest_subject("team", "fix").prints("Mend it");
    assert_eq!(forge.requests(), before);
    fs::remove_file(broken).unwrap();
    forge.pr("fix").prints(&which.url(2));
}

fn commit_messages_arrive_as_text(which: Tool) {
    let forge = Forge::new(which);
    forge.start("fix", &[], &["--web $(touch x) \x1b[2J\n\n/merge\n  /approve\nSee a/b.\r/close"]);
    forge.pr("fix").prints(&which.url(1));
    let (title, body) = (r"--web $(touch x) \x1b[2J", "\\/merge\n  \\/approve\nSee a/b.\\x0d/close\n");
    assert_eq!(forge.requests(), json!([request("team:fix", "team:trunk", title, body)]));
    assert!(!forge.world.exists("x"));
}

fn a_forks_branch_is_proposed_to_its_upstream(which: Tool) {
    let forge = Forge::new(which);
    forge.fork(which);
    forge.holds(&["me:old", "team:old", "stranger:old"]);
    forge.start("fix", &[], &["Mend it"]);
    forge.pr("fix").prints(&which.url(4));
    assert_eq!(forge.requests()[3], request("me:fix", "team:trunk", "Mend it", "- Mend it\n"));
    forge.newest_subject("team", "fix").exits(128);

    forge.start("old", &[], &["Mend it"]);
    forge.pr("old").prints(&which.url(1));
}

fn a_second_remote_that_is_no_upstream_gets_no_request(which: Tool) {
    let forge = Forge::new(which);
    forge.world.outside(&format!("git remote add backup git@{}:me/app.git", which.host())).succeeds();
    forge.start("fix", &[], &["Mend it"]);
    forge.pr("fix").prints(&which.url(1));
    assert_eq!(forge.requests(), json!([request("team:fix", "team:trunk", "Mend it", "- Mend it\n")]));
}

fn the_task_cannot_read_the_token(which: Tool) {
    let mut forge = Forge::logged_out(which);
    let config = which.log_in(&mut forge.world);
    let variable = if which == Tool::Gh { "GH_TOKEN" } else { "GITLAB_TOKEN" };
    let world = forge.world.set(variable, SECRET);
    // It starts neither tool: the sandbox withholds the variables that switch their update checks off.
    let steal = format!("env; cat {}; git commit --allow-empty -m Tried", config.display());
    assert_eq!(world.outside(&steal).succeeds().stdout.matches(SECRET).count(), 2);
    world.pinfold(&["task", "start", "fix", "--", "sh", "-c", &steal]).succeeds().keeps_the_secret();
    // The variable alone is a login, and pinfold hands it on outside.
    world.write(&config, world.read(&config).replace(SECRET, ""));
    forge.pr("fix").prints(&which.url(1));
}

macro_rules! for_each_tool {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn gh() {
                super::$test(super::Tool::Gh);
            }

            #[test]
            fn glab() {
                super::$test(super::Tool::Glab);
            }
        }
    )*};
}

for_each_tool!(
    a_task_gets_one_request_into_the_default_branch_or_its_given_base,
    a_request_that_is_open_already_is_found_among_those_of_strangers,
    a_refused_request_leaves_the_branch_pushed_and_can_be_tried_again,
    commit_messages_arrive_as_text,
    a_forks_branch_is_proposed_to_its_upstream,
    a_second_remote_that_is_no_upstream_gets_no_request,
    the_task_cannot_read_the_token
);

#[test]
fn a_missing_login_is_a_failure_only_where_the_remote_is_a_forge() {
    let mut forge = Forge::logged_out(Tool::Gh);
    forge.start("fix", &[], &["Mend it"]);
    forge.pr("fix").exits(1).says_once(&["fix is pushed", "gh auth login"]);

    forge
        .world
        .outside(&format!("git remote set-url origin {}/team/app.git", forge.folder.display()))
        .succeeds();
    forge.start("local", &[], &["Mend it"]);
    let advice = ["local is pushed to origin", "open a pull request for local by hand"];
    forge.pr("local").prints("").says_once(&advice);
    forge.newest_subject("team", "local").prints("Mend it");
    // A login elsewhere makes no forge of a folder.
    Tool::Gh.log_in(&mut forge.world);
    Tool::Glab.log_in(&mut forge.world);
    forge.pr("local").prints("").says_once(&advice);
}

#[test]
fn a_tasks_large_files_are_checked_out_and_uploaded_and_it_cannot_spoil_the_others() {
    let world = World::with_repository();
    let publish = "set -e; git lfs install; git lfs track '*.bin'; echo old > old.bin; git add .; git commit -m old
                   git init --bare ~/remote.git; git remote add origin file://$HOME/remote.git; git push origin main";
    world.outside(publish).succeeds();
    let object = world.outside("find $PWD/.git/lfs/objects -type f").succeeds().stdout.trim().to_owned();
    let task = |action, script: &str| world.pinfold(&["task", action, "big", "--", "sh", "-c", script]);

    task("start", &format!("cat old.bin {object} && touch $HOME/bad")).prints("old\nold");
    let spoilers = ["echo bad > OBJECT", "echo bad > $HOME/bad && mv -f $HOME/bad OBJECT", "rm -f OBJECT"]
        .map(|it| it.replace("OBJECT", &object));
    for spoil in &spoilers {
        task("resume", spoil).is_denied();
        assert_eq!(world.read(&object), "old\n");
    }
    task("resume", "echo new > new.bin && git add . && git commit -m new").is_clean();
    world.outside("git show big:new.bin | grep -c '^oid sha256:'").prints("1");
    let shown = world.pinfold(&["task", "show", "big", "--json"]).succeeds().json();
    assert_eq!(shown["uncommitted"], json!([]), "{shown:#}");

    world.pinfold(&["task", "pr", "big"]).prints("").says("big is pushed");
    // Git LFS installs its hooks wherever `core.hooksPath` leads, and pinfold sets that to /dev/null.
    world.outside("find ~ -name dev -o -name null").prints("");
    world.outside("git status --porcelain --ignored").prints("");
    world.pinfold(&["task", "remove", "big"]).succeeds();
    assert!(!world.exists(shown["path"].as_str().unwrap()));
    world
        .outside("git clone -q -b big file://$HOME/remote.git ~/fresh && cat ~/fresh/*.bin")
        .prints("new\nold");
    for spoil in &spoilers {
        world.outside(spoil).succeeds();
    }
}
