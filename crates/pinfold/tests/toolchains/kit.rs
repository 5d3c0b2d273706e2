//! The tools that `scripts/install-test-tools` provides, and the checks that every package cache must pass.

use std::path::PathBuf;

use crate::support::World;

/// What a machine may need to reach the public registries.
const NETWORK_VARIABLES: &str = "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS \
    PIP_CERT CARGO_HTTP_CAINFO HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy \
    npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY COREPACK_NPM_REGISTRY COREPACK_INTEGRITY_KEYS \
    PIP_INDEX_URL UV_DEFAULT_INDEX";

pub fn tool(path: &str) -> String {
    let tools = std::env::var_os("PINFOLD_TEST_TOOLS").expect("run these tests through scripts/test");
    PathBuf::from(tools).join(path).into_os_string().into_string().unwrap()
}

/// With cargo, uv and yarn on `PATH`, for a test that talks only to servers of its own.
pub fn local() -> World {
    let mut world = World::new();
    world.prepend_to_path(&tool("bin")).prepend_to_path(&tool("rust/bin"));
    world.set("npm_config_update_notifier", "false").set("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    world
}

/// Like [`local`], and able to reach the public registries.
pub fn online() -> World {
    let mut world = local();
    for name in NETWORK_VARIABLES.split_ascii_whitespace() {
        if let Some(value) = std::env::var_os(name) {
            world.set(name, value);
        }
    }
    world
}

/// Every file of the real home with its size and time of change, the projects and pinfold's state aside.
pub fn home_listing(world: &World) -> String {
    let list = r"cd ~ && find . \( -path ./code -o -path ./.local/state/pinfold \) -prune -o \
                 ! -type d -printf '%p %s %m %T@\n' | sort";
    world.outside(list).succeeds().stdout.clone()
}

/// Two scripts that each delete what the project has installed, install it again, and use it.
pub struct Install {
    pub online: String,
    /// Fails unless the cache holds every package.
    pub offline: String,
}

impl Install {
    /// `script` gets the tool's switch for working offline in place of `OFFLINE`.
    pub fn new(script: &str, switch: &str) -> Self {
        Self { online: script.replace("OFFLINE", ""), offline: script.replace("OFFLINE", switch) }
    }

    pub fn is_cached_privately(&self, world: &World) {
        let before = home_listing(world);
        world.inside(&self.offline).is_denied();
        let first = world.inside(&self.online);
        assert!(!first.succeeds().stderr.contains("pinfold:"), "{first:#?}");
        world.inside(&self.offline).succeeds();
        assert_eq!(home_listing(world), before);
        world.outside(&self.offline).is_denied();
    }

    pub fn reuses_and_cannot_spoil(&self, world: &World, cache: &str) {
        world.outside(&self.online).succeeds();
        let before = home_listing(world);
        world.inside(&self.offline).succeeds();
        // A file that the project links to is the project's too, so the project goes first.
        let spoil = format!(
            r#"rm -rf node_modules .venv && chmod -R u+w {cache} &&
               find {cache} -type f -exec sh -c 'for file; do echo spoilt > "$file"; done' sh {{}} +"#
        );
        world.inside(&spoil).succeeds();
        world.inside(&format!("grep -rqx spoilt {cache}")).succeeds();
        assert_eq!(home_listing(world), before);
        world.outside(&self.offline).succeeds();
    }
}
