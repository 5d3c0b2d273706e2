//! What a tool call would do, whichever agent spelt it.

mod patch;
mod switch;
pub(crate) mod url;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::switch::Extent;
use crate::{Tool, excerpt};

const PATH_KEYS: &[&str] = &["file_path", "filePath", "path", "notebook_path", "absolute_path", "dir_path"];
const PATCH_KEYS: &[&str] = &["command", "patchText", "patch", "input"];
const NEW_TEXT_KEYS: &[&str] = &["new_string", "newString", "new_str"];
/// Which files a search or a bulk read opens.
const FILTER_KEYS: &[&str] = &["glob", "include", "include_pattern"];
/// Gemini CLI's tools that tidy a path before they open it.
const TIDYING_TOOLS: &[&str] = &["read_file", "read_many_files", "write_file", "replace"];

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
#[error("the call of {} has no {wanted}", excerpt(.tool))]
pub struct BadCall {
    tool: String,
    wanted: &'static str,
}

/// What a call lacks.
type Wanted = &'static str;

impl Call {
    pub fn shell(line: String) -> Self {
        let mut call = Self { name: "Bash".into(), ..Self::default() };
        call.set_line(line);
        call
    }

    pub fn new(name: &str, input: &Value) -> Result<Self, BadCall> {
        Self::of_kind(Tool::named(name), name, input)
    }

    /// For a host whose tools are not all known: what an unknown one does is told from its arguments.
    pub(crate) fn guessed(name: &str, input: &Value) -> Result<Self, BadCall> {
        let has = |keys: &[&str]| keys.iter().any(|key| input[key].is_string());
        let only_looks = ["read", "view", "list"].iter().any(|verb| name.to_lowercase().contains(verb));
        let guess = match () {
            () if name.starts_with("mcp__") => None,
            () if has(PATH_KEYS) => Some(if only_looks { Tool::Read } else { Tool::Write }),
            () if has(&["command", "cmd"]) => Some(Tool::Shell),
            () if has(&["url"]) || input["urls"].is_array() => Some(Tool::Fetch),
            () => None,
        };
        Self::of_kind(Tool::named(name).or(guess), name, input)
    }

    pub fn tool(&self) -> Option<Tool> {
        Tool::named(&self.name)
    }

    fn of_kind(tool: Option<Tool>, name: &str, input: &Value) -> Result<Self, BadCall> {
        let mut call = Self { name: name.into(), ..Self::default() };
        let filled = match tool {
            Some(Tool::OtherShell) if input["command"].is_null() => call.fetch(&input["ws"]),
            Some(Tool::Shell | Tool::OtherShell) => call.run(input),
            Some(Tool::Write) if name.eq_ignore_ascii_case("apply_patch") => call.patch(input),
            Some(Tool::Write | Tool::Notebook | Tool::Delete) => call.write(input),
            Some(tool @ (Tool::Read | Tool::Glob | Tool::Grep)) => call.read(tool, input),
            Some(Tool::Fetch) => call.fetch(input),
            Some(Tool::Download) => call.download(input),
            Some(Tool::Search | Tool::Code | Tool::Bookkeeping) | None => Ok(()),
        };
        filled.map(|()| call).map_err(|wanted| BadCall { tool: name.into(), wanted })
    }

    fn set_line(&mut self, line: String) {
        self.writes = patch::applied_by(&line);
        self.switches_hooks_off =
            switch::by_line(&line) || !self.writes.is_empty() && patch::switches_hooks_off(&line);
        self.line = Some(line);
    }

    fn run(&mut self, input: &Value) -> Result<(), Wanted> {
        let line = match sole(input, &["command", "cmd"]).ok_or("single command")? {
            Value::String(line) => line.clone(),
            Value::Array(words) if !words.is_empty() => {
                let quoted = |word: &Value| Some(format!("'{}'", word.as_str()?.replace('\'', r"'\''")));
                words.iter().map(quoted).collect::<Option<Vec<_>>>().ok_or("command")?.join(" ")
            }
            _ => return Err("command"),
        };
        // An agent may ignore another's key, and the line would then be judged in the wrong folder.
        let keys: &[&str] = match self.name.as_str() {
            "run_shell_command" => &["dir_path"],
            "Shell" => &["working_directory", "cwd"],
            _ => &["workdir"],
        };
        self.folder = texts(input, keys).ok_or("usable folder")?.first().map(|folder| (*folder).to_owned());
        self.set_line(line);
        Ok(())
    }

    fn patch(&mut self, input: &Value) -> Result<(), Wanted> {
        let text = if input.is_string() { Some(input) } else { sole(input, PATCH_KEYS) };
        let text = text.and_then(Value::as_str).ok_or("single patch")?;
        self.writes = patch::paths(text).map(Into::into).collect();
        self.switches_hooks_off = patch::switches_hooks_off(text);
        if self.writes.is_empty() { Err("file in its patch") } else { Ok(()) }
    }

    fn write(&mut self, input: &Value) -> Result<(), Wanted> {
        self.writes = self.paths(input, PATH_KEYS)?;
        let edits = input["edits"].as_array().into_iter().flatten().chain([input]);
        let pieces = edits.flat_map(|edit| NEW_TEXT_KEYS.iter().map(|key| (&edit[*key], Extent::Piece)));
        let whole = ["content", "contents", "file_text"].map(|key| (&input[key], Extent::Whole));
        self.switches_hooks_off = pieces.chain(whole).any(|(text, extent)| {
            text.as_str()
                .is_some_and(|text| self.writes.iter().any(|path| switch::by_text(path, text, extent)))
        });
        if self.writes.is_empty() { Err("path") } else { Ok(()) }
    }

    fn read(&mut self, tool: Tool, input: &Value) -> Result<(), Wanted> {
        self.reads = self.paths(input, PATH_KEYS)?;
        let mut filters = self.paths(input, FILTER_KEYS)?;
        filters.retain(|filter| !filter.starts_with('!'));
        if tool == Tool::Read {
            self.reads.extend(filters);
            return if self.reads.is_empty() { Err("path") } else { Ok(()) };
        }
        if self.reads.is_empty() {
            self.reads.push(".".into());
        }
        let leads_away = |pattern: &&str| tool == Tool::Glob && pattern.starts_with(['/', '~']);
        let pattern = input["pattern"].as_str().filter(leads_away).map(String::from);
        let below = Vec::from_iter(filters.iter().map(|filter| format!("{}/{filter}", self.reads[0])));
        self.reads.extend(below.into_iter().chain(pattern));
        Ok(())
    }

    fn fetch(&mut self, input: &Value) -> Result<(), Wanted> {
        let mut urls = texts(input, &["url", "urls"]).ok_or("URL")?;
        // Claude Code's prompt is only about the page, but Gemini CLI fetches what its prompt names.
        if self.name.eq_ignore_ascii_case("web_fetch") {
            urls.extend(input["prompt"].as_str().into_iter().flat_map(url::in_prose));
        }
        for url in urls {
            self.hosts.extend(url::hosts(url).ok_or("URL with a plain host; write the host in ASCII")?);
        }
        if self.hosts.is_empty() { Err("URL") } else { Ok(()) }
    }

    fn download(&mut self, input: &Value) -> Result<(), Wanted> {
        self.writes = self.paths(input, PATH_KEYS)?;
        self.fetch(input)
    }

    /// Each path, and what else the agent may make of it.
    fn paths(&self, input: &Value, keys: &[&str]) -> Result<Vec<String>, Wanted> {
        let mut paths = Vec::new();
        for path in texts(input, keys).ok_or("usable path")? {
            let mut spellings = vec![path.to_owned(), path.trim_matches(url::is_space).to_owned()];
            if TIDYING_TOOLS.contains(&self.name.as_str()) {
                let bare = path.strip_prefix('@').map_or(path, |rest| rest.trim_start_matches(['/', '\\']));
                spellings.extend([path, bare].map(|path| url::decoded(path).unwrap_or_else(|| path.into())));
            }
            for (index, spelling) in spellings.iter().enumerate() {
                paths.extend((!spellings[..index].contains(spelling)).then(|| spelling.clone()));
            }
        }
        Ok(paths)
    }
}

/// `None` also where two keys disagree, since it is not known which the agent would take.
fn sole<'a>(input: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    let mut values = keys.iter().map(|key| &input[key]).filter(|value| !value.is_null());
    values.next().filter(|first| values.all(|other| other == *first))
}

/// The texts under all of `keys`, alone or in lists, but for empty ones. `None` if anything else is there.
fn texts<'a>(input: &'a Value, keys: &[&str]) -> Option<Vec<&'a str>> {
    let values = keys.iter().map(|key| &input[key]).filter(|value| !value.is_null());
    let items = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items.map(Value::as_str).filter(|text| *text != Some("")).collect()
}

#[cfg(test)]
mod tests;
