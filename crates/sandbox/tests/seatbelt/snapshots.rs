//! Whole profiles, for a person to review. `INSTA_UPDATE=always` writes them anew.

use pinfold_policy::Settings;
use pinfold_sandbox::seatbelt::Profile;

use crate::mac::{APP, WORKTREE, confine, paths};
use crate::network::with_each_passage;

/// With each path in its parameter's place, so that one more path changes one line.
fn filled_in(profile: &Profile) -> String {
    let fill = |text: String, (name, path): &(String, _)| {
        text.replace(&format!("(param \"{name}\")"), &format!("<{path}>"))
    };
    profile.parameters.iter().fold(profile.text.clone(), fill)
}

#[test]
fn a_checkout_with_no_flags() {
    insta::assert_snapshot!(filled_in(&confine(APP, Settings::default()).profile));
}

#[test]
fn a_linked_worktree_with_each_kind_of_grant() {
    let flags = Settings {
        read: paths(["~/papers"]),
        write: paths(["/var/run/agent.sock", "/Volumes/Disk"]),
        hide: paths(["~/papers/tax"]),
        protect: paths(["/Volumes/Disk/photo"]),
        read_confine: Some(true),
        keychain: Some(true),
        ..Settings::default()
    };
    insta::assert_snapshot!(filled_in(&confine(WORKTREE, flags).profile));
}

#[test]
fn an_allowlist_with_a_port_in_each_direction() {
    insta::assert_snapshot!(filled_in(&confine(APP, with_each_passage()).profile));
}

#[test]
fn a_trace_only_adds_its_message_to_each_deny_rule() {
    let [plain, traced] =
        [None, Some(true)].map(|trace| confine(APP, Settings { trace, ..Settings::default() }).profile.text);
    let message =
        &traced[traced.find(" (with message ").unwrap()..][..r#" (with message "pinfold-00000000")"#.len()];
    assert_eq!(traced.matches(message).count(), plain.matches("\n(deny ").count());
    assert_eq!(traced.replace(message, ""), plain);
}
