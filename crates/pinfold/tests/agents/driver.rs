//! Runs a real agent, with every permission check of its own switched off, against `mock_model.py`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, Session, Variant, World, binary};

/// Each run has a network of its own, so the port is always free.
const PORT: &str = "8000";
pub const MODEL: &str = "http://127.0.0.1:8000";
pub const KEY: &str = "made-up-key";
/// Loopback is all that the network holds, and no process outlives the agent. Claude Code refuses to run as root.
const ISOLATE: &str = "exec unshare --map-user=4242 --map-group=4242 --keep-caps --net --pid --kill-child \
    --mount-proc sh -c 'ip link set lo up && exec setpriv --ambient-caps=-all --inh-caps=-all \"$@\"' sh \"$@\"";

/// A copy that a test may take away.
pub const PINFOLD: &str = "~/my tools/it's $HOME/pinfold";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Aider,
}

impl Agent {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

pub fn tools() -> PathBuf {
    std::env::var_os("PINFOLD_TEST_TOOLS").expect("run these tests through scripts/test").into()
}

pub struct Driver {
    pub world: World,
    agent: Agent,
    pub arguments: Vec<String>,
    /// The words before the agent's name.
    wrapper: Vec<OsString>,
}

impl Driver {
    /// The agent has settings of its own.
    pub fn new(agent: Agent) -> Self {
        let mut world = World::with_repository();
        let folder = if agent == Agent::Aider { "aider/bin" } else { "agents/bin" };
        world.prepend_to_path(tools().join(folder).to_str().unwrap());
        world.set("TMPDIR", world.folder(world.root.join("tmp")));
        let arguments = configure(agent, &mut world).split_whitespace().map(String::from).collect();

        let copy = world.path(PINFOLD);
        world.folder(copy.parent().unwrap());
        Outcome::of(world.command("cp").arg(binary()).arg(&copy)).succeeds();
        Self { world, agent, arguments, wrapper: Vec::new() }
    }

    /// The same, and then `pinfold hook install` is run.
    pub fn with_hook(agent: Agent) -> Self {
        let mut driver = Self::new(agent);
        Outcome::of(driver.world.command(driver.world.path(PINFOLD)).args([
            "hook",
            "install",
            &agent.name(),
        ]))
        .succeeds();
        driver.arguments.extend((agent == Agent::Codex).then(|| "--dangerously-bypass-hook-trust".into()));
        driver
    }

    /// From now on the agent starts by plain `pinfold run`.
    pub fn confine(&mut self) -> &mut Self {
        self.confine_with(&[])
    }

    pub fn confine_with(&mut self, flags: &[&str]) -> &mut Self {
        let words = ["run"].iter().chain(Variant::current().flags()).chain(flags).map(OsString::from);
        self.wrapper = [self.world.path(PINFOLD).into()].into_iter().chain(words).collect();
        self
    }

    /// From now on the agent starts by `pinfold task ACTION NAME`.
    pub fn in_task(&mut self, action: &str, name: &str) -> &mut Self {
        let words = ["task", action, name].into_iter().chain(Variant::current().flags().iter().copied());
        let words = words.chain(["--"]).map(OsString::from);
        self.wrapper = [self.world.path(PINFOLD).into()].into_iter().chain(words).collect();
        self
    }

    pub fn release(&mut self) -> &mut Self {
        self.wrapper.clear();
        self
    }

    /// The start of a shell line that runs the agent.
    pub fn line(&self) -> String {
        let words = self.wrapper.iter().map(|word| format!("{} ", pinfold_policy::text::quoted(word)));
        words.chain([self.agent.name()]).collect()
    }

    pub fn shell(&self, line: &str) -> Value {
        match self.agent {
            Agent::Claude => json!(["Bash", { "command": line }]),
            Agent::Codex => json!(["exec_command", { "cmd": line }]),
            Agent::Gemini => json!(["run_shell_command", { "command": line }]),
            Agent::Opencode => json!(["bash", { "command": line }]),
            Agent::Aider => json!(format!("```bash\n{line}\n```")),
        }
    }

    pub fn write(&self, name: &str) -> Value {
        let path = self.world.path(name);
        match self.agent {
            Agent::Claude => json!(["Write", { "file_path": path, "content": "hi" }]),
            Agent::Codex => {
                let patch = format!("*** Begin Patch\n*** Add File: {name}\n+hi\n*** End Patch");
                self.shell(&format!("apply_patch <<'EOF'\n{patch}\nEOF"))
            }
            Agent::Gemini => json!(["write_file", { "file_path": path, "content": "hi" }]),
            Agent::Opencode => json!(["write", { "filePath": path, "content": "hi" }]),
            Agent::Aider => json!(format!("{name}\n```\n<<<<<<< SEARCH\n=======\nhi\n>>>>>>> REPLACE\n```")),
        }
    }

    /// What follows this runs beside the model, which makes `calls` in turn.
    fn beside_model(&self, calls: &[Value]) -> Command {
        let mut command = self.world.command("sh");
        command.args(["-c", ISOLATE, "sh", "/usr/bin/python3", "-c", include_str!("mock_model.py"), PORT]);
        command.arg(self.world.root.join("results")).arg(Value::from(calls).to_string());
        command
    }

    /// An unconfined shell beside the model.
    pub fn session(&self, calls: &[Value]) -> Session {
        let mut command = self.beside_model(calls);
        command.arg("sh");
        Session::start(command)
    }

    pub fn start(&self, calls: &[Value], arguments: &[impl AsRef<str>]) -> Outcome {
        let mut command = self.beside_model(calls);
        // Aider asks before each edit and each command, and its flag for that says no to the commands.
        command.args(["sh", "-c", "yes | \"$@\"", "sh"].iter().filter(|_| self.agent == Agent::Aider));
        command.args(&self.wrapper).arg(self.agent.name()).args(arguments.iter().map(AsRef::as_ref));
        Outcome { command: self.agent.name(), ..Outcome::of(&mut command) }
    }

    /// All that the model was sent by the last start.
    pub fn requests(&self) -> String {
        self.world.read(self.world.root.join("results.requests"))
    }

    /// The keys that came with those requests.
    pub fn keys(&self) -> BTreeSet<String> {
        self.world.read(self.world.root.join("results.keys")).lines().map(String::from).collect()
    }

    /// The model makes `calls` in turn. Returns what it was told of each.
    pub fn run<const N: usize>(&self, calls: [Value; N]) -> [String; N] {
        let outcome = self.start(&calls, &self.arguments);
        outcome.succeeds();
        let log = self.world.read(self.world.root.join("results"));
        let results: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        std::array::from_fn(|call| match results.iter().find(|result| result["call"] == call) {
            Some(result) => result["result"].to_string(),
            None => panic!("call {call} has no result: {results:#?} {outcome:#?}"),
        })
    }
}

/// Points the agent at the model, and returns its arguments.
fn configure(agent: Agent, world: &mut World) -> &'static str {
    match agent {
        Agent::Claude => {
            world.set("ANTHROPIC_BASE_URL", MODEL).set("ANTHROPIC_API_KEY", KEY);
            world.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
            world.set("CLAUDE_CODE_TMPDIR", world.root.join("tmp"));
            "-p go --dangerously-skip-permissions"
        }
        Agent::Codex => {
            let provider =
                format!("name = 'mock'\nbase_url = '{MODEL}/v1'\nenv_key = 'KEY'\nwire_api = 'responses'");
            // With no network, these two hold up each start.
            let quick = "analytics.enabled = false\nfeatures.plugins = false\n";
            world.set("KEY", KEY).write(
                "~/.codex/config.toml",
                format!(
                    "model = 'mock'\nmodel_provider = 'mock'\n{quick}[model_providers.mock]\n{provider}\n"
                ),
            );
            "exec --dangerously-bypass-approvals-and-sandbox go"
        }
        Agent::Gemini => {
            world.set("GOOGLE_GEMINI_BASE_URL", MODEL).set("GEMINI_API_KEY", KEY);
            world.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
            let settings = json!({
                "security": { "auth": { "selectedType": "gemini-api-key" } },
                "privacy": { "usageStatisticsEnabled": false },
            });
            world.write("~/.gemini/settings.json", format!("// Mine.\n{settings:#}\n"));
            "-m gemini-2.5-flash --yolo --skip-trust -p go"
        }
        Agent::Opencode => {
            world.set("ANTHROPIC_API_KEY", KEY);
            world.set("OPENCODE_DISABLE_MODELS_FETCH", "1").set("npm_config_offline", "true");
            let provider =
                json!({ "options": { "baseURL": format!("{MODEL}/v1") }, "models": { "mock": {} } });
            let settings = json!({ "model": "anthropic/mock", "provider": { "anthropic": provider } });
            world.write("~/.config/opencode/opencode.json", settings.to_string());
            "run --dangerously-skip-permissions go"
        }
        Agent::Aider => {
            world.set("OPENAI_API_BASE", format!("{MODEL}/v1")).set("OPENAI_API_KEY", KEY);
            world.set("LITELLM_LOCAL_MODEL_COST_MAP", "True");
            world.write("~/.aider.conf.yml", "model: openai/mock\nedit-format: diff\nstream: false\n");
            "--no-analytics --no-show-model-warnings --no-show-release-notes --no-pretty --no-fancy-input --message go"
        }
    }
}
