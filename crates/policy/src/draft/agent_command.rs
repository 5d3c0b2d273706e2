//! Merges what pinfold has to tell an agent with the user's own flags.

use std::ffi::{OsStr, OsString};

use serde_json::Value;

use super::Draft;
use super::agent_needs::Needs;
use crate::document::{Format, Table, merge};
use crate::profile::{Agent, Flag, Plugin};
use crate::{Access, Error, Kind, Origin, RealPath, Seed};

impl Draft<'_> {
    pub(super) fn add_agent_flags(&mut self, agent: &Agent) -> Result<(), Error> {
        let mut arguments = self.policy.command.split_off(1);
        for flag in &agent.flags {
            if let Some(value) = &flag.value {
                flag.force(&mut arguments, value.as_ref());
            } else if let Some(others) = &flag.becomes {
                if flag.take_out(&mut arguments, |_| true) > 0 {
                    arguments.splice(..0, others.iter().map(OsString::from));
                }
            } else if let Some(wanted) = &flag.json {
                let mut settings = match flag.values(&arguments).pop() {
                    Some(given) => self.read_users_settings(agent, flag, &given)?,
                    None => Table::new(),
                };
                merge(&mut settings, wanted);
                // The user's part may hold a key, which every user of the machine could read in an argument.
                let file = self.supply_file(Value::Object(settings).to_string(), "json");
                flag.force(&mut arguments, file.as_os_str());
            } else if flag.holds_settings {
                for given in flag.values(&arguments) {
                    self.read_users_settings(agent, flag, &given)?;
                }
            }
        }
        self.policy.command.extend(agent.arguments.iter().map(OsString::from).chain(arguments));
        Ok(())
    }

    /// `given` is JSON, or the path of a file.
    fn read_users_settings(&mut self, agent: &Agent, flag: &Flag, given: &OsStr) -> Result<Table, Error> {
        let refuse = |problem: String| Error::AgentSettings { by: flag.names[0].clone(), problem };
        let (bytes, file) = match given.as_encoded_bytes() {
            text if text.trim_ascii_start().starts_with(b"{") => (text.to_vec(), None),
            _ => {
                let path = self.facts.expand(given.as_ref(), &self.facts.working_directory);
                let found = self.find(&path, &[])?.filter(|found| !self.is_hidden_by_user(&found.path));
                let found =
                    found.ok_or_else(|| refuse(format!("{} is missing or hidden", path.display())))?;
                (self.resolver.host.read(&found.path).map_err(Error::unreachable(&path))?, Some(found.path))
            }
        };
        let settings = Format::Json.parse(&bytes).map_err(refuse)?;
        for rule in agent.settings.iter().filter(|rule| !rule.scripts.is_empty()) {
            let mentions = rule.mentions(Format::Json, &bytes, &[]).map_err(refuse)?;
            self.needs.push(Needs {
                file: file.clone(),
                folder: self.facts.working_directory.to_path_buf(),
                fence: None,
                mentions,
            });
        }
        Ok(settings)
    }

    pub(super) fn add_agent_plugin(&mut self, agent: &Agent) -> Result<(), Error> {
        let Some(Plugin { variable, code, instructions }) = &agent.plugin else { return Ok(()) };
        let given = self.policy.environment.get(OsStr::new(variable)).map(|text| text.as_encoded_bytes());
        let refuse = |problem| Error::AgentSettings { by: variable.to_string(), problem };
        let mut settings = Format::Json.parse(given.unwrap_or_default()).map_err(refuse)?;
        let instructions = instructions.iter().map(|text| ("instructions", text, "md"));
        for (key, text, ending) in instructions.chain([("plugin", code, "js")]) {
            let file = self.supply_file(text.clone(), ending);
            merge(
                &mut settings,
                &Table::from_iter([(key.into(), [file.to_string_lossy()].as_slice().into())]),
            );
        }
        self.policy.environment.insert(variable.into(), Value::Object(settings).to_string().into());
        self.policy.redirectable.push(variable.into());
        Ok(())
    }

    /// It lies where no grant can, and its name tells it from that of any other run.
    fn supply_file(&mut self, text: String, ending: &str) -> RealPath {
        let path =
            RealPath::assume(format!("/dev/pinfold-{}.{ending}", crate::path::digest(text.as_bytes())));
        self.policy.grants.set(
            path.clone(),
            Kind::File,
            Access::Private(Seed::Text(text.into())),
            Origin::ForAgent,
        );
        path
    }
}
