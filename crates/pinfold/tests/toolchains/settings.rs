//! Registries, proxies and certificates carry over, as the tools themselves see them. Logins do not.

use crate::kit::{local, tool};
use crate::server::Server;
use crate::support::certificates::AUTHORITY;
use crate::support::{SECRET, World};

/// `script` makes the same request on both sides, with a login only outside. The server has no packages, so
/// the script's status says nothing.
#[track_caller]
fn asks_without_login(world: &World, server: &Server, script: &str, request: &str) {
    for is_inside in [true, false] {
        let outcome = if is_inside { world.inside(script) } else { world.outside(script) };
        let requests = server.requests();
        assert!(requests.contains(request), "expected {request:?} in {requests:?} from {outcome:#?}");
        assert_eq!(requests.contains("authorization:"), !is_inside, "{requests} from {outcome:#?}");
    }
    world.inside(&format!("grep -rs {SECRET} ~ /proc/self/environ")).is_denied();
}

fn authority(world: &World) -> String {
    world.path(AUTHORITY).display().to_string()
}

#[test]
fn cargo_keeps_its_registry_and_certificate() {
    let world = local();
    let server = Server::with_tls(&world);
    world.write(server.folder.join("config.json"), r#"{"dl": "https://files.test", "auth-required": true}"#);
    let config = format!(
        "[registry]\nglobal-credential-providers = ['cargo:token']\n\
         [registries.corp]\nindex = 'sparse+https://{}/'\ntoken = '{SECRET}'\n[http]\ncainfo = '{}'\n",
        server.address,
        authority(&world)
    );
    world.write("~/.cargo/config.toml", config);
    asks_without_login(&world, &server, "cargo info --registry corp thing", "get /config.json");
}

#[test]
fn cargo_keeps_its_mirror_and_proxy() {
    let world = local();
    let proxy = Server::new(&world);
    let config = format!(
        "[source.crates-io]\nreplace-with = 'mirror'\n[source.mirror]\nregistry = 'sparse+http://mirror.test/'\n\
         [http]\nproxy = 'user:{SECRET}@{}'\n",
        proxy.address
    );
    world.write("~/.cargo/config.toml", config);
    world.write("Cargo.toml", "[package]\nname = 'app'\n[dependencies]\nthing = '1'\n[workspace]\n");
    world.write("src/lib.rs", "");
    asks_without_login(&world, &proxy, "cargo fetch", "get http://mirror.test/config.json");
}

/// npm and each major of pnpm, with the command that asks for a package.
fn npm_clients() -> impl Iterator<Item = (World, &'static str)> {
    [("bin", "npm install"), ("pnpm-10/bin", "pnpm add"), ("pnpm-12/bin", "pnpm add")].into_iter().map(
        |(folder, command)| {
            let mut world = local();
            world.prepend_to_path(&tool(folder)).write("package.json", "{}");
            (world, command)
        },
    )
}

#[test]
fn npm_and_pnpm_keep_their_registries_and_certificate() {
    for (world, add) in npm_clients() {
        let server = Server::with_tls(&world);
        let at = &server.address;
        let npmrc = format!(
            "registry=https://{at}/all/\n@corp:registry=https://{at}/corp/\ncafile={}\nfetch-retries=0\n\
             //{at}/all/:_authToken={SECRET}\n//{at}/corp/:_authToken={SECRET}\n",
            authority(&world)
        );
        world.write("~/.npmrc", npmrc);
        asks_without_login(&world, &server, &format!("{add} thing"), "get /all/thing");
        asks_without_login(&world, &server, &format!("{add} @corp/thing"), "get /corp/@corp");
    }
}

#[test]
fn npm_and_pnpm_keep_their_proxy() {
    for (world, add) in npm_clients() {
        let proxy = Server::new(&world);
        let url = format!("http://user:{SECRET}@{}", proxy.address);
        world.write("~/.npmrc", format!("registry=http://npm.test/\nproxy={url}\nfetch-retries=0\n"));
        asks_without_login(&world, &proxy, &format!("{add} thing"), "npm.test");
    }
}

#[test]
fn pnpm_keeps_what_its_own_config_command_saved() {
    for (world, add) in npm_clients().skip(1) {
        let server = Server::with_tls(&world);
        let at = &server.address;
        // pnpm 10 would save this to a file that the machine's own npmrc overrides.
        world.write("~/.npmrc", format!("cafile={}\n", authority(&world)));
        for setting in [
            format!("registry https://{at}/all/"),
            format!("@corp:registry https://{at}/corp/"),
            format!("//{at}/:_authToken {SECRET}"),
            "fetch-retries 0".to_owned(),
        ] {
            world.outside(&format!("pnpm config set --location=global {setting}")).succeeds();
        }
        asks_without_login(&world, &server, &format!("{add} thing"), "get /all/thing");
        asks_without_login(&world, &server, &format!("{add} @corp/thing"), "get /corp/@corp");
    }
}

fn with_pip() -> World {
    let world = local();
    world.outside("python3 -m venv .venv").succeeds();
    world
}

#[test]
fn pip_keeps_its_index_certificate_and_proxy() {
    let world = with_pip();
    let install = ".venv/bin/pip install --retries 0 --no-input thing";
    let server = Server::with_tls(&world);
    let index = format!("https://user:{SECRET}@{}/simple", server.address);
    world.write(
        "~/.config/pip/pip.conf",
        format!("[global]\nindex-url = {index}\ncert = {}\n", authority(&world)),
    );
    asks_without_login(&world, &server, install, "get /simple/thing/");

    let proxy = Server::new(&world);
    let config = format!(
        "[global]\nindex-url = http://index.test/\ntrusted-host = index.test\nproxy = http://user:{SECRET}@{}\n",
        proxy.address
    );
    world.write("~/.config/pip/pip.conf", config);
    asks_without_login(&world, &proxy, install, "get http://index.test/thing/");
}

#[test]
fn uv_keeps_its_index_certificate_and_proxy() {
    let mut world = local();
    let install = "uv pip install --target packages thing";
    let server = Server::with_tls(&world);
    world.set("SSL_CERT_FILE", authority(&world));
    let index = format!("https://user:{SECRET}@{}/simple", server.address);
    world.write("~/.config/uv/uv.toml", format!("[[index]]\nurl = '{index}'\ndefault = true\n"));
    asks_without_login(&world, &server, install, "get /simple/thing/");

    let proxy = Server::new(&world);
    let config =
        format!("index-url = 'http://index.test/'\nhttp-proxy = 'http://user:{SECRET}@{}'\n", proxy.address);
    world.write("~/.config/uv/uv.toml", config);
    asks_without_login(&world, &proxy, install, "get http://index.test/thing/");
}

#[test]
fn go_keeps_its_module_proxy_certificate_and_proxy() {
    let mut world = local();
    let download = "go mod download example.test/thing@v1.0.0";
    let server = Server::with_tls(&world);
    world.set("SSL_CERT_FILE", authority(&world));
    let save = format!("go env -w GOPROXY=https://user:{SECRET}@{} GONOSUMDB=example.test", server.address);
    world.outside(&save).succeeds();
    world.inside("go env GONOSUMDB").prints("example.test");
    asks_without_login(&world, &server, download, "get /example.test/thing/@v/");

    let proxy = Server::new(&world);
    world.outside("go env -w GOPROXY=http://modules.test").succeeds();
    world.set("HTTP_PROXY", format!("http://user:{SECRET}@{}", proxy.address));
    asks_without_login(&world, &proxy, download, "get http://modules.test/example.test/thing/@v/");
}
