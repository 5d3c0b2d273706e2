//! Runs a real agent, with every permission check of its own switched off, against `mock_model.py`.

use std::ffi::OsString;
use std::path::PathBuf;

use pinfold_gate::Agent;
use serde_json::{Value, json};

use crate::support::{Outcome, World, binary};

/// Each run has a network of its own, so the port is always free.
const PORT: &str = "8000";
const MODEL: &str = "http://127.0.0.1:8000";
const KEY: &str = "made-up-key";
/// Loopback is all that the network holds, and no process outlives the agent. Claude Code refuses to run as root.
const ISOLATE: &str = "exec unshare --map-user=4242 --map-group=4242 --keep-caps --net --pid --kill-child \
    --mount-proc sh -c 'ip link set lo up && exec setpriv --ambient-caps=-all --inh-caps=-all \"$@\"' sh \"$@\"";

/// A copy that a test may take away.
pub const PINFOLD: &str = "~/my tools/it's $HOME/pinfold";

pub struct Driver {
    pub world: World,
    agent: Agent,
    arguments: &'static str,
    /// The words before the agent's name.
    wrapper: Vec<OsString>,
}

impl Driver {
    /// The agent has settings of its own, and then `pinfold hook install` is run.
    pub fn new(agent: Agent) -> Self {
        let mut world = World::with_repository();
        let tools = std::env::var_os("PINFOLD_TEST_TOOLS").expect("run these tests through scripts/test");
        world.prepend_to_path(PathBuf::from(tools).join("agents/bin").to_str().unwrap());
        world.set("TMPDIR", world.folder(world.root.join("tmp")));
        let arguments = configure(agent, &mut world);

        let copy = world.path(PINFOLD);
        world.folder(copy.parent().unwrap());
        Outcome::of(world.command("cp").arg(binary()).arg(&copy)).succeeds();
        Outcome::of(world.command(copy).args(["hook", "install", agent.name()])).succeeds();
        Self { world, agent, arguments, wrapper: Vec::new() }
    }

    /// From now on the agent starts in a run that may read its settings, and gets every variable.
    pub fn confine(&mut self) {
        let world = &mut self.world;
        world.variables.retain(|name, _| !name.as_encoded_bytes().ends_with(b"TMPDIR"));
        self.wrapper = vec![world.path(PINFOLD).into(), "run".into()];
        let mut files = self.agent.hook_files(&world.home, &Default::default());
        files.push(world.path("~/.config/opencode/opencode.json"));
        for file in files.into_iter().filter(|file| file.exists()) {
            self.wrapper.extend(["-r".into(), file.into()]);
        }
        self.wrapper.extend(world.variables.keys().flat_map(|name| ["-e".into(), name.clone()]));
    }

    pub fn shell(&self, line: &str) -> Value {
        match self.agent {
            Agent::Claude => json!(["Bash", { "command": line }]),
            Agent::Codex => json!(["exec_command", { "cmd": line }]),
            Agent::Gemini => json!(["run_shell_command", { "command": line }]),
            Agent::Opencode => json!(["bash", { "command": line }]),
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
        }
    }

    /// The model makes `calls` in turn. Returns what it was told of each.
    pub fn run<const N: usize>(&self, calls: [Value; N]) -> [String; N] {
        let log = self.world.root.join("results");
        let mut command = self.world.command("sh");
        command.args(["-c", ISOLATE, "sh", "python3", "-c", include_str!("mock_model.py"), PORT]).arg(&log);
        command
            .arg(Value::from_iter(calls).to_string())
            .args(&self.wrapper)
            .arg(self.agent.name())
            .args(self.arguments.split(' '));
        let outcome = Outcome { command: self.agent.to_string(), ..Outcome::of(&mut command) };
        outcome.succeeds();
        let results: Vec<Value> =
            self.world.read(log).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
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
            world.set("KEY", KEY).write(
                "~/.codex/config.toml",
                format!("model = 'mock'\nmodel_provider = 'mock'\n[model_providers.mock]\n{provider}\n"),
            );
            "exec --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust go"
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
    }
}
