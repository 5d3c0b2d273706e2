//! The three lists, and their form in `permissions.json`.

use std::collections::HashSet;
use std::fmt;

use pinfold_policy::text::BadText;
use serde::{Deserialize, Serialize};

use super::Rule;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum List {
    Allow,
    Ask,
    Deny,
}

impl List {
    /// The strongest comes first.
    pub const ALL: [Self; 3] = [Self::Deny, Self::Ask, Self::Allow];
}

impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Reads a JSON object. serde alone would also take `[]` for a struct with every field left out.
pub(super) fn from_object<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, BadText> {
    let is_comment = |line: &str| ["//", "/*", "#"].iter().any(|mark| line.trim_start().starts_with(mark));
    if let Some(index) = text.lines().position(is_comment) {
        return Err(BadText { line: Some(index + 1), problem: "JSON has no comments".into() });
    }
    if !text.trim_start().starts_with('{') {
        return Err(BadText {
            line: Some(1),
            problem: "it is not a JSON object, which starts with `{`".into(),
        });
    }
    serde_json::from_str(text).map_err(|error| {
        let (message, place) =
            (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
        let message =
            message.strip_suffix(&place).unwrap_or(&message).replacen("duplicate field", "repeated key", 1);
        let problem = match error.is_eof() {
            true => "it ends too early, as after a failed save".to_owned(),
            false if error.is_syntax() => {
                format!("{message} at column {}, which is not JSON", error.column())
            }
            false => message,
        };
        BadText { line: Some(error.line()), problem }
    })
}

impl Rules {
    pub fn parse(text: &str) -> Result<Self, BadText> {
        from_object(text)
    }

    pub fn to_json(&self) -> serde_json::Value {
        let texts = |list| self.list(list).iter().map(Rule::text).collect::<Vec<_>>();
        serde_json::json!({ "allow": texts(List::Allow), "ask": texts(List::Ask), "deny": texts(List::Deny) })
    }

    pub fn list(&self, list: List) -> &[Rule] {
        match list {
            List::Allow => &self.allow,
            List::Ask => &self.ask,
            List::Deny => &self.deny,
        }
    }

    pub(super) fn list_mut(&mut self, list: List) -> &mut Vec<Rule> {
        match list {
            List::Allow => &mut self.allow,
            List::Ask => &mut self.ask,
            List::Deny => &mut self.deny,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (List, &Rule)> {
        List::ALL.into_iter().flat_map(|list| self.list(list).iter().map(move |rule| (list, rule)))
    }

    pub fn of(list: List, rules: Vec<Rule>) -> Self {
        let mut lists = Self::default();
        *lists.list_mut(list) = rules;
        lists
    }

    /// Adds each rule that its list lacks, and counts them. No other list loses it: only `remove` takes a rule away.
    pub fn merge(&mut self, more: &Self) -> usize {
        let before = self.iter().count();
        for list in List::ALL {
            let mut known: HashSet<_> = self.list(list).iter().map(Rule::meaning).collect();
            let new: Vec<_> =
                more.list(list).iter().filter(|rule| known.insert(rule.meaning())).cloned().collect();
            self.list_mut(list).extend(new);
        }
        self.iter().count() - before
    }

    pub fn has(&self, rule: &Rule) -> bool {
        self.iter().any(|(_, saved)| saved.meaning() == rule.meaning())
    }

    /// Takes each spelling of `rule` from every list.
    pub fn remove(&mut self, rule: &Rule) {
        for list in List::ALL {
            self.list_mut(list).retain(|saved| saved.meaning() != rule.meaning());
        }
    }
}
