use crate::kit::{Install, home_listing, online};
use crate::server::Server;
use crate::support::World;
use crate::support::certificates::AUTHORITY;

fn project() -> World {
    let mut world = online();
    let manifest = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\n\
                    dependencies = ['pytest==8.3.5', 'six==1.17.0']\n";
    world.write("pyproject.toml", manifest);
    world.write("test_app.py", "import six\ndef test_six(tmp_path): assert six.PY3 and tmp_path.is_dir()\n");
    world.set("UV_PYTHON_DOWNLOADS", "never");
    world
}

const PIP_AND_PYTEST: &str =
    "rm -rf .venv && python3 -m venv .venv && .venv/bin/pip install pytest six && .venv/bin/pytest";

/// pip has no offline mode, and caches a file only if the server allows it, as a mirror may not. So the real
/// packages come through a server of the test's own, which tells what was downloaded.
fn pip_project() -> (World, Server) {
    let mut world = project();
    let server = Server::with_tls(&world);
    let fetch = format!(
        "python3 -m venv .venv && .venv/bin/pip download --no-cache-dir --dest '{}' pytest==8.3.5 six==1.17.0",
        server.folder.display()
    );
    world.outside(&fetch).succeeds();
    let authority = world.path(AUTHORITY);
    world.set("PIP_CERT", &authority).set("REQUESTS_CA_BUNDLE", &authority).set("no_proxy", "127.0.0.1");
    world.set("PIP_NO_INDEX", "1").set("PIP_FIND_LINKS", format!("https://{}/", server.address));
    (world, server)
}

fn uv_sync() -> Install {
    Install::new("rm -rf .venv && uv sync OFFLINE && .venv/bin/pytest", "--offline")
}

#[test]
fn pip_installs_in_a_venv_for_pytest_and_downloads_once() {
    let (world, server) = pip_project();
    let before = home_listing(&world);
    for is_cold in [true, false] {
        world.inside(PIP_AND_PYTEST).succeeds().is_quiet();
        assert_eq!(server.requests().contains(".whl"), is_cold);
    }
    assert_eq!(home_listing(&world), before);
    world.outside(".venv/bin/pytest").succeeds();
}

#[test]
fn pip_reuses_the_real_cache_and_cannot_spoil_it() {
    let (world, server) = pip_project();
    world.outside(PIP_AND_PYTEST).succeeds();
    assert!(server.requests().contains(".whl"));
    let before = home_listing(&world);
    world.inside(&format!(".venv/bin/pytest && {PIP_AND_PYTEST}")).succeeds();
    assert!(!server.requests().contains(".whl"));
    world.inside(".venv/bin/pip cache purge | grep 'Files removed: [1-9]'").succeeds();
    assert_eq!(home_listing(&world), before);
}

#[test]
fn pip_installs_from_the_public_index() {
    project().inside("python3 -m venv .venv && .venv/bin/pip install six==1.17.0").succeeds().is_quiet();
}

#[test]
fn uv_installs_for_pytest_and_downloads_once() {
    uv_sync().is_cached_privately(&project());
}

#[test]
fn uv_reuses_the_real_cache_and_cannot_spoil_it() {
    uv_sync().reuses_and_cannot_spoil(&project(), "~/.cache/uv");
}

#[test]
fn uv_installs_alternate_and_keep_the_environment() {
    for inside_first in [false, true] {
        let world = project();
        for (turn, step) in ["sync", "add idna==3.10", "add mdurl==0.1.2", "remove idna"].iter().enumerate() {
            let script = format!("uv {step} && uv run pytest");
            let is_inside = (turn % 2 == 0) == inside_first;
            let outcome = if is_inside { world.inside(&script) } else { world.outside(&script) };
            let said = |text| outcome.succeeds().stderr.contains(text);
            assert_eq!(said("Creating virtual environment"), turn == 0, "{outcome:#?}");
            assert!(!said("pinfold:") && !said("hardlink"), "{outcome:#?}");
        }
        world.outside(".venv/bin/python -c 'import mdurl'").succeeds();
    }
}

#[test]
fn a_venv_that_links_into_private_storage_is_reported() {
    let world = project();
    let fetch = "mkdir -p ~/.local/share/uv/python/fetched/bin && cd ~/.local/share/uv/python/fetched/bin &&
                 cp -L $(command -v python3) .";
    world.inside(fetch).succeeds().is_quiet();
    let make = "uv venv --python ~/.local/share/uv/python/fetched/bin/python3 && .venv/bin/python -c ''";
    world.inside(make).succeeds().says(".venv/bin/python links to").says("only inside the sandbox");
    assert!(!world.path(".venv/bin/python").exists());
    world.inside("rm -r .venv && uv venv --quiet").succeeds().is_quiet();
}

#[test]
fn a_process_pool_works() {
    let world = World::new();
    let pool = "import multiprocessing as m, sys
if __name__ == '__main__':
    with m.get_context(sys.argv[1]).Pool(2) as pool: print(sum(pool.map(abs, [-1, -2, -3])))";
    world.write("pool.py", pool);
    for method in ["fork", "spawn", "forkserver"] {
        world.inside(&format!("python3 pool.py {method}")).prints("6").is_quiet();
    }
}

#[test]
fn pre_commit_runs_a_hook_from_the_cache_made_outside() {
    let world = World::with_repository();
    let hooks = "- {id: greet, name: greet, entry: greet, language: script, always_run: true, verbose: true}";
    world.write("~/hooks/.pre-commit-hooks.yaml", hooks);
    world.script("~/hooks/greet", "echo hello from the hook");
    let configure = r#"(cd ~/hooks && git init -q && git add . && git commit -qm hooks && git tag v1) &&
        echo "repos: [{repo: $HOME/hooks, rev: v1, hooks: [{id: greet}]}]" > .pre-commit-config.yaml &&
        git add . && pre-commit install"#;
    world.outside(configure).succeeds();
    // The hooks' repository is hidden, so only the cache can supply them.
    world.inside("git commit -m two").is_denied();
    // That attempt left a private copy of the cache's database, which would hide the real one.
    world.pinfold(&["clean"]).succeeds();
    world.outside("pre-commit install-hooks").succeeds();
    world.inside("git commit -m two").succeeds().says("hello from the hook");
}
