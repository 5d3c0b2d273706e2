use crate::kit::{Install, online, tool};
use crate::support::{SECRET, World};

const PNPM_MAJORS: [&str; 2] = ["pnpm-10/bin", "pnpm-12/bin"];

fn project() -> World {
    let world = online();
    let manifest = r#"{"name": "app", "version": "1.0.0", "license": "MIT",
        "scripts": {"test": "semver 1.2.3 && node test.js"},
        "dependencies": {"is-odd": "3.0.1", "semver": "7.6.3"}}"#;
    world.write("package.json", manifest);
    world.write("test.js", "require('assert')(require('is-odd')(3))");
    world
}

fn pnpm_project(major: &str) -> World {
    let mut world = project();
    world.prepend_to_path(&tool(major));
    world
}

fn install(tool: &str) -> Install {
    Install::new(&format!("rm -rf node_modules && {tool} install OFFLINE && {tool} test"), "--offline")
}

#[test]
fn npm_installs_and_tests_and_downloads_once() {
    install("npm --no-audit").is_cached_privately(&project());
}

#[test]
fn npm_reuses_the_real_cache_and_cannot_spoil_it() {
    install("npm --no-audit").reuses_and_cannot_spoil(&project(), "~/.npm/_cacache");
}

#[test]
fn yarn_installs_and_tests_and_downloads_once() {
    install("yarn").is_cached_privately(&project());
}

#[test]
fn yarn_works_below_settings_that_hold_a_login() {
    let world = project();
    for file in ["~/.npmrc", "~/.yarnrc"] {
        world.write(file, format!("# {SECRET}\n"));
        let read =
            format!("node -p 'fs.readFileSync(`{}`, `utf8`)' | grep {SECRET}", world.path(file).display());
        world.outside(&read).succeeds();
        world.inside(&read).exits(1);
    }
    world.inside("yarn install && yarn test").succeeds();
}

#[test]
fn yarn_reuses_the_real_cache_and_cannot_spoil_it() {
    install("yarn").reuses_and_cannot_spoil(&project(), "~/.cache/yarn");
}

#[test]
fn pnpm_installs_and_tests_and_downloads_once() {
    for major in PNPM_MAJORS {
        let world = pnpm_project(major);
        install("pnpm").is_cached_privately(&world);
        assert!(!world.exists(".pnpm-store"));
    }
}

#[test]
fn pnpm_reuses_the_real_store_and_cannot_spoil_it() {
    for major in PNPM_MAJORS {
        install("pnpm").reuses_and_cannot_spoil(&pnpm_project(major), "~/.local/share/pnpm/store");
    }
}

/// `pnpm add` refuses a `node_modules` that was made from another store, where `pnpm install` may start afresh.
fn alternate(world: &World, inside_first: bool) {
    for (turn, step) in ["install", "add ms@2.1.3", "add isarray@2.0.5", "remove ms"].iter().enumerate() {
        let script = format!("pnpm {step} && pnpm test");
        let is_inside = (turn % 2 == 0) == inside_first;
        let outcome = if is_inside { world.inside(&script) } else { world.outside(&script) };
        assert!(!outcome.succeeds().stderr.contains("pinfold:"), "{outcome:#?}");
    }
    world.outside("node -e 'require(\"isarray\")' && ! find . -name .pnpm-store | grep .").succeeds();
}

#[test]
fn pnpm_installs_alternate_starting_outside() {
    PNPM_MAJORS.iter().for_each(|major| alternate(&pnpm_project(major), false));
}

#[test]
fn pnpm_installs_alternate_starting_inside() {
    PNPM_MAJORS.iter().for_each(|major| alternate(&pnpm_project(major), true));
}

#[test]
fn pnpm_installs_alternate_with_the_users_own_store_and_layout() {
    for major in PNPM_MAJORS {
        let world = pnpm_project(major);
        world.write(
            "~/.npmrc",
            format!("store-dir={}\npublic-hoist-pattern[]=is-*\n", world.path("~/old").display()),
        );
        world.write("~/.config/pnpm/config.yaml", format!("storeDir: {}\n", world.path("~/new").display()));
        alternate(&world, false);
    }
}

#[test]
fn pnpm_installs_alternate_on_another_mount_than_home() {
    for major in PNPM_MAJORS {
        let mut world = pnpm_project(major);
        let disk = world.root.join("disk");
        world.cwd = world.folder(disk.join("mine/app"));
        world.outside(&format!("cp ~/code/app/* . && chmod a-w '{}'", disk.display())).succeeds();
        world.bind(&disk, &disk);
        alternate(&world, false);
        assert!(world.exists(disk.join("mine/.pnpm-store")));
    }
}

#[test]
fn pnpm_names_the_same_store_on_both_sides_wherever_the_user_put_it() {
    for major in PNPM_MAJORS {
        for variable in ["PNPM_HOME", "XDG_DATA_HOME", "npm_config_store_dir", "PNPM_CONFIG_STORE_DIR"] {
            let mut world = pnpm_project(major);
            world.set(variable, world.folder("~/moved"));
            let outside = world.outside("pnpm store path");
            world.inside("pnpm store path").prints(outside.succeeds().stdout.trim_end());
        }
        for file in ["~/.npmrc", "~/.config/pnpm/rc", "~/.config/pnpm/config.yaml"] {
            let world = pnpm_project(major);
            let key = if file.ends_with("yaml") { "storeDir: " } else { "store-dir=" };
            world.write(file, format!("{key}{}\n", world.folder("~/moved").display()));
            let outside = world.outside("pnpm store path");
            world.inside("pnpm store path").prints(outside.succeeds().stdout.trim_end());
        }
    }
}

#[test]
fn corepack_fetches_the_pinned_manager_once() {
    let mut world = online();
    world.prepend_to_path(&tool("corepack/bin"));
    world.write("package.json", r#"{"packageManager": "pnpm@9.15.9"}"#);
    let run = Install::new("OFFLINE pnpm --version | grep -x 9.15.9", "COREPACK_ENABLE_NETWORK=0");
    run.is_cached_privately(&world);
    world.pinfold(&["clean"]).succeeds();
    run.reuses_and_cannot_spoil(&world, "~/.cache/node/corepack");
}
