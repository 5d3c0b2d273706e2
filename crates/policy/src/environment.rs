//! The allowlist of variables.

use std::ffi::{OsStr, OsString};

use crate::network::ProxyAddress;
use crate::secrets::{is_secret_name, without_login};
use crate::tools::names_a_tool_folder;
use crate::{Facts, System, VariableRule, Variables};

/// Passed by default. A trailing `*` stands for any ending that does not sound like a secret.
/// `docs/reference.md` repeats this list, and a test holds the two together.
const LISTED: &str = "\
    HOME USER LOGNAME SHELL PATH PWD HOSTNAME TZ TZDIR EDITOR VISUAL PAGER MANPAGER MANPATH LESS LS_COLORS \
    LANG LANGUAGE LC_* LOCALE_ARCHIVE XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME \
    XDG_RUNTIME_DIR XDG_CONFIG_DIRS XDG_DATA_DIRS \
    TERM TERMINFO TERMINFO_DIRS TERM_PROGRAM TERM_PROGRAM_VERSION COLORTERM COLORFGBG COLUMNS LINES \
    VTE_VERSION NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE \
    CI CONTINUOUS_INTEGRATION GITHUB_ACTIONS GITLAB_CI SOURCE_DATE_EPOCH DO_NOT_TRACK DEBIAN_FRONTEND \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy \
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS NIX_SSL_CERT_FILE \
    GIT_SSL_CAINFO GIT_SSL_CAPATH \
    GIT_AUTHOR_* GIT_COMMITTER_* EMAIL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_TERMINAL_PROMPT \
    GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH GIT_TEMPLATE_DIR \
    CC CXX CPP AR AS LD FC NM RANLIB STRIP CFLAGS CXXFLAGS CPPFLAGS LDFLAGS LDLIBS MAKEFLAGS CPATH \
    C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_* CMAKE_* OMP_NUM_THREADS \
    LIBCLANG_PATH OPENSSL_DIR \
    CARGO_BUILD_* CARGO_HTTP_* CARGO_NET_* CARGO_PROFILE_* CARGO_REGISTRIES_* CARGO_REGISTRY_DEFAULT \
    CARGO_TARGET_* CARGO_TERM_* CARGO_INCREMENTAL CARGO_ENCODED_RUSTFLAGS RUSTFLAGS RUSTDOCFLAGS RUSTC \
    RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER RUSTUP_* RUST_BACKTRACE RUST_LOG RUST_MIN_STACK RUST_TEST_THREADS \
    NODE_ENV NODE_OPTIONS NODE_PATH NODE_NO_WARNINGS NVM_BIN NVM_INC NVM_NODEJS_ORG_MIRROR FNM_* \
    COREPACK_ENABLE_* COREPACK_NPM_REGISTRY COREPACK_INTEGRITY_KEYS YARN_REGISTRY YARN_NPM_REGISTRY_SERVER \
    PYTHON* VIRTUAL_ENV VIRTUAL_ENV_PROMPT PIP_* UV_* PYENV_VERSION CONDA_PREFIX CONDA_DEFAULT_ENV CONDA_EXE \
    CONDA_SHLVL \
    GOFLAGS GOOS GOARCH GOAMD64 GOARM GO111MODULE GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE \
    GOVCS GOTOOLCHAIN GOEXPERIMENT GODEBUG GOMAXPROCS GOWORK CGO_* \
    JAVA_HOME GEM_PATH RBENV_VERSION ASDF_DIR MISE_ENV NIX_PATH NIX_PROFILES NIX_CC NIX_CFLAGS_COMPILE \
    NIX_LDFLAGS NIX_LD NIX_LD_LIBRARY_PATH \
    DEVELOPER_DIR SDKROOT MACOSX_DEPLOYMENT_TARGET";

/// Whether a variable is passed with no flag.
pub(crate) fn is_listed(name: &str) -> bool {
    let listed = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix) && !is_secret_name(name),
        None => name == pattern,
    };
    let npm_key = || {
        let lower = name.to_ascii_lowercase();
        let key = lower.strip_prefix("npm_config_").or_else(|| lower.strip_prefix("pnpm_config_"));
        key.is_some_and(crate::tools::carry::is_npm_setting)
    };
    PATTERNS.iter().copied().any(listed) || names_a_tool_folder(name) || npm_key()
}

static PATTERNS: std::sync::LazyLock<Vec<&str>> =
    std::sync::LazyLock::new(|| LISTED.split_ascii_whitespace().collect());

/// The listed variables of `outside`, with the logins taken out of their URLs.
pub(crate) fn listed(outside: &Variables) -> Variables {
    let pass = |(name, value): (&OsString, &OsString)| {
        let text = name.to_str().filter(|name| is_listed(name))?;
        let lossy = value.to_string_lossy();
        let clean = without_login(text, &lossy);
        let is_kept = clean == lossy || ProxyAddress::is_ours(&lossy);
        Some((name.clone(), if is_kept { value.clone() } else { clean.into_owned().into() }))
    };
    outside.iter().filter_map(pass).collect()
}

/// What the user names arrives as it is.
pub(crate) fn apply(rule: &VariableRule, outside: &Variables, inside: &mut Variables) {
    match rule {
        VariableRule::Set(name, value) => drop(inside.insert(name.clone(), value.clone())),
        _ => {
            let named = outside.iter().filter(|(name, _)| rule.names(name));
            inside.extend(named.map(|(name, value)| (name.clone(), value.clone())));
        }
    }
}

/// Adds a setting to those that git takes from `variables`. Returns the variable that holds its value.
pub(crate) fn set_in_git(variables: &mut Variables, key: &OsStr, value: &str) -> String {
    let given = variables.get(OsStr::new("GIT_CONFIG_COUNT")).and_then(|count| count.to_str()?.parse().ok());
    let count: u32 = given.unwrap_or(0);
    variables.insert(format!("GIT_CONFIG_KEY_{count}").into(), key.into());
    let variable = format!("GIT_CONFIG_VALUE_{count}");
    variables.insert(variable.clone().into(), value.into());
    variables.insert("GIT_CONFIG_COUNT".into(), count.saturating_add(1).to_string().into());
    variable
}

/// Settings that keep tools working inside, unless the user has chosen otherwise.
pub(crate) fn add_defaults(inside: &mut Variables, temporary: &str, facts: &Facts) {
    let defaults = [
        ("TMPDIR", temporary.to_owned()),
        // No hard link can reach from a cache into the project, and uv would warn at each install.
        ("UV_LINK_MODE", "copy".to_owned()),
        // Loopback is shared with the host, whose build daemons would compile unconfined.
        ("SCCACHE_SERVER_UDS", format!("{temporary}/.sccache.sock")),
        ("SCCACHE_SERVER_PORT", (20_000 + facts.process_id % 12_000).to_string()),
        ("GRADLE_OPTS", format!("-Dorg.gradle.daemon.registry.base={temporary}/.gradle-daemons")),
    ];
    // zsh, and the shims that stand for `git` and `cc`, would use the host's folders whatever `TMPDIR` says.
    let for_macos = [
        ("TMPPREFIX", format!("{temporary}/zsh")),
        ("xcrun_db", format!("{temporary}/xcrun_db")),
        ("CLANG_MODULE_CACHE_PATH", format!("{temporary}/clang-modules")),
    ];
    for (name, value) in
        defaults.into_iter().chain(for_macos.into_iter().filter(|_| facts.system == System::MacOs))
    {
        inside.entry(name.into()).or_insert_with(|| value.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_publishes_the_list() {
        let section = include_str!("../docs/reference.md").split("## Variables").nth(1).unwrap();
        let published = section.split("```").nth(1).unwrap();
        assert_eq!(published.split_whitespace().collect::<Vec<_>>(), *PATTERNS);
    }

    #[test]
    fn build_settings_pass_and_logins_do_not() {
        for name in
            ["RUSTFLAGS", "CI", "LC_ALL", "CARGO_HOME", "CARGO_REGISTRIES_A_INDEX", "npm_config_registry"]
        {
            assert!(is_listed(name), "{name}");
        }
        for name in
            ["CARGO_REGISTRIES_A_TOKEN", "UV_PUBLISH_PASSWORD", "npm_config__auth", "SSH_AUTH_SOCK", "X"]
        {
            assert!(!is_listed(name), "{name}");
        }
    }
}
