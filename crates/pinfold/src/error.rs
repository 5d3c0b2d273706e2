//! Everything that ends a command early.

use std::io;
use std::path::PathBuf;

use pinfold_policy::explain::Answer;
use pinfold_policy::text::shown;
use pinfold_policy::{Backend, Guarantees};

use crate::commands::guarantees::shortfall;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Policy(#[from] pinfold_policy::Error),
    #[error(transparent)]
    Store(#[from] pinfold_store::Error),
    #[error(transparent)]
    Sandbox(#[from] pinfold_sandbox::Error),
    #[error(transparent)]
    InnerStage(io::Error),
    #[error(transparent)]
    Tunnel(#[from] pinfold_proxy::TunnelError),
    #[error(transparent)]
    Task(#[from] crate::commands::task::Fault),
    #[error(transparent)]
    BadName(#[from] pinfold_policy::task::BadName),
    #[error(transparent)]
    Unfit(#[from] pinfold_policy::task::Unfit),
    #[error("{0}; nothing was changed")]
    BadRule(#[from] pinfold_gate::BadRule),
    #[error("`{0}` is not saved, and nothing was changed; `pinfold rules list` shows what is")]
    NoSuchRule(pinfold_gate::Rule),
    #[error(transparent)]
    BadCall(#[from] pinfold_gate::BadCall),
    #[error("--args is not a JSON object: {0}")]
    BadArguments(serde_json::Error),
    #[error(
        "the line came as several words, and has lost its quotes; pass it as one: pinfold check -- 'LINE'"
    )]
    SplitLine,
    #[error("cannot read the tool call on standard input: {0}")]
    NoPayload(io::Error),
    #[error("the tool call on standard input cannot be judged: {0}")]
    BadPayload(#[from] pinfold_gate::hook::BadPayload),
    #[error("cannot find pinfold's own path for the hook: {0}")]
    NoProgram(io::Error),
    #[error("the profile's `hook` needs {0}; add that in config.toml, or set `hook = \"none\"`")]
    NoPlaceForHook(&'static str),
    #[error("{} is not UTF-8, so an agent's settings cannot name it; give it another name", shown(.0))]
    NotText(PathBuf),
    #[error("{} is a relative path, so the hook would hold in one folder only; make {variable} absolute", shown(.path))]
    RelativeSettings { path: PathBuf, variable: &'static str },
    #[error("cannot {0} from inside a run; only the user can, in a terminal of their own")]
    Inside(&'static str),
    #[error("inside a run, `why` answers about that run; leave the run flags out")]
    FlagsInside,
    #[error("--variable takes one name, with no `=`, `*` or space")]
    NoVariableName,
    #[error("--host: {0}")]
    BadHost(#[from] pinfold_policy::network::Malformed),
    #[error("no flag is given; name what to save, as in `pinfold allow -r ../lib`")]
    NothingToSave,
    #[error(
        "a project has no profile of its own; leave --profile out, or use `pinfold config set profile.NAME.KEY`"
    )]
    ProfileToSave,
    #[error("the grant would have no effect, so nothing was saved: {}", .0.reason)]
    Overruled(Box<Answer>),
    #[error("cannot start pinfold's own program for a trial: {0}; check that it is still there")]
    NoTrial(io::Error),
    #[error("only pinfold starts itself like this; `pinfold --help` lists the commands")]
    BadErrand,
    #[error("cannot open /dev/null for a closed standard stream: {0}")]
    Start(io::Error),
    #[error("cannot write to standard output: {0}")]
    Output(io::Error),
    #[error("cannot read the answer: {0}; pass --yes to delete without asking")]
    Answer(io::Error),
    #[error("--strict needs every guarantee enforced, but {}; run without it to accept that", all_shortfalls(.0))]
    NotStrict(Box<Guarantees>),
    /// With why each stronger backend was passed over.
    #[error("{error}{}", causes(.passed_over))]
    AfterFallback { error: Box<Self>, passed_over: Vec<(Backend, pinfold_sandbox::Error)> },
}

fn all_shortfalls(guarantees: &Guarantees) -> String {
    let each = guarantees.shortfalls().into_iter().map(|(reason, lowered)| shortfall(reason, &lowered));
    each.collect::<Vec<_>>().join("; and ")
}

fn causes(passed_over: &[(Backend, pinfold_sandbox::Error)]) -> String {
    passed_over.iter().map(|(backend, why)| format!("\n  {backend} was passed over: {why}")).collect()
}

impl Error {
    /// Whether a launch that ends so is sure not to have started its command.
    pub fn is_before_any_command(&self) -> bool {
        match self {
            Self::AfterFallback { error, .. } => error.is_before_any_command(),
            Self::Sandbox(error) => error.is_before_any_command(),
            _ => matches!(self, Self::Policy(_) | Self::NotStrict(_)),
        }
    }

    pub fn after(self, passed_over: Vec<(Backend, pinfold_sandbox::Error)>) -> Self {
        if passed_over.is_empty() { self } else { Self::AfterFallback { error: self.into(), passed_over } }
    }
}
