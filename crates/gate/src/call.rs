//! What a tool call would do, whichever agent spelt it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Tool;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The tool's name. An MCP tool's is `mcp__SERVER__TOOL` wherever the agent tells the two apart.
    pub name: String,
    /// The shell line that it runs.
    pub line: Option<String>,
    /// Where it works, if it names a folder of its own.
    pub folder: Option<String>,
    /// Paths as the call spells them: absolute, from `~`, or from the working directory.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// The hosts that it fetches from, in lower case and with no final dot.
    pub hosts: Vec<String>,
    /// It writes, to an agent's settings in a project, what would switch that agent's hooks off.
    pub switches_hooks_off: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("the call of {tool} has no {wanted}")]
pub struct BadCall {
    tool: String,
    wanted: &'static str,
}

impl Call {
    pub fn shell(line: String) -> Self {
        Self { name: "Bash".into(), line: Some(line), ..Self::default() }
    }

    pub fn new(name: &str, input: &Value) -> Result<Self, BadCall> {
        let texts = |keys: &[&str]| -> Vec<String> {
            keys.iter().filter_map(|key| Some(input.get(key)?.as_str()?.to_owned())).collect()
        };
        let paths = || texts(&["file_path", "filePath", "path", "notebook_path"]);
        let mut call = Self { name: name.into(), ..Self::default() };
        match call.tool() {
            Some(Tool::Shell) => {
                let missing = || BadCall { tool: name.into(), wanted: "command" };
                call.line = Some(texts(&["command", "cmd"]).pop().ok_or_else(missing)?);
            }
            Some(Tool::Write | Tool::Notebook | Tool::Delete) => call.writes = paths(),
            Some(Tool::Read | Tool::Glob | Tool::Grep) => call.reads = paths(),
            _ => {}
        }
        Ok(call)
    }

    pub fn tool(&self) -> Option<Tool> {
        Tool::named(&self.name)
    }
}
