//! The data. A tool is supported by adding rows here, and a line to `docs/reference.md`.

use super::Part::{self, Cache, Read, Sealed, Secret, Settings, Toolchain};
use super::Tool;
use super::carry::Format::{Cargo, Go, Mise, Npm, Pip, Pnpm, Uv};
use super::carry::{OLD_PNPM_STORE, PNPM_STORE};

type Parts = &'static [(&'static str, Part)];

const fn tool(
    name: &'static str,
    variables: &'static [&'static str],
    default: &'static str,
    parts: Parts,
) -> Tool {
    Tool { name, variables, default, parts }
}

const CACHE: Parts = &[("", Cache)];
const TOOLCHAIN: Parts = &[("", Toolchain)];
const READ: Parts = &[("", Read)];
const CARGO: Parts = &[
    ("", Sealed),
    ("bin", Toolchain),
    ("registry", Cache),
    ("git", Cache),
    ("config.toml", Settings(Cargo)),
    ("config", Settings(Cargo)),
];
const CONDA: Parts = &[
    ("", Toolchain),
    (".condarc", Secret),
    ("condarc", Secret),
    ("condarc.d", Secret),
    (".mambarc", Secret),
    ("pkgs/urls.txt", Secret),
    ("conda-meta/state", Secret),
    ("pip.conf", Settings(Pip)),
    ("etc/npmrc", Settings(Npm)),
    ("envs/*/.condarc", Secret),
    ("envs/*/conda-meta/state", Secret),
    ("envs/*/pip.conf", Settings(Pip)),
    ("envs/*/etc/npmrc", Settings(Npm)),
];
const FNM: Parts = &[("", Toolchain), ("node-versions/*/installation/etc/npmrc", Settings(Npm))];
const HOMEBREW: Parts = &[("", Read), ("etc/npmrc", Settings(Npm)), ("etc/homebrew/brew.env", Secret)];
const PIPX: Parts = &[("venvs", Toolchain), ("shared", Toolchain)];

/// Settings come first, since they can move a later row's folder.
#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    tool("pnpm", &[], "$CONFIG/pnpm",
        &[("rc", Settings(Npm)), ("auth.ini", Settings(Npm)), ("config.yaml", Settings(Pnpm))]),
    tool("npm", &["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"], "~/.npmrc", &[("", Settings(Npm))]),
    tool("pip", &[], "~/.pip/pip.conf", &[("", Settings(Pip))]),
    tool("pip", &["PIP_CONFIG_FILE"], "$CONFIG/pip/pip.conf", &[("", Settings(Pip))]),
    tool("uv", &["UV_CONFIG_FILE"], "$CONFIG/uv/uv.toml", &[("", Settings(Uv))]),
    tool("go", &["GOENV"], "$CONFIG/go/env", &[("", Settings(Go))]),
    tool("mise", &["MISE_GLOBAL_CONFIG_FILE"], "$CONFIG/mise/config.toml", &[("", Settings(Mise))]),

    tool("cargo", &["CARGO_HOME"], "~/.cargo", CARGO),
    tool("cargo", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"], "", &[("", Sealed)]),
    tool("rustup", &["RUSTUP_HOME"], "~/.rustup", TOOLCHAIN),

    tool("npm", &["npm_config_cache", "NPM_CONFIG_CACHE"], "~/.npm", &[("_cacache", Cache), ("_npx", Cache)]),
    tool("npm", &["npm_config_prefix", "NPM_CONFIG_PREFIX"], "",
        &[("lib/node_modules", Toolchain), ("etc/npmrc", Settings(Npm))]),
    tool("pnpm", &["PNPM_HOME"], "$DATA/pnpm", &[("", Toolchain), ("store", Cache)]),
    tool("pnpm", PNPM_STORE, "", CACHE),
    tool("pnpm", OLD_PNPM_STORE, "", CACHE),
    tool("pnpm", &[], "$CACHE/pnpm", CACHE),
    tool("yarn", &["YARN_CACHE_FOLDER"], "$CACHE/yarn", CACHE),
    tool("yarn", &["YARN_GLOBAL_FOLDER"], "~/.yarn/berry", CACHE),
    tool("yarn", &[], "$CONFIG/yarn/global/node_modules", TOOLCHAIN),
    tool("corepack", &["COREPACK_HOME"], "$CACHE/node/corepack", CACHE),
    tool("node-gyp", &[], "$CACHE/node-gyp", CACHE),
    tool("playwright", &["PLAYWRIGHT_BROWSERS_PATH"], "$CACHE/ms-playwright", CACHE),
    tool("puppeteer", &["PUPPETEER_CACHE_DIR"], "$CACHE/puppeteer", CACHE),
    tool("cypress", &["CYPRESS_CACHE_FOLDER"], "$CACHE/Cypress", CACHE),
    tool("nvm", &["NVM_DIR"], "~/.nvm", &[("", Toolchain), ("versions/node/*/etc/npmrc", Settings(Npm))]),
    tool("fnm", &["FNM_DIR"], "$DATA/fnm", FNM),
    tool("fnm", &[], "~/.fnm", FNM),
    tool("volta", &["VOLTA_HOME"], "~/.volta", &[("", Toolchain), ("tools/image/node/*/etc/npmrc", Settings(Npm))]),
    tool("bun", &["BUN_INSTALL"], "~/.bun",
        &[("bin", Toolchain), ("install/global", Toolchain), ("install/cache", Cache)]),
    tool("deno", &["DENO_INSTALL"], "~/.deno", &[("bin", Toolchain)]),
    tool("deno", &["DENO_DIR"], "$CACHE/deno", &[("deps", Cache), ("remote", Cache), ("npm", Cache)]),

    tool("pip", &["PIP_CACHE_DIR"], "$CACHE/pip", CACHE),
    tool("pip", &["PYTHONUSERBASE"], "~/.local", &[("lib/*/site-packages", Toolchain)]),
    tool("pipx", &["PIPX_HOME"], "$DATA/pipx", PIPX),
    tool("pipx", &[], "~/.local/pipx", PIPX),
    tool("uv", &["UV_CACHE_DIR"], "$CACHE/uv", CACHE),
    tool("uv", &["UV_PYTHON_INSTALL_DIR"], "$DATA/uv/python", TOOLCHAIN),
    tool("uv", &["UV_TOOL_DIR"], "$DATA/uv/tools", TOOLCHAIN),
    tool("poetry", &["POETRY_CACHE_DIR"], "$CACHE/pypoetry", &[("artifacts", Cache), ("cache", Cache)]),
    tool("pre-commit", &["PRE_COMMIT_HOME"], "$CACHE/pre-commit", CACHE),
    tool("pyenv", &["PYENV_ROOT"], "~/.pyenv", &[("", Toolchain), ("versions/*/pip.conf", Settings(Pip))]),
    tool("conda", &["CONDA_ROOT"], "~/miniconda3", CONDA),
    tool("conda", &[], "~/anaconda3", CONDA),
    tool("conda", &[], "~/miniforge3", CONDA),
    tool("conda", &["MAMBA_ROOT_PREFIX"], "~/micromamba", CONDA),
    tool("conda", &[], "$DATA/mamba", CONDA),
    tool("conda", &[], "~/.conda",
        &[("envs", Toolchain), ("pkgs", Cache), ("pkgs/urls.txt", Secret), ("envs/*/.condarc", Secret),
          ("envs/*/conda-meta/state", Secret), ("envs/*/pip.conf", Settings(Pip)), ("envs/*/etc/npmrc", Settings(Npm))]),

    tool("go", &["GOPATH"], "~/go", &[("bin", Toolchain), ("pkg", Cache)]),
    tool("go", &["GOMODCACHE"], "", CACHE),
    tool("go", &["GOROOT"], "", READ),

    tool("java", &["JAVA_HOME"], "", READ),
    tool("maven", &[], "~/.m2", &[("repository", Cache), ("wrapper", Cache)]),
    tool("gradle", &["GRADLE_USER_HOME"], "~/.gradle",
        &[("", Sealed), ("caches/modules-2", Cache), ("wrapper", Cache), ("jdks", Toolchain)]),
    tool("sdkman", &["SDKMAN_DIR"], "~/.sdkman", TOOLCHAIN),

    tool("rbenv", &["RBENV_ROOT"], "~/.rbenv", TOOLCHAIN),
    tool("gem", &["GEM_HOME"], "", &[("", Toolchain), ("credentials", Secret)]),

    tool("mise", &["MISE_DATA_DIR"], "$DATA/mise", &[("", Toolchain), ("installs/node/*/etc/npmrc", Settings(Npm))]),
    tool("mise", &["MISE_STATE_DIR"], "$STATE/mise", &[("trusted-configs", Toolchain)]),
    tool("asdf", &["ASDF_DATA_DIR"], "~/.asdf", &[("", Toolchain), ("installs/nodejs/*/etc/npmrc", Settings(Npm))]),
    tool("asdf", &[], "~/.tool-versions", READ),
    tool("nix", &[], "~/.nix-profile", READ),
    tool("homebrew", &["HOMEBREW_PREFIX"], "/home/linuxbrew/.linuxbrew", HOMEBREW),
    tool("terminfo", &["TERMINFO"], "~/.terminfo", READ),
];

/// Where the same tools keep things on macOS, unless a variable above moves them.
#[rustfmt::skip]
pub(crate) const MACOS_TOOLS: &[Tool] = &[
    tool("pnpm", &[], "~/Library/Preferences/pnpm",
        &[("rc", Settings(Npm)), ("auth.ini", Settings(Npm)), ("config.yaml", Settings(Pnpm))]),
    tool("pip", &[], "~/Library/Application Support/pip/pip.conf", &[("", Settings(Pip))]),
    tool("go", &[], "~/Library/Application Support/go/env", &[("", Settings(Go))]),

    tool("pnpm", &[], "~/Library/pnpm", &[("", Toolchain), ("store", Cache)]),
    tool("pnpm", &[], "~/Library/Caches/pnpm", CACHE),
    tool("yarn", &[], "~/Library/Caches/Yarn", CACHE),
    tool("node-gyp", &[], "~/Library/Caches/node-gyp", CACHE),
    tool("playwright", &[], "~/Library/Caches/ms-playwright", CACHE),
    tool("cypress", &[], "~/Library/Caches/Cypress", CACHE),
    tool("fnm", &[], "~/Library/Application Support/fnm", FNM),
    tool("deno", &[], "~/Library/Caches/deno", &[("deps", Cache), ("remote", Cache), ("npm", Cache)]),
    tool("pip", &[], "~/Library/Caches/pip", CACHE),
    tool("pip", &[], "~/Library", &[("Python/*/lib", Toolchain)]),
    tool("pipx", &[], "~/Library/Application Support/pipx", PIPX),
    tool("poetry", &[], "~/Library/Caches/pypoetry", &[("artifacts", Cache), ("cache", Cache)]),
    tool("java", &[], "~/Library/Java/JavaVirtualMachines", READ),
    tool("homebrew", &[], "/opt/homebrew", HOMEBREW),
];

/// Installations that can lie anywhere: a file that marks one, and what its programs need. Paths start from
/// the folder above the programs' `bin`.
pub(crate) const INSTALLATIONS: &[(&str, &[&str])] = &[
    ("lib/node_modules", &["lib/node_modules", "include/node"]),
    ("pyvenv.cfg", &["pyvenv.cfg", "lib", "lib64"]),
    ("conda-meta", &["lib", "libexec", "include", "share", "ssl"]),
    ("pkg/tool", &["pkg", "src", "lib", "go.env", "VERSION"]),
    ("lib/jvm.cfg", &["lib", "conf", "include", "jmods", "release"]),
];
