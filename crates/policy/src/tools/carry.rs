//! Copies a tool's settings without its logins. Each format has an allowlist of keys.

use std::cmp::Ordering;

use crate::secrets::{is_secret_name, without_login};
use crate::text::decode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Cargo,
    Go,
    Mise,
    Npm,
    Pip,
    Pnpm,
    Uv,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Carried {
    /// Empty if no setting carries over.
    pub text: String,
    /// Folders that the settings move, each by the variable that would do the same.
    pub moved: Vec<(String, String)>,
    /// Each with the one registry that it is for, if it is for one.
    pub certificates: Vec<(String, Option<String>)>,
    pub names_proxy: bool,
}

// Up to version 10 pnpm reads npm's variables and files, and after it only its own. A user may have both.
pub(crate) const OLD_PNPM_STORE: &[&str] = &["npm_config_store_dir", "NPM_CONFIG_STORE_DIR"];
pub(crate) const PNPM_STORE: &[&str] = &["pnpm_config_store_dir", "PNPM_CONFIG_STORE_DIR"];

// Beside where packages come from, these keep what decides how they are laid out, and the user's own
// precautions, such as `ignore-scripts`.
const NPM: &str = "registry registries proxy httpsproxy httpproxy noproxy ca cafile strictssl cache prefix storedir \
    offline preferoffline audit fund updatenotifier loglevel ignorescripts before minreleaseage minimumreleaseage \
    saveexact saveprefix legacypeerdeps enginestrict nodelinker shamefullyhoist autoinstallpeers \
    hoist hoistpattern publichoistpattern virtualstoredir virtualstoredirmaxlength enableglobalvirtualstore \
    minimumreleaseageexclude packageimportmethod fetchretries fetchtimeout alwaysauth";
const PIP: &str = "indexurl extraindexurl noindex findlinks trustedhost proxy cert cachedir timeout retries \
    disablepipversioncheck requirevirtualenv onlybinary nobinary preferbinary";
const UV: &str = "index indexurl extraindexurl noindex findlinks indexstrategy nativetls systemcerts \
    allowinsecurehost cachedir offline excludenewer pip pythonpreference pythondownloads pythoninstallmirror";
/// No variable outranks these, so they would lead uv past the run's own proxy.
const UV_PROXY: &str = "httpproxy httpsproxy noproxy";
const CARGO: &str = "registries registry source http net build target profile alias term resolver unstable";
const MISE: &str = "tools settings alias";

/// Compares keys whatever their case and separators, as `store-dir`, `STORE_DIR` and `storeDir`.
fn is_among(keys: &str, key: &str) -> bool {
    let letters =
        || key.bytes().filter(|byte| !b"-_[] ".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    keys.split_ascii_whitespace().any(|listed| letters().eq(listed.bytes()))
}

pub(crate) fn is_npm_setting(key: &str) -> bool {
    match key.rsplit_once(':') {
        Some((scope, key)) if scope.starts_with('@') => key.eq_ignore_ascii_case("registry"),
        Some((host, key)) => host.starts_with("//") && !host.contains('@') && key == "cafile",
        None => is_among(NPM, key),
    }
}

impl Carried {
    /// Notes what a kept setting names, and returns its value without any login.
    fn keep(&mut self, format: Format, key: &str, value: &str) -> String {
        let value = without_login(key, value).into_owned();
        let bare = value.trim_matches(['"', '\'']).to_owned();
        self.names_proxy |= is_among("proxy", key);
        let variable = match format {
            Format::Npm if is_among("cache", key) => Some("npm_config_cache"),
            Format::Npm if is_among("prefix", key) => Some("npm_config_prefix"),
            Format::Npm if is_among("storedir", key) => Some(OLD_PNPM_STORE[0]),
            Format::Pnpm if is_among("storedir", key) => Some(PNPM_STORE[0]),
            Format::Pip if is_among("cachedir", key) => Some("PIP_CACHE_DIR"),
            Format::Uv if is_among("cachedir", key) => Some("UV_CACHE_DIR"),
            Format::Cargo if is_among("targetdir", key) => Some("CARGO_TARGET_DIR"),
            Format::Go => Some(key),
            _ => None,
        };
        if let Some(variable) = variable {
            self.moved.push((variable.to_owned(), bare));
        } else if is_among("cafile cert cainfo proxycainfo", key.rsplit(':').next().unwrap_or(key)) {
            self.certificates
                .push((bare, key.rsplit_once(':').map(|(registry, _)| format!("https:{registry}"))));
        }
        value
    }
}

/// Fails with the reason if the file cannot be understood. That reason quotes none of it.
pub(crate) fn carry(format: Format, bytes: &[u8], has_proxy: bool) -> Result<Carried, &'static str> {
    let text = decode(bytes).ok_or("it is not UTF-8 text")?;
    match format {
        Format::Cargo => tables(format, &text, CARGO),
        Format::Mise => tables(format, &text, MISE),
        Format::Uv if has_proxy => tables(format, &text, UV),
        Format::Uv => tables(format, &text, &format!("{UV} {UV_PROXY}")),
        Format::Go => {
            Ok(lines(format, &text, |key| key.contains("GO") && crate::environment::is_listed(key)))
        }
        Format::Npm | Format::Pnpm => Ok(lines(format, &text, is_npm_setting)),
        Format::Pip => Ok(lines(format, &text, |key| is_among(PIP, key))),
    }
}

/// Whether a line belongs to the last setting, given how its indentation compares.
fn continues(format: Format, content: &str, indentation: Ordering) -> bool {
    match format {
        Format::Pip => indentation.is_gt(),
        // YAML's list items need no indentation of their own.
        Format::Pnpm => indentation.is_gt() || indentation.is_eq() && content.starts_with("- "),
        _ => false,
    }
}

/// The formats with a setting to a line.
fn lines(format: Format, text: &str, wanted: impl Fn(&str) -> bool) -> Carried {
    let (separators, joiner): (&[char], _) = match format {
        Format::Pnpm => (&[':'], ": "),
        Format::Pip => (&['=', ':'], "="),
        _ => (&['='], "="),
    };
    let mut carried = Carried::default();
    let mut section = None;
    // The last setting's indentation, and whether it was kept.
    let mut last: Option<(usize, bool)> = None;
    for line in text.split(['\n', '\r']) {
        let indentation = line.len() - line.trim_start().len();
        let content = line.trim();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        // What follows a value on its line is a comment, and may hold an old login.
        let content = content.split(" #").next().and_then(|rest| rest.split(" ;").next()).unwrap_or(content);
        match last {
            Some((depth, kept)) if continues(format, content, indentation.cmp(&depth)) => {
                let holds_login = format == Format::Pnpm && is_secret_name(content);
                if kept && !holds_login {
                    carried.text += &format!("{:indentation$}{}\n", "", without_login("", content));
                }
            }
            _ if format == Format::Pip && content.starts_with('[') => (section, last) = (Some(content), None),
            _ => {
                let setting = content.split_once(separators).map(|(key, value)| (key.trim(), value.trim()));
                let setting = setting.filter(|(key, _)| wanted(key));
                last = Some((indentation, setting.is_some()));
                if let Some((key, value)) = setting {
                    let value = carried.keep(format, key, value);
                    carried.text.extend(section.take().map(|header| format!("{header}\n")));
                    carried.text += &format!("{key}{joiner}{value}\n");
                }
            }
        }
    }
    carried
}

fn tables(format: Format, text: &str, wanted: &str) -> Result<Carried, &'static str> {
    fn clean(carried: &mut Carried, format: Format, key: &str, value: &mut toml::Value) {
        match value {
            toml::Value::String(text) => *text = carried.keep(format, key, text),
            toml::Value::Array(items) => items.iter_mut().for_each(|item| clean(carried, format, key, item)),
            toml::Value::Table(table) => {
                // A table's name is the user's own, such as a registry's.
                table.retain(|key, value| value.is_table() || !(is_secret_name(key) || key == "username"));
                for (inner, value) in table {
                    // Cargo's `NAME = { value = "..." }` is a longer way to write `NAME = "..."`.
                    clean(carried, format, if inner == "value" { key } else { inner }, value);
                }
            }
            _ => {}
        }
    }
    let mut table: toml::Table = text.parse().map_err(|_| "it is not valid TOML")?;
    table.retain(|key, value| match value {
        // These become variables, so the same list decides. Without them cargo would build everything again.
        toml::Value::Table(variables) if key == "env" && format == Format::Cargo => {
            variables.retain(|name, _| crate::environment::is_listed(name));
            !variables.is_empty()
        }
        _ => is_among(wanted, key),
    });
    let mut carried = Carried::default();
    table.iter_mut().for_each(|(key, value)| clean(&mut carried, format, key, value));
    carried.text = table.to_string();
    Ok(carried)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn carry(format: Format, bytes: &[u8]) -> Result<Carried, &'static str> {
        super::carry(format, bytes, false)
    }

    fn text(format: Format, given: &str) -> String {
        carry(format, given.as_bytes()).unwrap().text
    }

    #[test]
    fn npm_keeps_registries_and_drops_logins() {
        let given = "\u{feff}; _auth=DUMMY\r\nregistry = https://u:DUMMY@r.test/ # DUMMY\r\n\
                     @corp:registry=https://c.test/\r\n//c.test/:_authToken=DUMMY\r\nkey=\"DUMMY\"\r\n\
                     cafile=~/ca.pem\r\nignore-scripts=true\r\n";
        let carried = carry(Format::Npm, given.as_bytes()).unwrap();
        let expected = "registry=https://r.test/\n@corp:registry=https://c.test/\ncafile=~/ca.pem\nignore-scripts=true\n";
        assert_eq!((&*carried.text, carried.certificates), (expected, vec![("~/ca.pem".to_owned(), None)]));
        assert_eq!(text(Format::Npm, "//c.test/:_authToken=DUMMY\n"), "");
    }

    #[test]
    fn pip_keeps_sections_and_continued_values() {
        let given = "[global]\nINDEX_URL: https://u:DUMMY@p.test/simple\nextra-index-url =\n  https://DUMMY@q.test\n\
                     client-cert =\n  DUMMY\n[other]\npassword = DUMMY\n";
        let expected = "[global]\nINDEX_URL=https://p.test/simple\nextra-index-url=\n  https://q.test\n";
        assert_eq!(text(Format::Pip, given), expected);
    }

    #[test]
    fn cargo_keeps_registries_and_drops_tokens() {
        let given = "[registries.auth-team]\nindex = 'sparse+https://i.test/'\ntoken = 'DUMMY'\n\
                     [registry]\ntoken = 'DUMMY'\n[env]\nA = 'DUMMY'\n[http]\nproxy = 'u:DUMMY@h.test:1'\n";
        let expected = "[http]\nproxy = \"h.test:1\"\n\n[registries.auth-team]\nindex = \"sparse+https://i.test/\"\n\n[registry]\n";
        assert_eq!(text(Format::Cargo, given), expected);
    }

    #[test]
    fn cargo_keeps_only_listed_variables() {
        let given =
            "[env]\nCC = 'clang'\nA = { value = 'DUMMY' }\nHTTP_PROXY = { value = 'u:DUMMY@h.test' }\n";
        assert_eq!(
            text(Format::Cargo, given),
            "[env]\nCC = \"clang\"\n\n[env.HTTP_PROXY]\nvalue = \"h.test\"\n"
        );
    }

    #[test]
    fn uv_keeps_its_proxy_unless_the_run_has_one() {
        let given = "https-proxy = \"http://p.test\"\noffline = true\n";
        assert_eq!(text(Format::Uv, given), given);
        assert_eq!(super::carry(Format::Uv, given.as_bytes(), true).unwrap().text, "offline = true\n");
    }

    #[test]
    fn yaml_lists_stay_with_their_key() {
        let kept = "minimumReleaseAgeExclude: \n- a\n";
        assert_eq!(text(Format::Pnpm, &format!("{kept}other:\n- DUMMY\n- registry: DUMMY\n")), kept);
    }

    #[test]
    fn settings_move_caches() {
        let carried =
            carry(Format::Go, b"GOMODCACHE=/m\nGOAUTH=DUMMY\nGOPROXY=https://DUMMY@g.test,direct\n").unwrap();
        assert_eq!(carried.text, "GOMODCACHE=/m\nGOPROXY=https://g.test,direct\n");
        assert_eq!(carried.moved[0], ("GOMODCACHE".into(), "/m".into()));
        let carried = carry(Format::Pnpm, b"storeDir: '/s'\n_auth:\n  a: DUMMY\n").unwrap();
        assert_eq!(carried.text, "storeDir: '/s'\n");
        assert_eq!(carried.moved, [(PNPM_STORE[0].into(), "/s".into())]);
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]
        #[test]
        fn no_login_survives_in_any_layout(
            format in prop::sample::select(vec![Format::Npm, Format::Pip, Format::Pnpm, Format::Go, Format::Uv]),
            given in "( {0,1}((registry|index-url|proxy|GOPROXY) ?[=:] ?\"https?://(u:)?DUMMY[a@,]{0,2}@h/(\\?t=DUMMY)?\"\
                      |\n(_auth|//h/:_authToken|password) ?= ?\"DUMMY\"|#DUMMY|\\[pip\\])\r?\n){0,6}",
        ) {
            if let Ok(carried) = carry(format, given.as_bytes()) {
                prop_assert!(!carried.text.contains("DUMMY"), "{}", carried.text);
            }
        }
    }
}
