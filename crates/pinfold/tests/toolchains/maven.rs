use crate::kit::{Install, local};
use crate::server::Server;
use crate::support::{SECRET, World};

/// Its parent is all that it needs from a repository: `validate` runs no plugin.
fn project() -> (World, Server) {
    let world = local();
    let server = Server::new(&world);
    let parent = "<groupId>test.example</groupId><artifactId>parent</artifactId><version>1</version>";
    let pom = |body: String| format!("<project><modelVersion>4.0.0</modelVersion>{body}</project>");
    world.write(
        server.folder.join("test/example/parent/1/parent-1.pom"),
        pom(format!("{parent}<packaging>pom</packaging>")),
    );
    let repository = format!("<repository><id>central</id><url>http://{}</url></repository>", server.address);
    world.write(
        "pom.xml",
        pom(format!(
            "<parent>{parent}</parent><artifactId>app</artifactId><repositories>{repository}</repositories>"
        )),
    );
    (world, server)
}

fn validate() -> Install {
    // Java takes the home from the account, whose own the tests must not touch.
    Install::new("MAVEN_OPTS=-Duser.home=$HOME mvn --batch-mode OFFLINE validate", "--offline")
}

#[test]
fn maven_downloads_once() {
    let (world, _server) = project();
    validate().is_cached_privately(&world);
}

#[test]
fn maven_reuses_the_real_repository_without_its_logins() {
    let (world, _server) = project();
    let login = format!("<server><id>corp</id><password>{SECRET}</password></server>");
    world.write("~/.m2/settings.xml", format!("<settings><servers>{login}</servers></settings>"));
    validate().reuses_and_cannot_spoil(&world, "~/.m2/repository");
    world.inside("cat ~/.m2/settings.xml").is_denied();
}
