//! Reads JSON with comments, and TOML, into one kind of tree.

use jsonc_parser::{CollectOptions, parse_to_ast};
use serde_json::Value;

use super::table::Syntax;
use crate::document::JSON_SYNTAX;

/// Of two equal keys in JSON the last counts, as it does for the tools. An error quotes nothing of the text.
pub fn parse(syntax: Syntax, text: &str) -> Result<Value, String> {
    let mut tree = match syntax {
        Syntax::Json => json(text)?,
        Syntax::Toml => {
            let table = text.parse::<toml::Table>().ok();
            table.and_then(|table| serde_json::to_value(table).ok()).ok_or("it is not valid TOML")?
        }
    };
    tree.sort_all_objects();
    Ok(tree)
}

fn json(text: &str) -> Result<Value, String> {
    if text.contains("//") && text.replace("\r\n", "").contains(['\r', '\u{2028}', '\u{2029}']) {
        return Err("tools differ on where its comments end".into());
    }
    let parsed = parse_to_ast(text, &CollectOptions::default(), &JSON_SYNTAX)
        .map_err(|error| format!("line {} is not valid JSON", error.line_display()))?;
    let tree = parsed.value.map_or(Value::Null, Value::from);
    if has_disguised_key(&tree) { Err("one of its keys can stand for another".into()) } else { Ok(tree) }
}

/// JavaScript inherits keys through `__proto__`, and opencode fills in `{env:..}` before it parses.
fn has_disguised_key(tree: &Value) -> bool {
    match tree {
        Value::Array(items) => items.iter().any(has_disguised_key),
        Value::Object(members) => members.iter().any(|(key, value)| {
            key == "__proto__" || key.contains("{env:") || key.contains("{file:") || has_disguised_key(value)
        }),
        _ => false,
    }
}
