use crate::kit::{Install, home_listing, online, tool};
use crate::support::{SECRET, World};

fn project() -> World {
    let world = online();
    let manifest = "[package]\nname = 'app'\nedition = '2021'\n\
                    [dependencies]\nitoa = '=1.0.15'\nsemver = '=1.0.26'\n[workspace]\n";
    world.write("Cargo.toml", manifest);
    let test = "#[test] fn works() {
        assert_eq!(itoa::Buffer::new().format(semver::Version::parse(\"1.2.3\").unwrap().minor), \"2\");
    }";
    world.write("src/lib.rs", test);
    world
}

/// Lays out the home as rustup's installer does, so that the toolchain is the user's own.
fn install_rustup(world: &mut World) {
    let install = format!(
        r#"name=stable-$(rustc --print host-tuple) && mkdir -p ~/.cargo/bin ~/.rustup/toolchains ~/.rustup/update-hashes &&
           cp -R '{}' ~/.rustup/toolchains/$name && cd ~/.cargo/bin && cp '{}' . &&
           for proxy in cargo rustc rustdoc; do ln -s rustup $proxy; done &&
           printf 'version = "12"\ndefault_toolchain = "%s"\n[overrides]\n' $name > ~/.rustup/settings.toml"#,
        tool("rust"),
        tool("rustup")
    );
    world.outside(&install).succeeds();
    world.prepend_to_path("~/.cargo/bin");
}

fn cargo_test() -> Install {
    Install::new("rm -rf target && cargo test OFFLINE > log && grep '1 passed' log", "--offline")
}

#[test]
fn cargo_test_runs_through_rustup_under_home_and_downloads_once() {
    let mut world = project();
    install_rustup(&mut world);
    world.write("~/.cargo/credentials.toml", format!("[registries.corp]\ntoken = '{SECRET}'\n"));
    world.inside(&format!("rustc --print sysroot | grep ^{}/", world.path("~/.rustup").display())).succeeds();
    cargo_test().is_cached_privately(&world);
    world.inside("cat ~/.cargo/credentials.toml").is_denied();
    world.outside("cat ~/.cargo/credentials.toml").succeeds();
}

#[test]
fn rustup_changes_its_toolchains_privately() {
    let mut world = project();
    install_rustup(&mut world);
    let before = home_listing(&world);
    world.inside("rustup toolchain link pinned $(rustc --print sysroot) && rustup default pinned").succeeds();
    world.inside("rustup default | grep ^pinned && cargo --version").succeeds();
    assert_eq!(home_listing(&world), before);
}

#[test]
fn cargo_builds_below_the_users_settings_and_takes_them_once() {
    let world = project();
    let settings = format!("[build]\nrustflags = ['--cfg=marked']\n[registries.corp]\ntoken = '{SECRET}'\n");
    world.write("~/.cargo/config.toml", settings);
    world.inside("cargo check -v 2>&1 | grep 'crate-name app' | grep -o cfg=marked").prints("cfg=marked");
}

#[test]
fn cargo_reuses_the_real_cache_and_cannot_spoil_it() {
    cargo_test().reuses_and_cannot_spoil(&project(), "~/.cargo/registry");
}

#[test]
fn target_made_on_one_side_is_not_rebuilt_on_the_other() {
    let world = project();
    world.write("~/.cargo/config.toml", "[build]\nrustflags = ['-Cdebuginfo=1']\n[env]\nCFLAGS = '-O1'\n");
    world.write("src/lib.rs", "pub const FLAGS: &str = env!(\"CFLAGS\");");
    let compiled = "cargo build 2> log; status=$?; grep -c Compiling log; exit $status";
    world.outside(compiled).prints("3");
    world.inside(compiled).prints("0");
    world.inside(&format!("rm -r target && {compiled}")).prints("3");
    world.outside(compiled).prints("0");
}

#[test]
fn target_made_from_private_downloads_is_not_rebuilt_outside() {
    let world = project();
    world.inside("cargo build").succeeds().says("Compiling itoa");
    let outside = world.outside("cargo build");
    assert!(!outside.succeeds().says("Downloaded itoa").stderr.contains("Compiling"), "{outside:#?}");
}
