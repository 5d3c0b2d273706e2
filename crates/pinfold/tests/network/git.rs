//! Git's everyday exchanges with a remote, over HTTPS.

use crate::clients::publish_repository;
use crate::hosts::{ALLOWED, REFUSED};
use crate::internet::{Internet, word};

/// Makes the project a clone of the site's `app.git`, with `url` as its origin.
pub fn clone_project(net: &Internet, url: &str) {
    publish_repository(net);
    net.outside(&format!("git clone -q {}/app.git . && git remote set-url origin {url}", word(&net.site)))
        .succeeds();
}

/// A commit of someone else's comes in, and one of the run's goes out.
#[track_caller]
pub fn pulls_and_pushes(net: &Internet, flags: &str) {
    let (backend, site) = (net.backend, word(&net.site));
    let theirs = format!(
        "git pull -q ../app.git && git commit -q --allow-empty -m 'for {backend}' && git push -q ../app.git main"
    );
    net.outside(&format!("cd {site}/source && {theirs}")).succeeds();
    let own = format!("git fetch && git merge && git commit --allow-empty -m 'from {backend}' && git push");
    net.inside(flags, &own).reaches(ALLOWED).is_clean();
    net.outside(&format!("git -C {site}/app.git log -2 --format=%s"))
        .prints(&format!("from {backend}\nfor {backend}"));
}

#[test]
fn git_pulls_and_pushes_over_https_with_the_allowed_host_alone() {
    let mut net = Internet::new();
    clone_project(&net, "https://allowed.test/app.git");
    let (flags, elsewhere) =
        ("--allow-host allowed.test", "git push https://refused.test/app.git HEAD:refs/heads/copy");
    net.outside(elsewhere).reaches(REFUSED).succeeds();
    net.on_each_backend(|net| {
        pulls_and_pushes(net, flags);
        net.inside(flags, elsewhere).is_barred_from(REFUSED, "--allow-host refused.test");
    });
}
