//! Logging in and refreshing, by the real Codex against a login server of the test's own.

use crate::driver::{Agent, Driver, KEY, MODEL};
use crate::support::eventually;

/// Codex trades the browser's code only with its maker's server, so the login itself is made with a key.
#[test]
fn codex_that_has_never_been_run_shows_its_link_hears_the_callback_and_saves_a_login() {
    for network in ["open", "allowlist"] {
        let mut driver = Driver::new(Agent::Codex);
        std::fs::remove_dir_all(driver.world.path("~/.codex")).unwrap();
        driver.confine_with(&["--net", network]);
        let mut shell = driver.session(&[]);
        shell.ask(&format!("{{ {} login; echo ended; }} > ~/said 2>&1 &", driver.line()));
        let said = || std::fs::read_to_string(driver.world.path("~/said")).unwrap_or_default();
        eventually("the link is shown", || said().contains("/oauth/authorize?") || said().contains("ended"));
        let (_, page) = shell.ask("curl -sS 'http://127.0.0.1:1455/auth/callback?code=a&state=wrong'");
        assert!(page.contains("State mismatch"), "{} {page}", said());
        shell.ask("curl -sS http://127.0.0.1:1455/cancel");
        eventually("the login ends", || said().contains("ended"));

        assert!(!shell.ask("codex login status").0);
        let (_, printed) = shell.ask(&format!("echo {KEY} | {} login --with-api-key", driver.line()));
        assert!(printed.contains("is saved in") && shell.ask("codex login status").0, "{printed}");
        shell.end().succeeds();
    }
}

#[test]
fn a_token_that_codex_refreshes_inside_reaches_the_real_file() {
    let mut driver = Driver::new(Agent::Codex);
    driver.world.set("CODEX_REFRESH_TOKEN_URL_OVERRIDE", format!("{MODEL}/oauth/token"));
    let config =
        driver.world.read("~/.codex/config.toml").replace("env_key = 'KEY'", "requires_openai_auth = true");
    driver.world.write("~/.codex/config.toml", config);
    // It says {"exp":1}.
    let spent = "e30.eyJleHAiOjF9.c2ln";
    let tokens = serde_json::json!({ "id_token": spent, "access_token": spent, "refresh_token": "old", "account_id": "account" });
    let login = serde_json::json!({ "auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z" });
    driver.world.write("~/.codex/auth.json", login.to_string());
    let outcome = driver.confine().start(&[], &["exec", "go"]);
    assert!(driver.requests().contains("/oauth/token"), "{outcome:#?}");
    assert!(driver.world.read("~/.codex/auth.json").contains("refresh-1"), "{outcome:#?}");
}
