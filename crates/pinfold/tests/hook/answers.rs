//! What each agent is told.

use pinfold_gate::Agent;
use serde_json::json;

use crate::kit::{commit, fed, hook, hook_file, shell, write};
use crate::support::{World, binary};

fn with_rules(list: &str, rules: &[&str]) -> World {
    let world = World::new();
    world.pinfold(&[&["rules", list], rules].concat()).succeeds();
    world
}

#[test]
fn no_rule_an_allow_rule_and_a_mere_danger_get_no_opinion() {
    for world in [World::new(), with_rules("allow", &["Bash", "Write"])] {
        for agent in Agent::ALL {
            hook(&world, agent, commit(&world, agent)).has_no_opinion();
            hook(&world, agent, write(&world, agent, "out.txt")).has_no_opinion();
            hook(&world, agent, shell(&world, agent, "git reset --hard")).has_no_opinion();
        }
    }
}

#[test]
fn a_deny_rule_denies() {
    let world = with_rules("deny", &["Bash(git commit)", "Edit(out.txt)"]);
    for agent in Agent::ALL {
        hook(&world, agent, commit(&world, agent)).answers(agent, "deny", "Bash(git commit)");
        hook(&world, agent, write(&world, agent, "out.txt")).answers(agent, "deny", "Edit(out.txt)");
        hook(&world, agent, shell(&world, agent, "git add -A")).has_no_opinion();
        hook(&world, agent, write(&world, agent, "other.txt")).has_no_opinion();
    }
}

#[test]
fn a_tools_name_covers_every_agents_name_for_it() {
    let world = with_rules("deny", &["write_file"]);
    for agent in Agent::ALL {
        hook(&world, agent, write(&world, agent, "out.txt")).answers(agent, "deny", "write_file");
        hook(&world, agent, commit(&world, agent)).has_no_opinion();
    }
}

#[test]
fn an_ask_rule_or_a_doubt_asks_in_claude_and_blocks_elsewhere() {
    let world = with_rules("ask", &["Bash(git commit)"]);
    world.pinfold(&["rules", "deny", "Bash(npm publish)"]).succeeds();
    world.config("auto_approve = true");
    for agent in Agent::ALL {
        let verdict = if agent == Agent::Claude { "ask" } else { "deny" };
        hook(&world, agent, commit(&world, agent)).answers(agent, verdict, "ask rule Bash(git commit)");
        hook(&world, agent, shell(&world, agent, "npm $verb")).answers(agent, verdict, "Bash(npm publish)");
        hook(&world, agent, shell(&world, agent, "npm test")).has_no_opinion();
    }
}

#[test]
fn plan_mode_denies_all_but_reading() {
    let world = World::new();
    world.config("plan_mode = true");
    for agent in Agent::ALL {
        hook(&world, agent, commit(&world, agent)).answers(agent, "deny", "plan_mode false");
        hook(&world, agent, write(&world, agent, "out.txt")).answers(agent, "deny", "plan_mode false");
        hook(&world, agent, shell(&world, agent, "git status")).has_no_opinion();
    }
}

#[test]
fn a_truncated_store_denies_every_call_until_it_is_repaired() {
    let world = with_rules("deny", &["Bash(git push)"]);
    let file = "~/.config/pinfold/permissions.json";
    let whole = world.read(file);
    for (agent, length) in Agent::ALL.into_iter().zip([0, 1, whole.len() / 2, whole.len() - 2]) {
        world.write(file, &whole[..length]);
        hook(&world, agent, shell(&world, agent, "ls")).answers(agent, "deny", "permissions.json");
        world.pinfold(&["rules", "repair"]).succeeds();
        hook(&world, agent, shell(&world, agent, "ls")).has_no_opinion();
    }
}

#[test]
fn an_agent_may_write_its_own_state_but_not_its_hook() {
    let world = World::new();
    for agent in Agent::ALL {
        let file = hook_file(agent).replace('~', "../..");
        hook(&world, agent, write(&world, agent, &file)).answers(agent, "deny", "installed hook");
        hook(&world, agent, write(&world, agent, &format!("{file}.notes"))).has_no_opinion();
        hook(&world, agent, write(&world, agent, "../../notes")).answers(
            agent,
            "deny",
            "outside the project",
        );
    }
}

#[test]
fn a_projects_settings_cannot_be_made_to_switch_hooks_off() {
    let (world, agent) = (World::new(), Agent::Claude);
    let payload = write(&world, agent, ".claude/settings.local.json");
    let off = payload.replace(r#""hi""#, r#""{\"disableAllHooks\": true}""#);
    hook(&world, agent, off).answers(agent, "deny", "hook no longer runs");
    hook(&world, agent, payload).has_no_opinion();
}

#[test]
fn the_project_stays_where_the_agent_started() {
    let mut world = with_rules("deny", &["Read(.env)"]);
    let other = world.folder("~/code/other");
    world.set("CLAUDE_PROJECT_DIR", world.project.clone());
    for agent in [Agent::Claude, Agent::Codex] {
        let moved = |line| {
            shell(&world, agent, line).replace(world.project.to_str().unwrap(), other.to_str().unwrap())
        };
        hook(&world, agent, moved("cat ../app/.env")).answers(agent, "deny", "Read(.env)");
        hook(&world, agent, moved("cat .env")).has_no_opinion();
    }
}

#[test]
fn an_mcp_rule_holds_under_each_agents_spelling() {
    let world = with_rules("deny", &["mcp__my_db__drop"]);
    for agent in Agent::ALL {
        let payload = |tool: &str| match agent {
            Agent::Gemini => json!({
                "hook_event_name": "BeforeTool",
                "tool_name": format!("mcp_my_db_{tool}"),
                "mcp_context": { "server_name": "my_db", "tool_name": tool },
            }),
            Agent::Opencode => json!({ "input": { "tool": format!("my_db_{tool}") } }),
            _ => json!({ "hook_event_name": "PreToolUse", "tool_name": format!("mcp__my_db__{tool}") }),
        };
        hook(&world, agent, payload("drop").to_string()).answers(agent, "deny", "mcp__my_db__drop");
        hook(&world, agent, payload("select").to_string()).has_no_opinion();
    }
}

#[test]
fn another_agents_payload_is_judged_and_never_merely_asked_about() {
    let world = with_rules("ask", &["Bash(git commit)"]);
    let foreign = |line: &str| {
        let input = json!({ "command": line });
        let others = [
            json!({ "hook_event_name": "preToolUse", "cwd": "", "tool_name": "Shell", "tool_input": input }),
            json!({ "toolName": "bash", "toolArgs": input.to_string() }),
            json!({ "hook_event_name": "PreToolUse", "timestamp": 1, "tool_name": "run_in_terminal", "tool_input": input }),
        ];
        let known = [Agent::Codex, Agent::Gemini, Agent::Opencode].map(|agent| shell(&world, agent, line));
        others.map(|payload| payload.to_string()).into_iter().chain(known)
    };
    foreign("git commit").for_each(|payload| hook(&world, Agent::Claude, payload).blocks("Bash(git commit)"));
    foreign("git status").for_each(|payload| hook(&world, Agent::Claude, payload).has_no_opinion());
}

#[test]
fn inside_a_run_the_real_rules_decide() {
    let world = with_rules("deny", &["Bash(git commit)"]);
    let program = binary();
    for agent in Agent::ALL {
        let words = ["run", "--", program.to_str().unwrap(), "hook", agent.name()];
        let inside = |payload| fed(&world, &mut world.pinfold_command(&words), payload);
        inside(commit(&world, agent)).answers(agent, "deny", "Bash(git commit)");
        inside(shell(&world, agent, "git add -A")).has_no_opinion();
    }
}

#[test]
fn a_doubt_binds_whatever_follows_it_unless_the_check_at_each_exec_sees_to_it() {
    let (world, agent, program) = (World::new(), Agent::Claude, binary());
    let words = ["run", "--", program.to_str().unwrap(), "hook", agent.name()];
    let inside = |line: &str| fed(&world, &mut world.pinfold_command(&words), shell(&world, agent, line));
    let cut_short = r"cat $x/.env\n)";
    world.rules(&[], &["WebFetch"], &[]);
    hook(&world, agent, shell(&world, agent, cut_short)).has_no_opinion();
    world.rules(&[], &["Read(.env)"], &[]);
    hook(&world, agent, shell(&world, agent, cut_short)).answers(agent, "ask", "cannot be parsed");

    world.rules(&[], &[], &["Bash(git push)"]);
    inside(cut_short).has_no_opinion();
    inside("git $verb").has_no_opinion();
    world.rules(&[], &[], &["Bash(git push)", "Read(.env)"]);
    inside(cut_short).answers(agent, "ask", "cannot be parsed");
    world.rules(&[], &[], &["Bash(git push)", "Bash(* gc)"]);
    inside("git $verb").answers(agent, "ask", "Bash(* gc)");
}
