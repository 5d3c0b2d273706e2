//! The real clients. None is told of a proxy, keeps a cache between runs, or tries twice.

use crate::hosts::{ALLOWED, LENT, REFUSED, UNLENT};
use crate::internet::{Internet, word};
use crate::kit::tool;
use crate::run::Run;

pub struct Client {
    prepare: fn(&mut Internet),
    /// Starts in an empty folder, and gets something from `$HOST`. Without one, a package manager goes by its settings.
    script: &'static str,
    /// What it prints if it does.
    pub proof: &'static str,
}

impl Client {
    pub fn internet(&self) -> Internet {
        let mut net = Internet::new();
        (self.prepare)(&mut net);
        net
    }

    pub fn script(&self, host: &str) -> String {
        format!("export HOST={host}; cd $(mktemp -d -p .) && {}", self.script)
    }

    pub fn script_by_settings(&self) -> String {
        self.script("")
    }

    #[track_caller]
    pub fn has_worked<'r>(&self, run: &'r Run) -> &'r Run {
        run.shows(self.proof).succeeds().is_quiet();
        run
    }
}

pub const CURL: Client = Client {
    prepare: |_| (),
    script: "curl -fsS http://$HOST/hello && curl -fsS https://$HOST/hello",
    proof: "hello\nhello\n",
};

pub const GIT: Client = Client {
    prepare: |net| publish_repository(net),
    script: "git clone -q https://$HOST/app.git && cat app/greeting && rm -rf app",
    proof: "hello\n",
};

pub const CARGO: Client = Client {
    prepare: publish_packages,
    script: r#"mkdir src && touch src/lib.rs &&
        printf '[package]\nname = "app"\n[workspace]\n[dependencies]\ngreet = { version = "1", registry = "own" }' > Cargo.toml &&
        rm -rf ~/.cargo/registry/* &&
        env CARGO_NET_RETRY=0 ${HOST:+CARGO_REGISTRIES_OWN_INDEX=sparse+https://$HOST/$HOST/cargo/} cargo fetch &&
        cat ~/.cargo/registry/src/*/greet-1.0.0/src/lib.rs"#,
    proof: "// hello\n",
};

pub const NPM: Client = Client {
    prepare: publish_packages,
    script: "npm install --prefix . --cache cache --no-audit --fetch-retries 0 \
        ${HOST:+--registry https://$HOST/$HOST/npm} greet &&
        cat node_modules/greet/index.js",
    proof: "// hello\n",
};

pub const PIP: Client = Client {
    prepare: publish_packages,
    script: "/usr/bin/python3 -m pip install --target . --no-cache-dir --retries 0 \
        ${HOST:+--index-url https://$HOST/python} greet &&
        cat greet.py",
    proof: "# hello\n",
};

pub const UV: Client = Client {
    prepare: publish_packages,
    script: "UV_HTTP_RETRIES=0 uv pip install --target . --no-cache \
        ${HOST:+--default-index https://$HOST/python} greet &&
        cat greet.py",
    proof: "# hello\n",
};

pub const GO: Client = Client {
    prepare: publish_packages,
    script: "GOPROXY=https://$HOST/go GOSUMDB=off GOMODCACHE=$PWD go mod download -modcacherw example.test/greet@v1.0.0 &&
        cat example.test/greet@v1.0.0/greet.go",
    proof: "// hello\n",
};

/// The user's own option sets the title.
pub const NODE: Client = Client {
    prepare: |net| _ = net.world.prepend_to_path(&tool("node/bin")).set("NODE_OPTIONS", "--title=kept"),
    script: r#"node --input-type=module -e '
        const get = async (scheme) => (await fetch(`${scheme}://${process.env.HOST}/hello`)).text();
        console.log(`own=${process.title}\n${await get("http")}${await get("https")}`)'"#,
    proof: "own=kept\nhello\nhello\n",
};

pub const JAVA: Client = Client {
    prepare: |net| {
        net.world.write("Fetch.java", include_str!("Fetch.java"));
        net.outside("javac -Xlint -Werror -J-XX:TieredStopAtLevel=1 Fetch.java").succeeds();
        net.world.set("JAVA_TOOL_OPTIONS", "-Down=kept").config("[run]\nenv = ['JAVA_TOOL_OPTIONS']\n");
    },
    script: "java -XX:TieredStopAtLevel=1 -cp .. Fetch http://$HOST/hello https://$HOST/hello",
    proof: "own=kept\nhello\nhello\nhello\nhello\n",
};

/// As `app.git`, with one commit.
pub fn publish_repository(net: &Internet) {
    let make =
        "git init -q source && cd source && echo hello > greeting && git add . && git commit -qm one &&
                git clone -q --bare . ../app.git";
    net.outside(&format!("cd {} && {make}", word(&net.site))).succeeds();
}

fn publish_packages(net: &mut Internet) {
    let hosts = [ALLOWED.name, REFUSED.name, REFUSED.address, LENT.name, UNLENT.name].join(" ");
    net.outside(&format!("python3 -c {} {} {hosts}", word(include_str!("packages.py")), word(&net.site)))
        .succeeds();
}
