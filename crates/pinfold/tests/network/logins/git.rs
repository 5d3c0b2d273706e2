//! Git and Git LFS, with the login in git's credential helper.

use super::{Errand, basic, encoded_login, every_setting, two_settings};
use crate::git::clone_project;
use crate::hosts::{Host, LENT};
use crate::internet::{Internet, word};
use crate::support::SECRET;

const NO_LOGIN: &str = "could not read Username";

/// The project is a clone of `host`'s `app.git`.
pub fn with_clone_of(host: Host) -> Internet {
    let net = Internet::new();
    clone_project(&net, &format!("https://{}/app.git", host.name));
    net
}

pub fn with_stored_login() -> Internet {
    let net = with_clone_of(LENT);
    net.lock(LENT, &[basic("tester")]);
    net.world.write("~/.git-credentials", format!("https://tester:{SECRET}@lent.test\n"));
    net.outside("git config --global credential.helper store").succeeds();
    net
}

pub const FETCH_AND_PUSH: Errand = Errand {
    hosts: &[LENT],
    script: "git fetch --refetch && git commit -q --allow-empty -m more &&
             git push && git ls-remote origin main | grep $(git rev-parse HEAD)",
    proof: "refs/heads/main\n",
    refusal: NO_LOGIN,
};

#[test]
fn git_fetches_and_pushes_with_the_login_in_its_helper() {
    let mut net = with_stored_login();
    let stored = net.world.read("~/.git-credentials");
    FETCH_AND_PUSH.works_only_with_the_flag(&mut net, &every_setting());
    // The first commit, the control's, and one for each setting.
    net.outside(&format!("git -C {}/app.git rev-list --count main", word(&net.site))).prints("8");
    assert_eq!(net.world.read("~/.git-credentials"), stored);
}

#[test]
fn a_large_file_is_downloaded_and_the_login_that_the_server_repeats_stays_outside() {
    let mut net = with_stored_login();
    let publish = format!(
        "git lfs install && git lfs track '*.bin' && echo large > file.bin && git add . && git commit -qm large &&
         mkdir {0}/large && mv .git/lfs/objects/*/*/* {0}/large",
        word(&net.site)
    );
    net.outside(&publish).succeeds();
    let script = "rm -rf .git/lfs/objects/* && git show HEAD:file.bin > pointer &&
                  GIT_TRACE=1 GIT_CURL_VERBOSE=1 LFS_DEBUG_HTTP=1 git lfs smudge < pointer > got && echo got $(cat got)";
    let errand = Errand { hosts: &[LENT], script, proof: "got large\n", refusal: NO_LOGIN };
    errand.works_only_with_the_flag(&mut net, &two_settings(1));

    let encoded = encoded_login(&net);
    let repeated = r#""header": {"Authorization": "Basic "#;
    net.outside(script).shows(&format!("{repeated}{encoded}"));
    let run = net.inside("--credential lent.test", script);
    errand.has_worked(&run).shows(repeated).keeps_the_secret();
    assert!(!run.stdout.contains(&encoded), "{run:#?}");
}
