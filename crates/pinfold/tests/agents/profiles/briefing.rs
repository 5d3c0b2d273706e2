//! The agent is told that it is confined, and can ask why.

use crate::driver::{Agent, Driver};

const TOLD: &str = "confined in the pinfold sandbox";

fn it_is_told_and_can_ask_why(agent: Agent) {
    let mut driver = Driver::new(agent);
    driver.world.write("~/code/lib/file", "");
    let folder = driver.world.path(crate::driver::PINFOLD).with_file_name("");
    driver.world.prepend_to_path(folder.to_str().unwrap());
    // A login shell sets PATH anew.
    let ask = driver.shell(&format!("{} why ../lib", pinfold_policy::text::quoted(&folder.join("pinfold"))));
    let [answer] = driver.confine().run([ask]);
    let resume = format!("{} ", agent.name());
    assert!(
        answer.contains("pinfold allow -r") && answer.split("then resume:").nth(1).unwrap().contains(&resume),
        "{answer}"
    );
    let requests = driver.requests();
    assert!(requests.contains(TOLD) && requests.contains("`pinfold why PATH`") && requests.contains("sudo"));
}

#[test]
fn claude_keeps_the_users_own_addition_and_the_config_can_leave_ours_out() {
    let mut driver = Driver::new(Agent::Claude);
    driver.arguments.extend(["--append-system-prompt", "MY OWN WORDS"].map(String::from));
    driver.confine().run([]);
    assert!(driver.requests().contains(TOLD) && driver.requests().contains("MY OWN WORDS"));
    driver.world.config("[profile.claude.agent]\ntold = false");
    driver.run([]);
    assert!(!driver.requests().contains(TOLD) && driver.requests().contains("MY OWN WORDS"));
}

for_each_agent!([Claude claude, Codex codex, Gemini gemini, Opencode opencode] [it_is_told_and_can_ask_why]);
