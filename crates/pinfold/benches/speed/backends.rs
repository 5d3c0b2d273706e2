//! The launch on the weaker backends, and what the git broker costs work that has nothing to do with git.

use crate::fixture::Fixture;
use crate::repositories::shell;
use crate::timing::{compare, from_scratch, time_alone};
use crate::{BUILD, BUILD_PAIRS, LAUNCH_PAIRS};

const BACKENDS: [&str; 2] = ["bubblewrap", "landlock"];
const INSTALL_PAIRS: usize = 12;
/// 100 packages of 50 files each.
const MAKE_PACKAGES: &str = r#"echo '{"name": "app"}' > package.json; echo update-notifier=false > .npmrc
    mkdir packages package; cd package
    for file in $(seq 49); do seq 300 > "file-$file.js"; done
    for number in $(seq 100); do
        echo "{\"name\": \"p$number\", \"version\": \"1.0.0\"}" > package.json
        tar -czf "../packages/p$number.tgz" -C .. package
    done
    cd ..; rm -r package
    npm install --offline --no-audit --loglevel=error ./packages/*.tgz; rm -r node_modules"#;

pub fn launch(fixture: &Fixture) {
    for backend in BACKENDS {
        for (place, folder) in [("", &fixture.project), (" in a repository", &fixture.repository)] {
            let mut confined = fixture.pinfold_with(&["--backend", backend], &["/bin/true"]);
            let contenders = [confined.current_dir(folder), &mut fixture.bwrap(&fixture.repository)];
            compare(&format!("{backend} launch{place}, over bwrap"), LAUNCH_PAIRS, contenders, time_alone);
        }
    }
}

pub fn broker(fixture: &Fixture) {
    // On landlock only a linked worktree's git dir goes through the broker.
    let tree = fixture.sources.with_file_name("sources-tree");
    let link = "git init -q; git add .; git commit -qm sources; git worktree add -q ../sources-tree";
    shell(fixture, &fixture.sources, link);
    shell(fixture, &tree, MAKE_PACKAGES);
    let install = ["npm", "ci", "--offline", "--no-audit", "--silent"];
    for backend in BACKENDS {
        // Their private caches start empty.
        let flags = ["--backend", backend, "-w", "~/.cargo/registry", "-w", "~/.npm"];
        assert_eq!(fixture.plan(&flags, &tree)["git_filter"], "broker");
        for (name, pairs, words, made) in [
            ("cargo build", BUILD_PAIRS, &BUILD[..], "target"),
            ("npm ci", INSTALL_PAIRS, &install, "node_modules"),
        ] {
            let mut contenders = [fixture.pinfold_with(&flags, words), fixture.command(words)];
            let name = format!("{name} on {backend}, over unconfined");
            compare(&name, pairs, contenders.each_mut(), from_scratch(&tree, made));
        }
    }
}
