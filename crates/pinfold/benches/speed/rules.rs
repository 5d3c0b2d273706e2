//! The 200 rules that the targets are measured with.

use std::fs;

use crate::fixture::Fixture;

/// Does `work` while rules of every kind are saved. One denies a program, so each exec is checked.
pub fn with_rules(fixture: &Fixture, work: impl FnOnce()) {
    let numbered = |count: usize, form: &str| -> Vec<_> {
        (0..count).map(|number| form.replace('#', &number.to_string())).collect()
    };
    let own = ["Bash(cargo test *)", "Bash(git commit *)", "Edit(src/**)"].map(String::from).to_vec();
    let allow = [
        numbered(117, "Bash(tool-# build --release *)"),
        numbered(20, "WebFetch(domain:*.site-#.test)"),
        numbered(10, "mcp__server-#__query"),
        own,
    ];
    let ask = [numbered(20, "Bash(git verb-# *)"), numbered(10, "Edit(config/*.#.toml)")];
    let deny = [numbered(19, "Read(**/secret-#*)"), vec!["Bash(git push)".into()]];
    let rules = serde_json::json!({ "allow": allow.concat(), "ask": ask.concat(), "deny": deny.concat() });
    fs::create_dir_all(fixture.rules_file().parent().unwrap()).unwrap();
    fs::write(fixture.rules_file(), format!("{rules:#}")).unwrap();
    let plan = fixture.plan(&[], &fixture.repository);
    assert_eq!(plan["git_filter"], "fuse", "the filter needs a /dev/fuse that we may open");
    assert_eq!(plan["guarantees"]["commands"], "enforced");
    work();
    fs::remove_file(fixture.rules_file()).unwrap();
}
