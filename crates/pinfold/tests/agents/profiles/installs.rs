//! The real programs, where each way of installing them puts them.

use crate::driver::{Agent, Driver, tools};

fn starts(agent: Agent, install: &str, path: &str, version: &str) {
    let mut driver = Driver::new(agent);
    driver.world.set("TOOLS", tools()).set("PATH", "/usr/local/bin:/usr/bin:/bin").prepend_to_path(path);
    driver.world.outside(&format!("mkdir -p {path} && cd ~ && {install}")).succeeds();
    let outcome = driver.confine().start(&[], &["--version"]);
    assert!(outcome.succeeds().stdout.contains(version), "{outcome:#?}");
}

#[test]
fn claude_starts_from_where_its_own_installer_puts_it() {
    let install = "mkdir -p .local/share/claude/versions && cp -L $TOOLS/agents/bin/claude .local/share/claude/versions/2 \
                   && ln -s ~/.local/share/claude/versions/2 .local/bin/claude";
    starts(Agent::Claude, install, "~/.local/bin", "Claude Code");
}

#[test]
fn gemini_starts_from_a_prefix_of_npms_and_from_nvm() {
    for prefix in [".npm-global", ".nvm/versions/node/v22.0.0"] {
        let install = format!(
            "mkdir -p {prefix}/lib/node_modules && cp -r $TOOLS/agents/lib/node_modules/@google {prefix}/lib/node_modules \
             && cp -P $TOOLS/agents/bin/gemini {prefix}/bin"
        );
        starts(Agent::Gemini, &install, &format!("~/{prefix}/bin"), "0.");
    }
}

#[test]
fn aider_starts_from_pipx_and_from_uv() {
    for venv in [".local/share/pipx/venvs/aider-chat", ".local/share/uv/tools/aider-chat"] {
        // Its libraries are half a gigabyte, and stay where they are.
        let install = format!(
            "/usr/bin/python3 -m venv --without-pip {venv} && cp $TOOLS/aider/bin/aider {venv}/bin \
             && echo $TOOLS/aider/lib/*/site-packages > $(echo {venv}/lib/*)/site-packages/aider.pth \
             && ln -s ~/{venv}/bin/aider .local/bin"
        );
        starts(Agent::Aider, &install, "~/.local/bin", "aider 0.");
    }
}
