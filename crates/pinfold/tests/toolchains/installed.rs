//! Programs that installers and version managers keep under home.

use crate::kit::{home_listing, online};
use crate::support::{SECRET, World};

/// `command` prints the same on both sides, and no run can change the real `file` that it depends on.
#[track_caller]
fn runs_and_stays_unchanged(world: &World, command: &str, file: &str) {
    let expected = world.outside(command).succeeds().stdout.clone();
    assert_ne!(expected, "");
    let before = home_listing(world);
    world.inside(command).prints(expected.trim_end()).is_quiet();
    world.inside(&format!("test -f {file} && (echo spoilt > {file}; true)")).succeeds();
    assert_eq!(home_listing(world), before);
}

fn with_local_bin() -> World {
    let mut world = online();
    world.prepend_to_path("~/.local/bin");
    world
}

#[test]
fn a_program_from_pipx_runs() {
    let world = with_local_bin();
    world.outside("pipx install pyflakes==3.2.0").succeeds();
    runs_and_stays_unchanged(&world, "pyflakes --version", "~/.local/bin/pyflakes");
}

#[test]
fn a_program_from_uv_tool_runs_and_another_installs_privately() {
    let world = with_local_bin();
    world.outside("uv tool install pyflakes==3.2.0").succeeds();
    world.inside("uv tool install pycodestyle==2.12.1").succeeds();
    world.inside("pycodestyle --version").prints("2.12.1");
    world.outside("test -e ~/.local/bin/pycodestyle").exits(1);
    runs_and_stays_unchanged(&world, "pyflakes --version", "~/.local/bin/pyflakes");
}

#[test]
fn a_program_in_npms_prefix_runs_and_another_installs_privately() {
    let mut world = online();
    world.prepend_to_path("~/.npm-global/bin");
    world.outside("npm config set prefix ~/.npm-global && npm install --global semver@7.6.3").succeeds();
    world.inside("npm install --global json5@2.2.3").succeeds();
    world.inside("json5 --version").prints("2.2.3");
    world.outside("test -e ~/.npm-global/bin/json5").exits(1);
    runs_and_stays_unchanged(&world, "semver 1.2.3", "~/.npm-global/bin/semver");
}

#[test]
fn node_in_nvms_layout_runs_without_its_login() {
    let mut world = online();
    let prefix = "~/.nvm/versions/node/v20.0.0";
    world.folder(format!("{prefix}/bin"));
    world.outside(&format!("cp -L $(command -v node) {prefix}/bin")).succeeds();
    world.outside(&format!("npm install --global --prefix {prefix} semver@7.6.3")).succeeds();
    world.write(format!("{prefix}/etc/npmrc"), format!("//corp.test/:_authToken={SECRET}\n"));
    world.prepend_to_path(&format!("{prefix}/bin"));
    world.inside(&format!("cat {prefix}/etc/npmrc")).is_denied();
    runs_and_stays_unchanged(
        &world,
        "node -p process.execPath && semver 1.2.3",
        &format!("{prefix}/bin/semver"),
    );
}

#[test]
fn python_in_pyenvs_layout_runs_through_its_shim() {
    let mut world = World::new();
    world.outside("python3 -m venv --copies --without-pip ~/.pyenv/versions/3").succeeds();
    world.write("~/.pyenv/version", "3");
    world.script(
        "~/.pyenv/shims/python3",
        r#"exec ~/.pyenv/versions/$(cat ~/.pyenv/version)/bin/python3 "$@""#,
    );
    world.prepend_to_path("~/.pyenv/shims");
    runs_and_stays_unchanged(&world, "python3 -c 'import sys; print(sys.prefix)'", "~/.pyenv/shims/python3");
}

#[test]
fn an_environment_in_each_usual_conda_root_runs_without_its_login() {
    for root in ["~/miniforge3", "~/micromamba", "~/.local/share/mamba"] {
        let world = World::new();
        world.write(format!("{root}/envs/work/share/greeting"), "hello");
        world.script(format!("{root}/envs/work/bin/greet"), r#"cat "${0%/*}/../share/greeting""#);
        world.write(format!("{root}/.condarc"), SECRET);
        world.inside(&format!("cat {root}/.condarc")).is_denied();
        let program = format!("{root}/envs/work/bin/greet");
        runs_and_stays_unchanged(&world, &program, &program);
    }
}

#[test]
fn a_venv_anywhere_in_home_runs_without_what_lies_beside_it() {
    let mut world = with_local_bin();
    world.outside("uv venv ~/tools && uv pip install --python ~/tools pyflakes==3.2.0").succeeds();
    world.write("~/tools/notes", SECRET);
    world.link("~/.local/bin/pyflakes", world.path("~/tools/bin/pyflakes"));
    world.set("PYTHONDONTWRITEBYTECODE", "1");
    world.inside("cat ~/tools/notes").is_denied();
    runs_and_stays_unchanged(&world, "pyflakes --version", "~/tools/bin/pyflakes");
}
