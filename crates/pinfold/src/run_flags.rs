//! The flags that `run`, `why` and `allow` share.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::builder::{OsStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, Args, FromArgMatches, ValueHint};
use pinfold_policy::lending::Credential;
use pinfold_policy::network::{HostRule, Mode, Port};
use pinfold_policy::{BackendChoice, Facts, RealPath, Settings, VariableRule};

#[derive(Args, Debug, Default, PartialEq)]
pub struct RunFlags {
    /// Also readable
    #[arg(short, long, value_name = "PATH")]
    read: Vec<PathBuf>,
    /// Also readable and writable; works on a device or a unix socket too
    #[arg(short, long, value_name = "PATH")]
    write: Vec<PathBuf>,
    /// Neither readable nor writable, even inside the project
    #[arg(long, value_name = "PATH")]
    hide: Vec<PathBuf>,
    /// Read-only, even inside the project
    #[arg(long, value_name = "PATH")]
    protect: Vec<PathBuf>,
    #[command(flatten)]
    pub project: ProjectFlag,
    /// Make neither the project nor its git dirs writable
    #[arg(long, overrides_with = "read_only")]
    read_only: bool,
    /// Outside home too, read only the system's directories, the project and the grants
    #[arg(long, overrides_with = "read_confine")]
    read_confine: bool,
    /// Pass a variable (NAME), pass several (PREFIX*), or set one (NAME=VALUE)
    #[arg(short, long, value_name = "VARIABLE", value_parser = OsStringValueParser::new().try_map(|text| VariableRule::parse(&text)))]
    pub env: Vec<VariableRule>,
    /// Apply a built-in profile, or [profile.NAME] of config.toml [default: the command's name]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// What of the network the command may reach [default: open]
    #[arg(long, value_name = "MODE", value_parser = network_mode())]
    net: Option<Mode>,
    /// Allow this host, or *.DOMAIN, on ports 80 and 443 or the one given; implies --net allowlist
    #[arg(long, value_name = "HOST[:PORT]", value_hint = ValueHint::Hostname)]
    allow_host: Vec<HostRule>,
    /// Let the command reach the server at this port of the host's loopback
    #[arg(long, value_name = "PORT")]
    allow_port: Vec<Port>,
    /// Show the command's server at this port on the host's loopback
    #[arg(long, value_name = "PORT")]
    publish: Vec<Port>,
    /// Let ssh and git use your ssh agent; private keys stay hidden
    #[arg(long, overrides_with = "ssh_agent")]
    ssh_agent: bool,
    /// Log tools in to this host with your login, or the secret in VARIABLE, which stays outside
    #[arg(long, value_name = "HOST[:PORT][=VARIABLE]", value_hint = ValueHint::Hostname, value_parser = CredentialParser)]
    credential: Vec<Credential>,
    /// How to confine the command [default: auto, the strongest that works here]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(BackendChoice::NAMES).try_map(BackendChoice::try_from))]
    backend: Option<BackendChoice>,
    /// Refuse to run unless every guarantee is enforced
    #[arg(long, overrides_with = "strict")]
    strict: bool,
    /// At exit, list what was refused and the flags that would allow it
    #[arg(long, overrides_with = "trace")]
    trace: bool,
}

fn network_mode() -> impl TypedValueParser<Value = Mode> {
    // Docker's word would otherwise be taken for a misspelt `open`.
    PossibleValuesParser::new(["open".into(), PossibleValue::new("off").alias("none"), "allowlist".into()])
        .try_map(|name| serde_json::from_value(name.into()))
}

/// clap's own message would repeat the value, in which the secret may stand by mistake.
#[derive(Clone)]
struct CredentialParser;

impl TypedValueParser for CredentialParser {
    type Value = Credential;

    fn parse_ref(&self, _: &clap::Command, _: Option<&Arg>, text: &OsStr) -> Result<Credential, clap::Error> {
        let refuse = |why| {
            clap::Error::raw(ErrorKind::ValueValidation, format!("invalid value for '--credential': {why}\n"))
        };
        text.to_string_lossy().parse().map_err(refuse)
    }
}

/// A folder on the way that cannot be entered must not rid a command of a restriction.
fn may_exist(path: &Path) -> bool {
    path.try_exists().unwrap_or(true)
}

impl RunFlags {
    /// The reverse of [`Self::words`]. Of two values for one flag, the later counts.
    pub fn parse(words: &[OsString]) -> Result<Self, clap::Error> {
        if words.is_empty() {
            return Ok(Self::default());
        }
        let parser = clap::Command::new("run").no_binary_name(true).args_override_self(true);
        Self::from_arg_matches(&Self::augment_args(parser).try_get_matches_from(words)?)
    }

    /// The same flags for a later run, wherever that starts, and whatever its project.
    pub fn anchored(mut self, facts: &Facts) -> Self {
        let lists = [&mut self.read, &mut self.write, &mut self.hide, &mut self.protect];
        for path in lists.into_iter().flatten().filter(|path| !path.as_os_str().is_empty()) {
            *path = facts.expand(path, &facts.working_directory);
        }
        Self { project: ProjectFlag::default(), ..self }
    }

    /// Of these, drops each that the `later` ones contradict.
    pub fn giving_way_to(mut self, later: &Self) -> Self {
        if later.net.is_some_and(|mode| mode != Mode::Allowlist) {
            self.allow_host.clear();
        }
        // Of two for one host, a variable would otherwise outrank the later.
        self.credential.retain(|it| later.credential.iter().all(|new| new.to != it.to));
        Self { net: self.net.filter(|_| later.allow_host.is_empty()), ..self }
    }

    /// Drops the paths that are gone, unless the user has just `typed` them.
    pub fn drop_missing(&mut self, typed: &Self) {
        let lists = [&mut self.read, &mut self.write, &mut self.hide, &mut self.protect];
        for (list, typed) in lists.into_iter().zip([&typed.read, &typed.write, &typed.hide, &typed.protect]) {
            list.retain(|path| typed.contains(path) || may_exist(path));
        }
    }

    /// Makes `worktree` the project. What is hidden or protected in one of the user's `checkouts` is so there too.
    pub fn move_to(&mut self, worktree: &RealPath, checkouts: [&RealPath; 2]) {
        self.project.folder = Some(worktree.to_path_buf());
        let with_twins = |path: PathBuf| {
            let spelt = RealPath::assume(&path);
            let twins = checkouts.iter().filter_map(|checkout| Some(worktree.join(spelt.below(checkout)?)));
            let mut all: Vec<_> = [path.clone()].into_iter().chain(twins).collect();
            all.retain(|path| may_exist(path));
            all.dedup();
            // The policy says what is missing.
            if all.is_empty() { vec![path] } else { all }
        };
        for list in [&mut self.hide, &mut self.protect] {
            *list = list.drain(..).flat_map(with_twins).collect();
        }
    }

    pub fn settings(&self) -> Settings {
        Settings {
            read: self.read.clone(),
            write: self.write.clone(),
            hide: self.hide.clone(),
            protect: self.protect.clone(),
            env: self.env.clone(),
            acknowledge: Vec::new(),
            read_only: self.read_only.then_some(true),
            read_confine: self.read_confine.then_some(true),
            keychain: None,
            strict: self.strict.then_some(true),
            trace: self.trace.then_some(true),
            net: self.net,
            allow_hosts: Some(self.allow_host.clone()).filter(|hosts| !hosts.is_empty()),
            allow_ports: self.allow_port.clone(),
            publish: self.publish.clone(),
            ssh_agent: self.ssh_agent.then_some(true),
            credentials: self.credential.clone(),
            backend: self.backend,
            extends: None,
            agent: None,
        }
    }

    /// Arguments that give these flags.
    pub fn words(&self) -> Vec<OsString> {
        let paths = |list: &[PathBuf]| list.iter().map(OsString::from).collect();
        fn texts(items: impl IntoIterator<Item = impl ToString>) -> Vec<OsString> {
            items.into_iter().map(|item| item.to_string().into()).collect()
        }
        let valued: [(&str, Vec<OsString>); 13] = [
            ("-r", paths(&self.read)),
            ("-w", paths(&self.write)),
            ("--hide", paths(&self.hide)),
            ("--protect", paths(&self.protect)),
            ("--project", paths(self.project.folder.as_slice())),
            ("-e", self.env.iter().map(VariableRule::text).collect()),
            ("--profile", texts(&self.profile)),
            ("--net", texts(self.net)),
            ("--allow-host", texts(&self.allow_host)),
            ("--allow-port", texts(self.allow_port.iter().map(|port| port.0))),
            ("--publish", texts(self.publish.iter().map(|port| port.0))),
            ("--credential", texts(&self.credential)),
            ("--backend", texts(self.backend)),
        ];
        let switches = [
            ("--read-only", self.read_only),
            ("--read-confine", self.read_confine),
            ("--ssh-agent", self.ssh_agent),
            ("--strict", self.strict),
            ("--trace", self.trace),
        ];
        let mut words = Vec::new();
        for (flag, value) in
            valued.iter().flat_map(|(flag, values)| values.iter().map(move |value| (*flag, value)))
        {
            match value.as_encoded_bytes().starts_with(b"-") {
                true => words.push([flag.as_ref(), OsStr::new("="), value].into_iter().collect()),
                false => words.extend([flag.into(), value.clone()]),
            }
        }
        words.extend(switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into()));
        words
    }
}

#[derive(Args, Debug, Default, PartialEq)]
pub struct ProjectFlag {
    /// The project [default: the git work tree that holds the working directory, else that directory]
    #[arg(id = "project", long = "project", value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub folder: Option<PathBuf>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flag_comes_back_from_its_words() {
        let parser = RunFlags::augment_args(clap::Command::new("run").no_binary_name(true));
        let parse = |words: &[OsString]| RunFlags::parse(words).unwrap();
        for flag in parser.get_arguments() {
            let name = flag.get_long().unwrap();
            let value = match name {
                _ if !flag.get_action().takes_values() => "",
                "net" => "=off",
                "backend" => "=auto",
                "allow-host" => "=h.test:8",
                "credential" => "=h.test:8=KEY",
                "allow-port" | "publish" => "=8",
                _ => "=-a",
            };
            let flags = parse(&[format!("--{name}{value}").into()]);
            assert!(flags != RunFlags::default() && parse(&flags.words()) == flags, "{name}");
        }
    }
}
