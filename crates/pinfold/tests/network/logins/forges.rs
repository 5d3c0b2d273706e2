//! The token that gh keeps, at a company's GitHub and at GitHub's own hosts.

use serde_json::json;

use super::git::{FETCH_AND_PUSH, with_clone_of};
use super::{ALLOWLIST, Errand, OPEN, basic, every_setting, two_settings};
use crate::hosts::{GITHUB, GITHUB_API, Host, LENT};
use crate::internet::{Internet, word};
use crate::kit::tool;
use crate::support::SECRET;

const GH: Errand = Errand {
    hosts: &[LENT],
    script: "gh api user --jq .login && gh pr view --json title --jq .title",
    proof: "tester\nMend it\n",
    refusal: "gh auth login",
};

/// The project's origin is `host`'s team/app, which has a pull request for its branch. Git's helper is gh.
fn logged_in_by_gh(host: Host) -> Internet {
    let (mut net, name) = (with_clone_of(host), host.name);
    net.world.prepend_to_path(&tool("gh")).write("~/.config/gh/config.yml", "version: 1\n");
    net.world.write("~/.config/gh/hosts.yml", format!("{name}:\n  user: tester\n  oauth_token: {SECRET}\n"));
    let site = word(&net.site);
    let set_up = format!(
        "ln -s . {site}/team && git remote set-url origin https://{name}/team/app.git && gh auth setup-git"
    );
    net.outside(&set_up).succeeds();

    let request =
        json!({ "id": "PR1", "number": 1, "title": "Mend it", "state": "OPEN", "headRefName": "main" });
    let found = json!({ "data": { "repository": { "pullRequests": { "nodes": [request] } } } });
    let (rest, graphql) = if name == GITHUB.name { ("", "") } else { ("api/v3", "api") };
    net.world.write(net.site.join(rest).join("user"), json!({ "login": "tester" }).to_string());
    net.world.write(net.site.join(graphql).join("graphql"), found.to_string());
    net
}

fn lock_api(net: &Internet, host: Host) {
    net.lock(host, &["token", "Bearer"].map(|scheme| format!("{scheme} {SECRET}")));
}

/// GitHub takes a token beside any name, but for git in Basic authentication alone.
fn lock_repositories(net: &Internet, host: Host) {
    net.lock(host, &["tester", "x-access-token"].map(basic));
}

#[test]
fn gh_calls_the_api_and_views_the_checkouts_pull_request() {
    let mut net = logged_in_by_gh(LENT);
    lock_api(&net, LENT);
    GH.works_only_with_the_flag(&mut net, &every_setting());
}

#[test]
fn git_fetches_and_pushes_with_ghs_token_alone() {
    let mut net = logged_in_by_gh(LENT);
    lock_repositories(&net, LENT);
    FETCH_AND_PUSH.works_only_with_the_flag(&mut net, &two_settings(2));

    net.outside("git config --global --remove-section credential.https://lent.test").succeeds();
    net.outside(FETCH_AND_PUSH.script).shows(FETCH_AND_PUSH.refusal).is_denied();
    FETCH_AND_PUSH.has_worked(&net.inside("--credential lent.test", FETCH_AND_PUSH.script));
}

#[test]
fn one_flag_covers_a_forges_repositories_and_its_api() {
    let mut net = logged_in_by_gh(GITHUB);
    lock_repositories(&net, GITHUB);
    lock_api(&net, GITHUB_API);
    let script = format!("{} && {}", GH.script, FETCH_AND_PUSH.script);
    let both = Errand { hosts: &[GITHUB, GITHUB_API], script: &script, ..GH };
    both.works_only_with_the_flag(
        &mut net,
        &[("native", ALLOWLIST), ("bubblewrap", OPEN), ("landlock", ALLOWLIST)],
    );
}
