//! Real tools fail, and work once the flags that `--trace` prints are pasted. The network's suite has a blocked host.

use std::process::Stdio;

use crate::kit::local;
use crate::support::{eventually, on_each_backend};

#[test]
fn a_path_dependency_next_to_the_project() {
    on_each_backend(|backend| {
        let world = local().on(backend);
        world.write(
            "Cargo.toml",
            "[package]\nname = 'app'\n[dependencies]\nlib.path = '../libs/lib'\n[workspace]",
        );
        world.write("src/lib.rs", "extern crate lib;");
        world.write("../libs/Cargo.toml", "[workspace]\nmembers = ['lib']\npackage.version = '1.0.0'");
        world.write("../libs/lib/Cargo.toml", "[package]\nname = 'lib'\nversion.workspace = true");
        world.write("../libs/lib/src/lib.rs", "");
        let flags = world.is_mended_by_the_trace("cargo check --offline");
        assert_eq!(flags, format!("-r {}/code/libs", world.home.display()));
    });
}

#[test]
fn a_tools_config_in_home() {
    on_each_backend(|backend| {
        let world = local().on(backend);
        world.write("~/.config/ruff/ruff.toml", "lint.ignore = ['F401']");
        world.write("~/.config/other/settings", "");
        world.write("app.py", "import os\n");
        let flags = world.is_mended_by_the_trace("ruff check --no-cache app.py");
        assert_eq!(flags, format!("-r {}/.config/ruff/ruff.toml", world.home.display()));
    });
}

#[test]
fn a_databases_socket() {
    on_each_backend(|backend| {
        let world = local().on(backend);
        let socket = world.folder(world.root.join("run")).join("redis.sock");
        // Under this name it is the server, whose own package would start a service.
        let program = world.link(world.root.join("redis-server"), "/usr/bin/redis-check-rdb");
        let script = r#""$0" --port 0 --unixsocket "$1" & read -r _; kill $!"#;
        let mut server = world.command("sh");
        server.args(["-c", script]).args([&program, &socket]).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut server = server.spawn().unwrap();
        let ping = format!("redis-cli -s {} ping", socket.display());
        eventually("the server answers", || world.outside(&ping).status.success());
        assert_eq!(world.is_mended_by_the_trace(&ping), format!("-w {}", socket.display()));
        server.wait().unwrap();
    });
}

#[test]
fn a_write_outside() {
    on_each_backend(|backend| {
        let world = local().on(backend);
        world.write("main.c", "int main(void) { return 0; }");
        world.folder("~/builds");
        let flags = world.is_mended_by_the_trace("cc main.c -o ../../builds/app");
        assert_eq!(flags, format!("-w {}/builds", world.home.display()));
        assert!(world.exists("~/builds/app"));
    });
}
