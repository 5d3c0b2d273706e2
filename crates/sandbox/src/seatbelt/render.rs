//! Writes rules in the profile's language, with a parameter for each path.

use std::collections::BTreeMap;

use pinfold_policy::RealPath;

use super::rule::{Filter, Rule, Section};
use super::{Profile, sign};

const WIDTH: usize = 110;

#[derive(Default)]
struct Renderer {
    parameters: Vec<(String, RealPath)>,
    numbers: BTreeMap<RealPath, usize>,
    /// Ends each deny rule.
    message: String,
}

/// Each denial has `tag` with it in the system log.
pub(super) fn render(sections: &[Section], tag: Option<String>) -> Profile {
    let message = tag.map(|tag| format!(r#" (with message "{tag}")"#)).unwrap_or_default();
    let mut text = format!("(version 1)\n(deny default{message})\n");
    let mut renderer = Renderer { message, ..Renderer::default() };
    for section in sections.iter().filter(|section| !section.rules.is_empty()) {
        text += &format!("\n; {}\n", section.title);
        text.extend(section.rules.iter().map(|rule| renderer.rule(rule)));
    }
    Profile { text, parameters: renderer.parameters }
}

impl Renderer {
    fn rule(&mut self, rule: &Rule) -> String {
        let mut text = format!("({} {}", if rule.allows { "allow" } else { "deny" }, rule.operations);
        let mut column = text.len();
        for filter in rule.filters.iter().map(|filter| self.filter(filter)) {
            if column + 1 + filter.len() >= WIDTH || filter.contains('\n') {
                text += "\n ";
                column = 1;
            }
            text.extend([" ", &filter]);
            column += 1 + filter.len();
        }
        text + if rule.allows { "" } else { &self.message } + ")\n"
    }

    fn filter(&mut self, filter: &Filter) -> String {
        match filter {
            Filter::Path(path) => format!("(literal {})", self.parameter(path)),
            Filter::Tree(path) => format!("(subpath {})", self.parameter(path)),
            Filter::Below(folders, rests) => {
                let quoted = |folder| format!("(regex-quote {})", self.parameter(folder));
                let folders: Vec<_> = folders.iter().map(quoted).collect();
                // Each is a string of its own, since the profile's reader takes none of over 1,023 bytes.
                let rests: Vec<_> = rests.iter().map(|rest| format!("\"{rest}\"")).collect();
                let [folders, rests] = [folders, rests].map(|choices| choices.join("\n    \"|\" "));
                format!("(regex (string-append \"^(\" {folders} \")(\"\n    {rests} \")$\"))")
            }
            Filter::Named(kind, name) => format!(r#"({kind} "{name}")"#),
            Filter::SignBit(bit) => format!(r#"(global-name "{}")"#, sign::name_of_bit(*bit)),
            Filter::Plain(text) => (*text).to_owned(),
            Filter::UnixSocket(end, path) => format!("({end} unix-socket {})", self.filter(path)),
            Filter::HostPort(protocol, port) => format!(r#"(remote {protocol} "localhost:{port}")"#),
            Filter::OwnPort(port) => format!(r#"(local tcp "*:{port}")"#),
            Filter::All(filters) => format!("(require-all{})", self.lines(filters)),
            Filter::Not(filter) => format!("(require-not {})", self.filter(filter)),
        }
    }

    fn lines(&mut self, filters: &[Filter]) -> String {
        filters.iter().map(|filter| format!("\n    {}", self.filter(filter).replace('\n', "\n  "))).collect()
    }

    fn parameter(&mut self, path: &RealPath) -> String {
        let number = *self.numbers.entry(path.clone()).or_insert_with(|| {
            self.parameters.push((format!("P{}", self.parameters.len()), path.clone()));
            self.parameters.len() - 1
        });
        format!(r#"(param "{}")"#, self.parameters[number].0)
    }
}
