//! What an agent sends its hook.

use pinfold_policy::RealPath;
use pinfold_policy::text::decode;
use serde_json::Value;

use crate::{Agent, BadCall, Call, excerpt};

/// A write tool's payload holds the whole file.
pub const MOST_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub struct Payload {
    pub call: Call,
    pub working_directory: Option<RealPath>,
    /// `None` for another program that loads an agent's hooks, as Cursor and Copilot load Claude Code's.
    pub sender: Option<Agent>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadPayload {
    #[error("it is empty")]
    Empty,
    #[error("it is larger than {} MiB", MOST_BYTES >> 20)]
    TooLarge,
    #[error("it is not text")]
    NotText,
    #[error("it is not JSON, or nests too deep: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("it is for the event {}, and not for a call that is about to be made", excerpt(.0))]
    OtherEvent(String),
    #[error("it names no tool")]
    NoTool,
    #[error("its `cwd` is not an absolute path")]
    BadFolder,
    #[error(transparent)]
    Call(#[from] BadCall),
}

impl Payload {
    /// Reads it by its shape, which need not be that of `agent`, whose hook it came to.
    pub fn parse(agent: Agent, bytes: &[u8]) -> Result<Self, BadPayload> {
        if bytes.len() > MOST_BYTES {
            return Err(BadPayload::TooLarge);
        }
        let text = decode(bytes).ok_or(BadPayload::NotText)?;
        if text.trim().is_empty() {
            return Err(BadPayload::Empty);
        }
        let payload: Value = serde_json::from_str(&text)?;
        let sender = sender(agent, &payload)?;
        let spellings = [
            (&payload["tool_name"], &payload["tool_input"]),
            (&payload["input"]["tool"], &payload["output"]["args"]),
            (&payload["toolName"], &payload["toolArgs"]),
        ];
        let found = spellings.into_iter().find_map(|(name, input)| Some((name.as_str()?, input)));
        let (name, input) = found.filter(|(name, _)| !name.is_empty()).ok_or(BadPayload::NoTool)?;
        // Copilot sends the arguments as JSON in a string. Any other string is a free-form tool's input.
        let inner = input.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
        let input = inner.as_ref().unwrap_or(input);
        let call = match sender {
            Some(Agent::Gemini) => Call::new(&gemini_name(name, &payload["mcp_context"]), input),
            Some(_) => Call::new(name, input),
            None => Call::guessed(name, input),
        }?;
        Ok(Self { call, working_directory: working_directory(&payload)?, sender })
    }
}

fn sender(agent: Agent, payload: &Value) -> Result<Option<Agent>, BadPayload> {
    let has = |key: &str| !payload[key].is_null();
    Ok(match payload["hook_event_name"].as_str() {
        Some("BeforeTool") => Some(Agent::Gemini),
        Some("preToolUse") => None,
        Some("PreToolUse") if has("turn_id") || agent == Agent::Codex => Some(Agent::Codex),
        Some("PreToolUse") if has("cursor_version") || has("timestamp") => None,
        Some("PreToolUse") => Some(Agent::Claude),
        Some(other) => return Err(BadPayload::OtherEvent(other.into())),
        None if has("tool_name") => Some(agent),
        None if has("input") => Some(Agent::Opencode),
        None => None,
    })
}

/// Gemini CLI calls an MCP tool `mcp_SERVER_TOOL`, and as a rule gives the two names beside that.
fn gemini_name(name: &str, context: &Value) -> String {
    let joined = || name.strip_prefix("mcp_").filter(|rest| !rest.starts_with('_'))?.split_once('_');
    match context["server_name"].as_str().zip(context["tool_name"].as_str()).or_else(joined) {
        Some((server, tool)) => format!("mcp__{server}__{tool}"),
        None => name.to_owned(),
    }
}

fn working_directory(payload: &Value) -> Result<Option<RealPath>, BadPayload> {
    // Cursor may leave `cwd` empty.
    let folders = [&payload["cwd"], &payload["workspace_roots"][0]];
    let Some(folder) = folders.into_iter().find(|folder| !folder.is_null() && *folder != "") else {
        return Ok(None);
    };
    let folder = folder.as_str().filter(|folder| folder.starts_with('/')).ok_or(BadPayload::BadFolder)?;
    Ok(Some(RealPath::assume(folder)))
}
