//! A rule that is a tool's name alone.

use super::wildcard::{Unknowns, spells_word, with_stars};
use crate::shell::Word;
use crate::{Agent, Tool};

const MCP: &str = "mcp__";

#[derive(Clone, Debug)]
pub struct NamePattern {
    name: String,
    pub tool: Option<Tool>,
}

/// Agents differ in letter case, and some put `_` for what else a server's name holds.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(['-', '.'], "_")
}

impl NamePattern {
    pub fn new(name: &str) -> Self {
        Self { name: folded(name), tool: Tool::named(name) }
    }

    pub fn folded(&self) -> &str {
        &self.name
    }

    /// The server, and the tool if one is named.
    pub fn mcp(&self) -> Option<(&str, Option<&str>)> {
        let rest = self.name.strip_prefix(MCP)?;
        Some(rest.split_once("__").map_or((rest, None), |(server, tool)| (server, Some(tool))))
    }

    pub fn has_wildcard(&self) -> bool {
        self.name.contains('*')
    }

    /// `generously` also takes a name that could be another server's.
    pub fn matches(&self, name: &str, agent: Option<Agent>, generously: bool) -> bool {
        let (called, name) = (Tool::named(name), Word::literal(folded(name)));
        let is_spelt = |pattern: &str| spells_word(&with_stars(pattern), &name, Unknowns::Unhelpful);
        let is_mcp_tool = |(server, tool): (&str, Option<&str>)| {
            let tool = tool.unwrap_or("*");
            // opencode joins the two with one `_`, so `a_b_c` may be of the server `a` or of `a_b`.
            let is_joined = agent == Some(Agent::Opencode) && called.is_none() && (generously || tool != "*");
            is_spelt(&format!("{MCP}{server}__{tool}")) || is_joined && is_spelt(&format!("{server}_{tool}"))
        };
        is_spelt(&self.name)
            || self.tool.zip(called).is_some_and(|(named, called)| named.covers(called))
            || self.mcp().is_some_and(is_mcp_tool)
    }
}
