//! Changes single keys in a file's text.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, TableLike};

use super::Change;
use crate::text::with_line_ends_of;

/// The most that any agent or editor reads.
pub const JSON_SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: true,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn json_tree(text: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(text, &JSON_SYNTAX)
        .map_err(|error| format!("line {}: {}", error.line_display(), error.kind()))
}

pub(super) fn json(text: &str, changes: &[Change]) -> Result<String, String> {
    let root = json_tree(text)?;
    for Change { key, value } in changes {
        let Some((name, above)) = key.split_last() else { continue };
        let top = root.object_value_or_set();
        let Some(value) = value else {
            let object = above.iter().try_fold(top, |object, name| object.object_value(name));
            object.and_then(|object| object.get(name)).into_iter().for_each(|found| found.remove());
            continue;
        };
        let object = above.iter().fold(top, |object, name| object.object_value_or_set(name));
        match object.get(name) {
            Some(found) => found.set_value(json_value(value)),
            None => drop(object.append(name, json_value(value))),
        }
    }
    Ok(root.to_string())
}

fn json_value(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_value).collect()),
        Value::Object(table) => CstInputValue::Object(
            table.iter().map(|(name, value)| (name.clone(), json_value(value))).collect(),
        ),
    }
}

pub(super) fn toml(text: &str, changes: &[Change]) -> Result<String, String> {
    let mut document: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    for Change { key, value } in changes {
        let Some((name, above)) = key.split_last() else { continue };
        let top: &mut dyn TableLike = document.as_table_mut();
        let Some(value) = value else {
            let table = above.iter().try_fold(top, |table, name| table.get_mut(name)?.as_table_like_mut());
            table.and_then(|table| table.remove(name));
            continue;
        };
        let table =
            above.iter().map(String::as_str).try_fold(top, table_in).ok_or("a table cannot be made there")?;
        let value = toml::Value::try_from(value).map_err(|error| error.to_string())?;
        let mut value: toml_edit::Value =
            value.to_string().parse().map_err(|_| "a value cannot be written")?;
        match table.get_mut(name) {
            Some(Item::Value(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            _ => drop(table.insert(name, Item::Value(value))),
        }
    }
    Ok(with_line_ends_of(text, document.to_string()))
}

fn table_in<'t>(table: &'t mut dyn TableLike, name: &str) -> Option<&'t mut dyn TableLike> {
    if !table.get(name).is_some_and(Item::is_table_like) {
        let mut new = toml_edit::Table::new();
        new.set_implicit(true);
        table.insert(name, Item::Table(new));
    }
    table.get_mut(name)?.as_table_like_mut()
}
