use proptest::prelude::*;
use serde_json::json;

use super::*;

fn table(value: Value) -> Table {
    value.as_object().unwrap().clone()
}

fn edited(format: Format, text: &str, new: Value) -> String {
    let changes = changes(&format.parse(text.as_bytes()).unwrap(), &table(new));
    String::from_utf8(format.apply(text.as_bytes(), &changes).unwrap()).unwrap()
}

#[test]
fn an_edit_keeps_comments_and_order() {
    assert_eq!(
        edited(Format::Json, "// mine\n{\n  \"z\": 1, // one\n  \"a\": 2\n}\n", json!({ "z": 3, "a": 2 })),
        "// mine\n{\n  \"z\": 3, // one\n  \"a\": 2\n}\n"
    );
    assert_eq!(
        edited(Format::Toml, "# mine\nz = 1 # one\n", json!({ "z": 3, "p": { "/a.b": { "trust": "yes" } } })),
        "# mine\nz = 3 # one\n\n[p.\"/a.b\"]\ntrust = \"yes\"\n"
    );
}

#[test]
fn a_key_that_is_there_twice_is_not_half_changed() {
    let change = Change { key: vec!["a".into()], value: Some(3.into()) };
    assert!(Format::Json.apply(br#"{"a": 1, "a": 2}"#, &[change]).is_err());
}

#[test]
fn a_deep_file_is_an_error() {
    let deep = "[".repeat(100_000);
    assert!(Format::Json.parse(format!("{{\"a\": {deep}").as_bytes()).is_err());
    assert!(Format::Toml.parse(format!("a = {deep}").as_bytes()).is_err());
    assert!(Format::Toml.parse(format!("{}a = 1", "a.".repeat(100_000)).as_bytes()).is_err());
}

#[test]
fn a_pattern_picks_what_lies_below_it_and_only_its_value() {
    let keys = Keys(vec!["a.*.c".into(), "*.type=api".into()]);
    let picks = |key: &str, value: &str| {
        keys.picks(&Change { key: key.split('.').map(String::from).collect(), value: Some(value.into()) })
    };
    assert!(picks("a.b.c", "") && picks("a.b.c.d", "") && picks("x.type", "api"));
    assert!(!picks("a.b", "") && !picks("a.b.d", "") && !picks("x.type", "wellknown"));
}

fn tables() -> impl Strategy<Value = Table> {
    let name = || prop_oneof!["[ab]", "[a.\" \\\\é#]{0,2}"];
    let text = "[a\"'\\\\\n\r\u{1}\u{7f}é#]{0,3}".prop_map(Value::from);
    let leaf = prop_oneof![any::<bool>().prop_map(Value::from), any::<i32>().prop_map(Value::from), text];
    let value = leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map(name(), inner, 0..3).prop_map(Value::from_iter),
        ]
    });
    prop::collection::btree_map(name(), value, 0..4).prop_map(Table::from_iter)
}

proptest! {
    #![proptest_config(crate::seeded(512))]
    #[test]
    fn the_changes_between_two_versions_turn_one_into_the_other(old in tables(), new in tables()) {
        let as_json = serde_json::to_string_pretty(&old).unwrap();
        for (format, text) in [(Format::Json, as_json), (Format::Toml, toml::to_string(&old).unwrap())] {
            let edited = format.apply(text.as_bytes(), &changes(&old, &new)).unwrap();
            // TOML does not write out a table that has only ever held tables, once they are gone.
            let left = changes(&format.parse(&edited).unwrap(), &new);
            let is_empty_table = |change: &Change| format == Format::Toml && change.value == Some(json!({}));
            prop_assert!(left.iter().all(is_empty_table), "{left:?}");
        }
    }
}
