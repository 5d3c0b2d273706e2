//! Reads Seatbelt's denials out of the system log, for `--trace`.

use std::path::PathBuf;
use std::time::Duration;

use pinfold_policy::explain::Attempt;

/// Each deny rule of a traced run carries it, and the log has it on a line after the denial.
pub(super) fn tag(id: u32) -> String {
    format!("pinfold-{id:08x}")
}

/// For `/usr/bin/log`. Only the kernel's messages count, since any process can write to the log.
pub fn arguments(id: u32, elapsed: Duration) -> [String; 7] {
    let predicate = format!("processID == 0 AND eventMessage ENDSWITH \"{}\"", tag(id));
    let minutes = format!("{}m", elapsed.as_secs() / 60 + 2);
    ["show", "--style", "ndjson", "--last", &minutes, "--predicate", &predicate].map(String::from)
}

/// `line` is one of that program's. `None` unless it tells of a path that this run was denied.
pub fn parse(line: &[u8], id: u32) -> Option<(PathBuf, Attempt)> {
    let event: serde_json::Value = serde_json::from_slice(line).ok()?;
    // As in "Sandbox: cat(123) deny(1) file-read-data /Users/me/notes".
    let message = event["eventMessage"].as_str()?.strip_suffix(&tag(id))?.strip_suffix('\n')?;
    let (_, denial) = message.split_once(") deny(")?.1.split_once(") ")?;
    let (operation, path) = denial.split_once(' ').filter(|(_, path)| path.starts_with('/'))?;
    let attempt = match operation {
        "file-read-metadata" | "file-test-existence" => Attempt::Look,
        "file-write-create" => Attempt::Replace,
        "file-write-unlink" => Attempt::Remove,
        "network-outbound" => Attempt::Connect,
        _ if operation.starts_with("file-write") => Attempt::Write,
        _ if operation.starts_with("file-read") || operation.starts_with("process-exec") => Attempt::Read,
        _ => return None,
    };
    Some((path.into(), attempt))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(message: &str) -> Option<(PathBuf, Attempt)> {
        parse(serde_json::json!({ "eventMessage": message }).to_string().as_bytes(), 0xab)
    }

    #[test]
    fn a_denial_of_this_runs_gives_its_path() {
        for (denial, path, attempt) in [
            ("Sandbox: cat(12) deny(1) file-read-data /Users/me/a b", "/Users/me/a b", Attempt::Read),
            (
                "3 duplicate reports for Sandbox: a (b)(12) deny(1) file-read-metadata /a\nb",
                "/a\nb",
                Attempt::Look,
            ),
            ("Sandbox: sh(12) deny(1) file-write-create /opt/a", "/opt/a", Attempt::Replace),
            (
                "Sandbox: psql(12) deny(1) network-outbound /private/tmp/.s",
                "/private/tmp/.s",
                Attempt::Connect,
            ),
        ] {
            assert_eq!(read(&format!("{denial}\npinfold-000000ab")), Some((path.into(), attempt)));
        }
    }

    #[test]
    fn other_runs_and_other_denials_are_left_out() {
        assert_eq!(read("Sandbox: cat(12) deny(1) file-read-data /a\npinfold-000000ac"), None);
        assert_eq!(read("Sandbox: open(12) deny(1) mach-lookup com.apple.lsd\npinfold-000000ab"), None);
        assert_eq!(parse(br#"{"count":0,"finished":1}"#, 0xab), None);
    }
}
