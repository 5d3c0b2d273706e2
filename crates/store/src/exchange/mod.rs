//! Carries an agent's settings, login and history between its real state and a profile's private home.
//!
//! A ledger has each file as it was when the two sides last met, which tells who has changed it since.

mod history;
mod index;
mod settings;
pub(crate) mod spot;
mod transcript;
mod withheld;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use pinfold_policy::RealPath;
use pinfold_policy::exchange::{Exchange, Twin};
use pinfold_policy::text::{quoted, shown};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::settings::ChangedSetting;
use self::spot::Spot;
use crate::project::{FOLDERS, HOME};
use crate::stamp::Stamp;
use crate::{Error, Folder, ProjectState, create_private_folder, file, versioned};

pub(crate) const EXCHANGE: &str = "exchange";
const LEDGER: &str = "ledger.json";
/// A copy of that part of the ledger, which outlasts a power cut.
const UNSHARED: &str = "unshared.json";
const OVERRULED: &str = "overruled";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Launch {
        /// No other run has this private home.
        is_sole: bool,
    },
    /// A run is going, and only logins pass.
    Meanwhile,
    End {
        /// It was too short to have held a conversation, so a glance at the history will do.
        was_brief: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum News {
    Changed(ChangedSetting),
    Overruled { path: RealPath, moved_to: PathBuf },
    FirstLogin(RealPath),
    InTheWay(PathBuf),
    Failed(String),
}

impl fmt::Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed(setting) => write!(
                f,
                "{} was changed only inside the sandbox{}, at {}; to make that real: pinfold review --keep {}",
                setting.path,
                setting.listed_keys(),
                shown(&setting.stored_at),
                quoted(&setting.path)
            ),
            Self::Overruled { path, moved_to } => write!(
                f,
                "the sandbox's {path} cannot be merged with the real one, which counts; it is now {}",
                shown(moved_to)
            ),
            Self::FirstLogin(path) => {
                write!(f, "the login that was made inside the sandbox is saved in {path}")
            }
            Self::InTheWay(path) => {
                write!(
                    f,
                    "something lay where the private home needs another file, and is now {}",
                    shown(path)
                )
            }
            Self::Failed(error) => f.write_str(error),
        }
    }
}

/// An agent's file that exists only in pinfold's state, and is no setting to keep.
pub struct Unshared {
    pub path: RealPath,
    pub stored_at: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Ledger {
    /// The project's worktrees that have had a run. They share the copies, so each copy holds the parts of all.
    roots: Vec<RealPath>,
    /// Each as the agent names it, and where it lies from the profile's state as the root.
    unshared: BTreeSet<(RealPath, RealPath)>,
    /// By the key of the private copy's path.
    files: BTreeMap<String, settings::Entry>,
    histories: BTreeMap<String, history::Marks>,
    /// The private index no longer lists what is there.
    is_index_stale: bool,
}

/// One exchange, with the ledger's lock held.
struct Meeting<'a> {
    state: &'a ProjectState,
    top: &'a Folder,
    exchange: &'a Exchange,
    ledger: Ledger,
    is_ledger_changed: bool,
    /// No run is going.
    is_sole: bool,
    news: Vec<News>,
    moved: Vec<PathBuf>,
}

fn stored_at(twin: &Twin) -> PathBuf {
    let ground = twin.ground.as_ref().map_or(HOME.into(), |ground| Path::new(FOLDERS).join(ground.key()));
    ground.components().chain(twin.names.components().skip(1)).collect()
}

impl<'a> Meeting<'a> {
    fn private(&self, twin: &Twin) -> Spot<'a> {
        Spot::Private(self.top, stored_at(twin))
    }

    /// A file of the ledger's, which no run can reach.
    fn own(&self, name: &str) -> Spot<'a> {
        Spot::Private(self.top, Path::new(EXCHANGE).join(name))
    }

    fn failed(&self, action: &'static str, spot: &Spot<'_>) -> impl FnOnce(std::io::Error) -> Error + use<> {
        Error::io(action, self.state.path.join(spot.path()))
    }

    fn is_hidden(&self, real: &RealPath) -> bool {
        self.exchange.hidden.iter().any(|hidden| real.within(hidden))
    }

    fn may_change(&self, real: &RealPath) -> bool {
        !self.is_hidden(real) && !self.exchange.protected.iter().any(|protected| real.within(protected))
    }

    /// `None` too if a power cut has damaged it. The two sides are then compared anew.
    fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        let spot = self.own(name);
        let bytes = spot.read().map_err(self.failed("read", &spot))?.unwrap_or_default();
        match versioned::decode(&self.state.path.join(spot.path()), &bytes) {
            Err(Error::NotUnderstood { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    /// It is not flushed to disk.
    fn save(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let spot = self.own(name);
        spot.write(spot.stamp(), bytes, &mut Vec::new()).map(drop).map_err(self.failed("write", &spot))
    }

    fn save_for_good(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.save(name, bytes)?;
        self.own(name).flush().map_err(self.failed("write", &self.own(name)))
    }

    /// Keeps the private version of `path`, which is about to give way, where no run can read it.
    fn overrule(&mut self, path: &RealPath, private: &Spot<'_>) -> Result<(), Error> {
        if let Some(aside) =
            private.move_aside(&self.own(OVERRULED)).map_err(self.failed("set aside", private))?
        {
            self.is_ledger_changed |= self.ledger.unshared.insert((path.clone(), RealPath::assume(&aside)));
            self.news.push(News::Overruled { path: path.clone(), moved_to: self.state.path.join(aside) });
        }
        Ok(())
    }

    fn note_what_the_run_has(&mut self) {
        let Self { exchange, ledger, .. } = self;
        if !exchange.roots.iter().all(|root| ledger.roots.contains(root)) {
            ledger.roots.retain(|root| root.exists() && !exchange.roots.contains(root));
            ledger.roots.extend_from_slice(&exchange.roots);
            self.is_ledger_changed = true;
        }
        for twin in &exchange.unshared {
            let file = (twin.real.clone(), RealPath::assume(stored_at(twin)));
            self.is_ledger_changed |= ledger.unshared.insert(file);
        }
    }
}

impl ProjectState {
    fn lock_exchange(&self) -> Result<File, Error> {
        let folder = self.path.join(EXCHANGE);
        file::lock_folder(&folder)
            .or_else(|_| create_private_folder(&folder).and_then(|()| file::lock_folder(&folder)))
    }

    /// What has happened is added to `all_news`, even if the work then fails.
    fn meet(
        &self,
        exchange: &Exchange,
        all_news: &mut Vec<News>,
        work: impl FnOnce(&mut Meeting<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (lock, top) = (self.lock_exchange()?, &self.folder()?);
        let (ledger, news, moved) = Default::default();
        let mut meeting = Meeting {
            state: self,
            top,
            exchange,
            ledger,
            is_ledger_changed: false,
            is_sole: false,
            news,
            moved,
        };
        meeting.ledger = match meeting.load(LEDGER)? {
            Some(ledger) => ledger,
            None => Ledger { unshared: meeting.load(UNSHARED)?.unwrap_or_default(), ..Ledger::default() },
        };
        let unshared_before = meeting.ledger.unshared.len();
        let done = work(&mut meeting);
        all_news.append(&mut meeting.news);
        all_news.extend(meeting.moved.iter().map(|path| News::InTheWay(self.path.join(path))));
        if meeting.is_ledger_changed {
            meeting.save(LEDGER, &versioned::encode(LEDGER.as_ref(), &meeting.ledger)?)?;
        }
        if meeting.ledger.unshared.len() > unshared_before {
            meeting
                .save_for_good(UNSHARED, &versioned::encode(UNSHARED.as_ref(), &meeting.ledger.unshared)?)?;
        }
        drop(lock);
        done
    }

    fn ledger(&self) -> Result<Ledger, Error> {
        let mut ledger = Ledger::default();
        if self.path.join(EXCHANGE).is_dir() {
            self.meet(&Exchange::default(), &mut Vec::new(), |meeting| {
                ledger = std::mem::take(&mut meeting.ledger);
                Ok(())
            })?;
        }
        Ok(ledger)
    }

    pub fn unshared(&self) -> Result<Vec<Unshared>, Error> {
        let files = self.ledger()?.unshared.into_iter();
        let files = files.map(|(path, names)| Unshared {
            path,
            stored_at: self.path.components().chain(names.components().skip(1)).collect(),
        });
        Ok(files.filter(|file| file.stored_at.symlink_metadata().is_ok()).collect())
    }

    /// Doing it again changes nothing, so it is safe to be killed half way.
    ///
    /// A launch fails if a private copy of the settings cannot be saved. Any other failure is news.
    pub fn exchange(&self, exchange: &Exchange, occasion: Occasion) -> Result<Vec<News>, Error> {
        let mut news = Vec::new();
        self.meet(exchange, &mut news, |meeting| {
            meeting.is_sole = occasion == Occasion::Launch { is_sole: true };
            meeting.note_what_the_run_has();
            let is_whole = occasion != Occasion::Meanwhile;
            let new_files = if is_whole { meeting.new_files()? } else { Vec::new() };
            for file in exchange.files.iter().filter(|file| is_whole || file.is_login()).chain(&new_files) {
                match meeting.share(file) {
                    Err(error) if matches!(occasion, Occasion::Launch { .. }) => return Err(error),
                    shared => meeting.news.extend(shared.err().map(|error| News::Failed(error.to_string()))),
                }
            }
            for history in exchange.histories.iter().filter(|_| is_whole) {
                let shared = meeting.share_history(history, occasion);
                meeting.news.extend(shared.err().map(|error| News::Failed(error.to_string())));
            }
            if matches!(occasion, Occasion::End { .. }) {
                meeting.tell_of_changes();
            }
            Ok(())
        })?;
        Ok(news)
    }

    /// Something that is the same for as long as no login has changed on either side.
    pub fn glance_at_logins(&self, exchange: &Exchange) -> impl PartialEq + Clone + use<> {
        let stamp = |path: &Path| rustix::fs::lstat(path).ok().as_ref().map(Stamp::of);
        let logins = exchange.files.iter().filter(|file| file.is_login());
        logins
            .map(|file| [stamp(&file.twin.real), stamp(&self.path.join(stored_at(&file.twin)))])
            .collect::<Vec<_>>()
    }
}
