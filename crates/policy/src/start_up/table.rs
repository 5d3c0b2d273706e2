//! Which files are obeyed, and what in each makes it execute something.

use Format::{Document, Hook, Prompt, Script, Shell, Yaml};
use Role::{Command, Helper, HoldsBack, Hooks, Server, SwitchesOffWhen, Task, Template, Variable};
use Syntax::{Json, Toml};

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Document(Syntax, &'static [Key]),
    /// With the top-level keys that count.
    Yaml(&'static [&'static str]),
    /// Markdown, with commands in its text or its front matter.
    Prompt,
    /// Commands or variables. All but comments counts.
    Shell,
    /// Any file in a folder of hooks, unless it is named as data.
    Hook,
    /// Any file, if its name, its mode or its first line makes it a program.
    Script,
}

#[derive(Clone, Copy, Debug)]
pub enum Syntax {
    Json,
    Toml,
}

/// Names joined by dots, where `*` is each member of a table or a list.
pub type Key = (&'static str, Role);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Names or enables something that runs, unless it is empty or false.
    Command,
    /// A command that prints a login, and so may hold one.
    Helper,
    /// Enters the environment of programs, where `PATH` or `NODE_OPTIONS` chooses code.
    Variable,
    /// Handlers, grouped by event and matcher.
    Hooks,
    /// An MCP server. One that is only a URL starts nothing here.
    Server,
    /// A task of VS Code's.
    Task,
    /// Text with commands in it.
    Template,
    /// Setting it drops the user's guards, and unsetting it starts the hooks that are there.
    SwitchesOffWhen(bool),
    /// Only its removal makes something run.
    HoldsBack,
}

/// The first row that fits decides. A name may hold one `*`, and `**` is any number of folders.
pub const FILES: &[(&str, Format)] = &[
    (".claude/settings*.json", Document(Json, CLAUDE)),
    (".claude/launch.json", Document(Json, &[("configurations.*", Command)])),
    (".claude/agents/**/*.md", Prompt),
    (".claude/commands/**/*.md", Prompt),
    (".claude/skills/*/SKILL.md", Prompt),
    (".claude/hooks/**/*", Hook),
    (".claude/scripts/**/*", Script),
    (".claude/*", Script),
    (".mcp.json", Document(Json, &[("mcpServers.*", Server), ("*", Server)])),
    (".codex/.env", Shell),
    (".codex/hooks.json", Document(Json, &[("hooks", Hooks)])),
    (".codex/config.toml", Document(Toml, CODEX)),
    (".codex/agents/**/*.toml", Document(Toml, CODEX)),
    (".codex/environments/*.toml", Document(Toml, CODEX_ENVIRONMENT)),
    (".codex/hooks/**/*", Hook),
    (".codex/**/*", Script),
    (".gemini/.env", Shell),
    (".gemini/settings.json", Document(Json, GEMINI)),
    (".gemini/extensions/*/gemini-extension.json", Document(Json, GEMINI)),
    (".gemini/extensions/*/hooks/hooks.json", Document(Json, GEMINI)),
    (".gemini/commands/**/*.toml", Document(Toml, &[("prompt", Template)])),
    (".gemini/agents/*.md", Prompt),
    (".gemini/sandbox.Dockerfile", Shell),
    (".gemini/sandbox.bashrc", Shell),
    (".gemini/hooks/**/*", Hook),
    (".gemini/**/*", Script),
    ("opencode.json", Document(Json, OPENCODE)),
    ("opencode.jsonc", Document(Json, OPENCODE)),
    (".opencode/opencode.json*", Document(Json, OPENCODE)),
    (".opencode/tui.json*", Document(Json, OPENCODE)),
    (".opencode/package.json", Document(Json, PACKAGE)),
    (".opencode/agent*/**/*.md", Prompt),
    (".opencode/command*/**/*.md", Prompt),
    (".opencode/**/*", Script),
    (".vscode/tasks.json", Document(Json, TASKS)),
    (".envrc", Shell),
    (".aider.conf.yml", Yaml(AIDER)),
];

/// Folders that tools fill with thousands of files. The search for scripts stays out of them.
pub const UNSEARCHED: [&str; 6] = [".git", ".venv", "__pycache__", "node_modules", "venv", "worktrees"];

/// opencode adds this to `.opencode/package.json` at each start, at its own version.
pub const OWN_DEPENDENCY: &str = "dependencies.@opencode-ai/plugin";

/// The keys of a prompt's front matter.
pub const FRONT_MATTER: &[&str] = &["auth", "hooks", "mcpServers", "mcp_servers"];

const CLAUDE: &[Key] = &[
    ("hooks", Hooks),
    ("disableAllHooks", SwitchesOffWhen(true)),
    ("statusLine.command", Command),
    ("subagentStatusLine.command", Command),
    ("fileSuggestion.command", Command),
    ("apiKeyHelper", Helper),
    ("awsAuthRefresh", Helper),
    ("awsCredentialExport", Helper),
    ("gcpAuthRefresh", Helper),
    ("otelHeadersHelper", Helper),
    ("proxyAuthHelper", Helper),
    ("policyHelper", Helper),
    ("policyHelpers", Helper),
    ("sandbox.bwrapPath", Command),
    ("sandbox.socatPath", Command),
    ("sandbox.ripgrep", Command),
    ("env.*", Variable),
    ("mcpServers.*", Server),
    ("enableAllProjectMcpServers", Command),
    ("enabledMcpjsonServers.*", Command),
    ("disabledMcpjsonServers.*", HoldsBack),
    ("enabledPlugins.*", Command),
    ("extraKnownMarketplaces.*", Command),
    ("pluginConfigs.*", Variable),
];

const CODEX: &[Key] = &[
    ("notify", Command),
    ("hooks", Hooks),
    ("features.hooks", SwitchesOffWhen(false)),
    ("features.codex_hooks", SwitchesOffWhen(false)),
    ("mcp_servers.*", Server),
    ("model_providers.*.auth", Helper),
    ("shell_environment_policy.set.*", Variable),
    ("js_repl_node_path", Command),
    ("js_repl_node_module_dirs.*", Command),
    ("agents.*.config_file", Command),
    ("plugins.*", Command),
    ("marketplaces.*", Command),
];

const CODEX_ENVIRONMENT: &[Key] =
    &[("setup.*", Command), ("cleanup.*", Command), ("actions.*.command", Command)];

const GEMINI: &[Key] = &[
    ("hooks", Hooks),
    ("hooksConfig.enabled", SwitchesOffWhen(false)),
    ("hooksConfig.disabled.*", Command),
    ("hooksConfig.disabled.*", HoldsBack),
    ("mcpServers.*", Server),
    ("mcp.serverCommand", Command),
    ("mcp.excluded.*", HoldsBack),
    ("tools.discoveryCommand", Command),
    ("tools.callCommand", Command),
    ("tools.sandbox", Command),
    ("tools.shell.pager", Command),
    ("toolDiscoveryCommand", Command),
    ("toolCallCommand", Command),
    ("mcpServerCommand", Command),
    ("agents.overrides.*.mcpServers.*", Server),
    ("experimental.gemmaModelRouter.binaryPath", Command),
];

const OPENCODE: &[Key] = &[
    ("plugin.*", Command),
    ("plugins.*", Command),
    ("mcp.*", Server),
    ("mcp.servers.*", Server),
    ("formatter.*", Server),
    ("lsp.*", Server),
    ("shell", Command),
    ("provider.*.npm", Command),
    ("provider.*.models.*.provider.npm", Command),
    ("command.*.template", Template),
    ("experimental.hook", Hooks),
];

const PACKAGE: &[Key] = &[
    ("scripts.*", Command),
    ("dependencies.*", Command),
    ("devDependencies.*", Command),
    ("optionalDependencies.*", Command),
    ("peerDependencies.*", Command),
    ("overrides.*", Command),
];

const TASKS: &[Key] = &[
    ("tasks.*", Task),
    ("inputs.*", Task),
    ("command", Command),
    ("args", Command),
    ("options", Variable),
    ("linux", Task),
    ("osx", Task),
    ("windows", Task),
];

const AIDER: &[&str] = &[
    "auto-test",
    "config",
    "editor",
    "env-file",
    "lint-cmd",
    "load",
    "message",
    "message-file",
    "msg",
    "notifications-command",
    "set-env",
    "test-cmd",
];
