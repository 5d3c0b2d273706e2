use proptest::prelude::*;
use serde_json::json;

use super::*;

fn file(rule: Rule) -> SharedFile {
    let path = RealPath::assume("/home/me/.agent/settings.json");
    let twin = Twin { real: path.clone(), ground: None, names: RealPath::assume("/.agent/settings.json") };
    SharedFile { twin, path, rule: Some(rule.into()) }
}

fn keys(pattern: &str) -> Keys {
    Keys(vec![pattern.into()])
}

fn bytes(table: &Table) -> Vec<u8> {
    serde_json::to_vec(table).unwrap()
}

fn versions([base, private, outside]: &[Vec<u8>; 3]) -> Versions<'_> {
    Versions { base: Some(base), private: Some(private), outside: Some(outside) }
}

fn parsed(text: Option<&[u8]>) -> Table {
    Format::Json.parse(text.unwrap_or_default()).unwrap()
}

fn holds(table: &Table, change: &Change) -> bool {
    value_at(table, &change.key) == change.value.as_ref()
}

/// So few names and values that two versions often change the same key.
fn tables() -> impl Strategy<Value = Table> {
    let leaf = prop_oneof![Just(json!("")), Just(json!("x")), Just(json!("y")), Just(json!([1]))];
    let inner = prop::collection::btree_map("[ab]", leaf.clone(), 1..3).prop_map(Value::from_iter);
    prop::collection::btree_map("[abc]", prop_oneof![leaf, inner], 0..4).prop_map(Table::from_iter)
}

#[test]
fn a_folder_belongs_to_a_project_by_whole_names() {
    let roots = [RealPath::assume("/code/app")];
    assert!(belongs("/code/app", &roots) && belongs("/code/app/src", &roots));
    for path in ["/code/app2", "/code", "code/app", "", "/code/app/../other"] {
        assert!(!belongs(path, &roots), "{path}");
    }
}

#[test]
fn another_projects_part_is_neither_shown_nor_offered_to_keep() {
    let by_project = Some(("projects".into(), vec![RealPath::assume("/code/app")]));
    let file = file(Rule { by_project, ..Rule::default() });
    let real = br#"{"projects": {"/code/app": {"a": 1}, "/code/other": {"a": 2}}}"#;
    let view = file.view(Some(real), None).unwrap();
    assert_eq!(Value::from(parsed(view.as_deref())), json!({ "projects": { "/code/app": { "a": 1 } } }));
    let listed = |private: Value| {
        let difference = file.difference(view.as_deref(), Some(private.to_string().as_bytes()));
        Vec::from_iter(difference.iter().flat_map(Difference::keys))
    };
    let both = json!({ "projects": { "/code/app": { "a": 3 }, "/code/other": { "a": 3 } } });
    assert_eq!(listed(both), ["projects./code/app.a"]);
    assert!(listed(json!({ "projects": 1 })).is_empty() && listed(json!({})).is_empty());
}

#[test]
fn the_stored_digest_of_a_difference_never_changes() {
    let difference = file(Rule::default()).difference(Some(br#"{"a":1}"#), Some(br#"{"a":2}"#)).unwrap();
    assert_eq!(difference.digest(b""), digest(br#"[[["a"],[2]]]"#));
}

proptest! {
    #![proptest_config(crate::seeded(1024))]
    #[test]
    fn a_merge_has_each_outside_change_and_drops_none_from_inside_unsaid(
        base in tables(), private in tables(), real in tables(),
    ) {
        let (file, texts) = (file(Rule::default()), [&base, &private, &real].map(bytes));
        let merged = file.merge(versions(&texts));
        let result = parsed(merged.text.as_deref());
        prop_assert!(changes(&base, &real).iter().all(|change| holds(&result, change)));
        prop_assert!(merged.is_overruled || changes(&base, &private).iter().all(|it| holds(&result, it)));

        let outside = Some(&texts[2][..]);
        let again = file.merge(Versions { base: outside, private: merged.text.as_deref(), outside });
        prop_assert_eq!(again, Merged { is_overruled: false, ..merged });
    }

    #[test]
    fn only_a_login_that_is_not_blank_goes_out(
        base in tables(), private in tables(), real in tables(), is_later: bool,
    ) {
        let file = file(Rule { login: keys("a.b"), ..Rule::default() });
        let texts = [&base, &private, &real].map(bytes);
        let login = file.new_login(versions(&texts), is_later);
        for change in &login {
            prop_assert_eq!(change.key.join("."), "a.b");
            prop_assert!(holds(&private, change) && change.value.as_ref().is_some_and(|value| value != ""));
            prop_assert!(is_later || value_at(&base, &change.key) == value_at(&real, &change.key));
        }
    }

    #[test]
    fn what_is_forced_comes_back_and_is_never_listed(real in tables(), private in tables()) {
        let forced = Table::from_iter([("a".into(), json!({ "b": "forced" }))]);
        let file = file(Rule { forced, ..Rule::default() });
        let view = file.view(Some(&bytes(&real)), None).unwrap();
        let (base, text) = (view.as_deref(), bytes(&private));
        let merged = file.merge(Versions { base, private: Some(&text), outside: base }).text;
        prop_assert_eq!(&parsed(merged.as_deref())["a"]["b"], "forced");
        let listed = file.difference(view.as_deref(), Some(&bytes(&private)));
        prop_assert!(listed.iter().flat_map(Difference::keys).all(|key| key != "a" && key != "a.b"));
    }
}
