//! Reads a profile's text, and answers as Seatbelt is documented to. It panics at anything that it does not know.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;

use pinfold_sandbox::seatbelt::Profile;
use regex_lite::Regex;

/// `(deny default)` does not cover these.
const ALLOWED_BY_DEFAULT: [&str; 6] = [
    "file-clone",
    "file-link",
    "file-map-executable",
    "file-test-existence",
    "process-info-pidinfo",
    "system-fcntl",
];

/// The made-up Mac's address on its network.
pub const OWN_ADDRESS: &str = "192.0.2.7";

/// What an operation is done to.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    File(&'a str),
    Folder(&'a str),
    Socket(&'a str),
    /// A terminal that the sandbox has made.
    OwnTerminal(&'a str),
    Ioctl(&'a str, &'a str),
    /// A kind of filter and its argument, such as `global-name` and a service.
    Named(&'a str, &'a str),
    /// `tcp` or `udp`, and where a socket connects or sends to.
    Remote(&'a str, SocketAddr),
    /// `tcp` or `udp`, and where a socket is bound.
    Local(&'a str, SocketAddr),
}

enum Form {
    Word(String),
    Text(String),
    List(Vec<Form>, OnceCell<Regex>),
}

struct Rule {
    allows: bool,
    operations: Vec<String>,
    filters: Vec<Form>,
}

pub struct Evaluator {
    rules: Vec<Rule>,
    parameters: BTreeMap<String, String>,
}

fn parse(text: &mut &str) -> Vec<Form> {
    let mut forms = Vec::new();
    while let Some(first) = text.chars().next() {
        let (form, rest) = match first {
            ' ' | '\n' => (None, &text[1..]),
            ';' => (None, text.split_once('\n').unwrap().1),
            ')' => break,
            '(' => {
                *text = &text[1..];
                let inner = parse(text);
                (
                    Some(Form::List(inner, OnceCell::new())),
                    text.strip_prefix(')').expect("a list is left open"),
                )
            }
            '"' => {
                let (inner, rest) = text[1..].split_once('"').unwrap();
                assert!(!inner.contains('\\') && inner.len() < 1024, "Seatbelt would misread {inner}");
                (Some(Form::Text(inner.into())), rest)
            }
            _ => {
                let (word, rest) = text.split_at(text.find([' ', '\n', '(', ')']).unwrap());
                (Some(Form::Word(word.into())), rest)
            }
        };
        forms.extend(form);
        *text = rest;
    }
    forms
}

impl Form {
    fn call(&self) -> (&str, &[Form]) {
        let Self::List(items, _) = self else { panic!("a list was expected") };
        let [Self::Word(name), arguments @ ..] = &items[..] else { panic!("a name was expected") };
        (name, arguments)
    }
}

impl Evaluator {
    /// Takes the profile as `sandbox-exec` gets it.
    pub fn new(profile: &Profile) -> Self {
        let arguments: Vec<_> =
            profile.arguments().into_iter().map(|word| word.into_string().unwrap()).collect();
        assert_eq!(arguments[0], "-p");
        let definition = |pair: &[String]| {
            assert_eq!(pair[0], "-D");
            pair[1].split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).unwrap()
        };
        // A message only goes to the log.
        let text = regex_lite::Regex::new(r#" \(with message "[a-z0-9-]+"\)"#)
            .unwrap()
            .replace_all(&arguments[1], "");
        let mut text = text.strip_prefix("(version 1)\n(deny default)\n").unwrap();
        let rule = |form| {
            let Form::List(items, _) = form else { panic!("a rule was expected") };
            let (mut words, mut filters) = (Vec::new(), Vec::new());
            for item in items {
                match item {
                    Form::Word(word) if filters.is_empty() => words.push(word),
                    filter => filters.push(filter),
                }
            }
            assert!(words.len() > 1 && ["allow", "deny"].contains(&&*words[0]), "{words:?}");
            Rule { allows: words.remove(0) == "allow", operations: words, filters }
        };
        let rules = parse(&mut text).into_iter().map(rule).collect();
        assert_eq!(text, "");
        Self { rules, parameters: arguments[2..].chunks(2).map(definition).collect() }
    }

    /// Published accounts differ on whether an exact operation outranks a later wildcard, and on whether a later
    /// rule with no filter undoes one that has. The answer must be the same either way.
    pub fn allows(&self, operation: &str, subject: Subject<'_>) -> bool {
        let mut matches = Vec::new();
        for rule in &self.rules {
            let covers = |name: &&String| {
                name.strip_suffix('*').map_or(*name == operation, |stem| operation.starts_with(stem))
            };
            if let Some(name) = rule.operations.iter().find(covers)
                && (rule.filters.is_empty()
                    || rule.filters.iter().any(|filter| self.matches(filter, subject)))
            {
                matches.push(((name == operation, !rule.filters.is_empty()), rule.allows));
            }
        }
        let default = ALLOWED_BY_DEFAULT.contains(&operation);
        let by_order = matches.last().map_or(default, |(_, allows)| *allows);
        let by_rank = matches.iter().max_by_key(|(rank, _)| rank).map_or(default, |(_, allows)| *allows);
        assert_eq!(by_order, by_rank, "{operation} on {subject:?} depends on how rules rank");
        by_order
    }

    pub fn reads(&self, path: &str) -> bool {
        self.agreed(
            &["file-read-data", "file-read-xattr", "process-exec", "file-map-executable", "file-clone"],
            path,
        )
    }

    pub fn writes(&self, path: &str) -> bool {
        self.agreed(&["file-write-data", "file-write-mode", "file-write-xattr", "file-link"], path)
    }

    pub fn renames(&self, path: &str) -> bool {
        self.agreed(&["file-write-unlink", "file-write-create"], path)
    }

    fn agreed(&self, operations: &[&str], path: &str) -> bool {
        let answers: Vec<_> =
            operations.iter().map(|operation| self.allows(operation, Subject::File(path))).collect();
        assert!(
            answers.iter().all(|answer| *answer == answers[0]),
            "{path}: {operations:?} give {answers:?}"
        );
        answers[0]
    }

    fn value(&self, form: &Form) -> String {
        match form {
            Form::Word(text) | Form::Text(text) => text.clone(),
            Form::List(..) => match form.call() {
                ("param", [name]) => self.parameters[&self.value(name)].clone(),
                ("regex-quote", [text]) => regex_lite::escape(&self.value(text)),
                ("string-append", parts) => parts.iter().map(|part| self.value(part)).collect(),
                (other, _) => panic!("{other} gives no text"),
            },
        }
    }

    fn matches(&self, filter: &Form, subject: Subject<'_>) -> bool {
        use Subject::*;
        let path = match subject {
            File(path) | Folder(path) | Socket(path) | OwnTerminal(path) | Ioctl(path, _) => Some(path),
            Named(..) | Remote(..) | Local(..) => None,
        };
        match filter.call() {
            ("require-all", filters @ [_, ..]) => filters.iter().all(|filter| self.matches(filter, subject)),
            ("require-any", filters @ [_, ..]) => filters.iter().any(|filter| self.matches(filter, subject)),
            ("require-not", [filter]) => !self.matches(filter, subject),
            ("literal", [text]) => path == Some(&self.value(text)),
            ("subpath", [text]) => path.is_some_and(|path| Path::new(path).starts_with(self.value(text))),
            ("regex", [text]) => {
                let Form::List(_, compiled) = filter else { unreachable!() };
                path.is_some_and(|path| {
                    compiled.get_or_init(|| Regex::new(&self.value(text)).unwrap()).is_match(path)
                })
            }
            (end @ ("local" | "remote"), [kind, address]) => match &*self.value(kind) {
                "unix-socket" => matches!(subject, Socket(_)) && self.matches(address, subject),
                kind => matches_address(end, kind, &self.value(address), subject),
            },
            ("extension", [name]) => {
                matches!(subject, OwnTerminal(_)) && self.value(name) == "com.apple.sandbox.pty"
            }
            ("vnode-type", [kind]) => matches!(subject, Folder(_)) && self.value(kind) == "DIRECTORY",
            ("ioctl-command", [name]) => matches!(subject, Ioctl(_, command) if command == self.value(name)),
            (
                kind @ ("sysctl-name-prefix" | "xpc-service-name-prefix" | "ipc-posix-name-prefix"),
                [prefix],
            ) => {
                matches!(subject, Named(asked, name) if kind.starts_with(asked) && name.starts_with(&self.value(prefix)))
            }
            (
                kind @ ("global-name" | "sysctl-name" | "ipc-posix-name" | "target" | "fcntl-command"),
                names,
            ) => {
                matches!(subject, Named(asked, name) if asked == kind && names.iter().any(|one| self.value(one) == name))
            }
            (other, _) => panic!("{other} is no filter that this evaluator knows"),
        }
    }
}

fn matches_address(end: &str, kind: &str, pattern: &str, subject: Subject<'_>) -> bool {
    let (protocol, version) = kind.split_at(kind.trim_end_matches(['4', '6']).len());
    assert!(["ip", "tcp", "udp"].contains(&protocol) && version.len() < 2, "{kind} is no kind of address");
    let (host, port) = pattern.split_once(':').unwrap();
    assert!(["*", "localhost"].contains(&host), "Seatbelt takes no host such as {host}");
    let port = (port != "*").then(|| port.parse::<std::num::NonZeroU16>().unwrap().get());
    let (asked, address) = match (end, subject) {
        ("remote", Subject::Remote(asked, address)) | ("local", Subject::Local(asked, address)) => {
            (asked, address)
        }
        (_, Subject::Remote(..) | Subject::Local(..)) => panic!("the {end} end is unknown for {subject:?}"),
        _ => return false,
    };
    let is_this_machine = || {
        assert!(!address.ip().is_unspecified(), "accounts differ on whether localhost covers {address}");
        // An IPv4 address in IPv6 form is none of these.
        ["127.0.0.1", "::1", OWN_ADDRESS].contains(&&*address.ip().to_string())
    };
    (protocol == "ip" || protocol == asked)
        && ["", if address.is_ipv4() { "4" } else { "6" }].contains(&version)
        && port.is_none_or(|port| port == address.port())
        && (host == "*" || is_this_machine())
}
