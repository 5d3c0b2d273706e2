//! What holds for start-up files in any spelling, and for any bytes in their place.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use pinfold_policy::git::index::{HashKind, Nested};
use pinfold_policy::start_up::{Reach, Report, Snapshot, audit, changes};
use pinfold_policy::{Disk, Entry, History, Host, Kind, RealPath, Resolver};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

const SETTINGS: &str = ".claude/settings.json";
const HARMLESS: [&str; 4] = [
    r#""model": "a""#,
    r#""permissions": {"allow": ["Bash(make)"]}"#,
    r#""note": "\"apiKeyHelper\": // no comment""#,
    r#""disableAllHooks": false"#,
];
const EXECUTING: [&str; 5] = [
    r#""hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a"}]}]}"#,
    r#""statusLine": {"command": "b"}"#,
    r#""apiKey\u0048elper": "c""#,
    r#""env": {"PATH": ""}"#,
    r#""enabledPlugins": {"d@e": true}"#,
];
const FILES: [&str; 9] = [
    SETTINGS,
    ".aider.conf.yml",
    ".claude/commands/a.md",
    ".codex/config.toml",
    ".envrc",
    ".gemini/commands/a.toml",
    ".opencode/plugins/a.js",
    ".vscode/tasks.json",
    "opencode.json",
];
const PIECES: &str = "{|}|[|]|\"|'|:|: |,|=| |\n|\r|#|//|---\n|!`|`|!{|```!|é|\u{1b}|\u{202e}|\u{feff}|\\|*a|&a|- |\
                      hooks|\"hooks\":|\"tasks\":|load: |notify=|prompt='|--token |https://a:b@c|true";

/// A project with one file.
struct Project(PathBuf, Vec<u8>);

impl Disk for Project {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        Ok(self.0.starts_with(path).then(|| Entry {
            kind: if path == self.0 { Kind::File } else { Kind::Folder },
            executable: false,
            owned: true,
            own_group: true,
            changed: (self.1.iter().map(|byte| i64::from(*byte)).sum(), 0),
            size: self.1.len() as u64,
        }))
    }

    fn link_text(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::InvalidInput.into())
    }

    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(self.1.clone())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let name = self.0.strip_prefix(folder).unwrap().iter().next().unwrap();
        Ok(vec![(name.into(), self.entry(&folder.join(name))?.unwrap().kind)])
    }
}

impl Host for Project {
    fn nested(&self, _: &RealPath, _: HashKind) -> io::Result<Nested> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn history(&self, _: &RealPath) -> io::Result<Option<History>> {
        Ok(None)
    }
}

fn root() -> RealPath {
    RealPath::assume("/app")
}

/// The snapshot goes through JSON, as it does when a run is killed.
fn reports(file: &str, before: &[u8], after: &[u8]) -> Vec<Report> {
    let [before, after] = [before, after].map(|bytes| Project(root().join(file), bytes.to_vec()));
    let reach = Reach { folders: vec![root()], writable: vec![root()], closed: Vec::new() };
    let stored = serde_json::to_vec(&Snapshot::take(&reach, &Resolver::new(&before))).unwrap();
    changes(&serde_json::from_slice(&stored).unwrap(), &reach, &Resolver::new(&after))
}

/// Which of `EXECUTING` a settings file holds, and its bytes.
fn settings() -> impl Strategy<Value = (Vec<&'static str>, Vec<u8>)> {
    let members = subsequence([&HARMLESS[..], &EXECUTING].concat(), 0..=9).prop_shuffle();
    let gap = select(vec!["", "\n", "\r\n\t", " /* \"env\": 1 */ ", " // }\r\n"]);
    (members, gap, any::<[bool; 2]>(), 0..4).prop_map(|(members, gap, [has_comma, is_repeated], encoding)| {
        let overridden = is_repeated.then_some(r#""apiKeyHelper": "x", "apiKeyHelper": null"#);
        let all: Vec<_> = overridden.into_iter().chain(members.iter().copied()).collect();
        let comma = if has_comma && !all.is_empty() { "," } else { "" };
        let text = format!("{gap}{{{gap}{}{comma}{gap}}}", all.join(&format!(",{gap}")));
        let marked = format!("\u{feff}{text}");
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        (members.into_iter().filter(|member| EXECUTING.contains(member)).collect(), bytes)
    })
}

fn noise() -> impl Strategy<Value = Vec<u8>> {
    let pieces = vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..14);
    prop_oneof![4 => pieces.prop_map(|pieces| pieces.concat().into_bytes()), 1 => vec(any::<u8>(), 0..20)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn settings_are_reported_exactly_when_they_execute_something_new(
        (had, before) in settings(),
        (has, after) in settings(),
    ) {
        let found = reports(SETTINGS, &before, &after);
        prop_assert_eq!(found.len(), usize::from(has.iter().any(|member| !had.contains(member))));
        prop_assert!(found.iter().all(|report| report.kind() == "start-up"));
        let project = Project(root().join(SETTINGS), after);
        prop_assert_eq!(audit(&root(), &Resolver::new(&project)).is_empty(), has.is_empty());
    }

    #[test]
    fn any_bytes_are_silent_if_unchanged_and_else_give_one_safe_line_at_most(
        file in select(&FILES[..]),
        before in noise(),
        after in noise(),
    ) {
        prop_assert_eq!(reports(file, &after, &after), []);
        let found = reports(file, &before, &after);
        prop_assert!(found.len() <= 1);
        let steering = ['\n', '\r', '\u{1b}', '\u{202e}'];
        prop_assert!(found.iter().all(|report| !report.reason.contains(steering)));
    }
}
