use crate::kit::{Install, local};
use crate::server::Server;
use crate::support::World;

/// The server must outlive the test's commands.
fn project() -> (World, Server) {
    let world = local();
    let server = Server::new(&world);
    let source = world.root.join("example.test/greet@v1.0.0");
    world.write(source.join("go.mod"), "module example.test/greet\n");
    world.write(source.join("greet.go"), "package greet\n\nconst Word = \"hello\"\n");
    let versions = server.folder.join("example.test/greet/@v");
    world.write(versions.join("v1.0.0.mod"), "module example.test/greet\n");
    world.write(versions.join("v1.0.0.info"), r#"{"Version": "v1.0.0"}"#);
    let pack = format!(
        "cd '{}' && python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], \"w\") as archive: [archive.write(file) for file in sys.argv[2:]]' \
         '{}/v1.0.0.zip' example.test/*/*",
        world.root.display(),
        versions.display()
    );
    world.outside(&pack).succeeds();
    world
        .outside(&format!("go env -w GOPROXY=http://{} GOSUMDB=off GOFLAGS=-mod=mod", server.address))
        .succeeds();
    world.write("go.mod", "module app\n\ngo 1.19\n\nrequire example.test/greet v1.0.0\n");
    world.write(
        "main.go",
        "package main\n\nimport \"example.test/greet\"\n\nfunc main() { println(greet.Word) }\n",
    );
    (world, server)
}

fn go_run() -> Install {
    Install::new("OFFLINE go run .", "GOPROXY=off")
}

#[test]
fn go_builds_and_downloads_once() {
    let (world, _server) = project();
    go_run().is_cached_privately(&world);
}

#[test]
fn go_reuses_the_real_cache_and_cannot_spoil_it() {
    let (world, _server) = project();
    go_run().reuses_and_cannot_spoil(&world, "~/go/pkg/mod");
}

#[test]
fn clean_deletes_the_read_only_module_cache() {
    // Without a real cache the downloads land in the private home, and with one in a layer above it.
    for real_folder in ["~/elsewhere", "~/go/pkg/mod"] {
        let (world, _server) = project();
        world.folder(real_folder);
        let stored = "find ~/.local/state/pinfold -name greet.go 2> /dev/null | grep .";
        world.inside(&go_run().online).succeeds().says("hello");
        world.outside(stored).succeeds();
        world.pinfold(&["clean"]).succeeds();
        world.outside(stored).exits(1);
        world.inside(&go_run().offline).is_denied();
        world.inside(&go_run().online).succeeds();
    }
}
