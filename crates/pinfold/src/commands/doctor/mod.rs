//! `pinfold doctor`
//!
//! Each backend is tried by real runs of this program, in a throw-away home.

pub mod attempt;
mod cures;
mod examination;
mod ground;
mod logins;
mod report;
pub mod set_up;

use std::path::PathBuf;

use pinfold_policy::BackendChoice;
use pinfold_sandbox::AUTOMATIC;
use pinfold_store::Store;

use self::examination::{Examination, examine};
use self::ground::Ground;
use crate::cli::Doctor;
use crate::error::Error;
use crate::output;

struct Findings {
    /// Strongest first.
    backends: Vec<Examination>,
    rules: FileHealth,
    config: FileHealth,
    state: FileHealth,
    logins: Vec<logins::Loan>,
    cures: Vec<String>,
    notes: Vec<String>,
}

struct FileHealth {
    path: PathBuf,
    problem: Option<String>,
}

pub fn run(arguments: &Doctor) -> Result<i32, Error> {
    let findings = Findings::gather(&super::begin_with_store()?.0)?;
    match arguments.json {
        true => output::print_json(&report::json(&findings))?,
        false => output::print(report::text(&findings))?,
    }
    let do_files_load =
        [&findings.rules, &findings.config, &findings.state].iter().all(|file| file.problem.is_none());
    Ok(i32::from(findings.automatic().is_none() || !do_files_load))
}

impl Findings {
    fn gather(store: &Store) -> Result<Self, Error> {
        let ground = Ground::lay(store.state_folder())?;
        let mut notes = Vec::new();
        let backends = AUTOMATIC.iter().map(|backend| examine(*backend, &ground, &mut notes));
        let backends = backends.collect::<Result<Vec<_>, _>>()?;

        let rules = store.load_rules();
        notes.extend(rules.iter().flat_map(|rules| rules.advice(rules)).map(|advice| advice.to_string()));
        if store.orphaned_rules().is_some() {
            notes.push(super::rules::FILE_IS_GONE.into());
        }
        let config = store.load_config();
        let tables =
            config.iter().flat_map(|it| it.profile.values().chain(it.project.values()).chain([&it.run]));
        let chosen: Vec<_> = tables.filter_map(|table| table.backend).collect();
        for broken in backends
            .iter()
            .filter(|it| it.outcome.is_err() && chosen.contains(&BackendChoice::Only(it.backend)))
        {
            let name = broken.backend;
            notes.push(format!(
                "the config chooses {name}, so those runs are refused; mend it, or take `backend` out"
            ));
        }
        let health = |path, error: Option<pinfold_store::Error>| FileHealth {
            path,
            problem: error.map(|error| error.to_string()),
        };
        let mut findings = Self {
            cures: cures::for_host(&backends, &ground.program),
            backends,
            logins: config.as_ref().map_or(Ok(Vec::new()), logins::examine)?,
            rules: health(store.rules_file(), rules.err()),
            config: health(store.config_file(), config.err()),
            state: health(store.state_folder().into(), store.check_state().err()),
            notes,
        };
        if findings.automatic().is_some_and(|chosen| chosen.backend.can_substitute()) {
            findings.notes.extend(cures::for_package_managers());
        }
        Ok(findings)
    }

    /// The strongest backend that works.
    fn automatic(&self) -> Option<&Examination> {
        self.backends.iter().find(|examination| examination.outcome.is_ok())
    }
}
