//! Where the login comes from for each host that the config lends one.

use std::fmt;

use pinfold_policy::lending::{Finder, origins};
use pinfold_policy::{Config, Resolver, Source, find_project};
use pinfold_sandbox::{HostLender, Machine};
use serde::Serialize;

use crate::error::Error;

#[derive(Serialize)]
pub struct Loan {
    host: String,
    table: String,
    from: Vec<String>,
    problem: Option<String>,
}

pub fn examine(config: &Config) -> Result<Vec<Loan>, Error> {
    let profiles = config.profile.iter().map(|(name, settings)| (Source::Profile(name.clone()), settings));
    let projects = config.project.iter().map(|(key, settings)| (Source::Project(key.0.clone()), settings));
    let tables = [(Source::Run, &config.run)].into_iter().chain(profiles).chain(projects);
    let wanted: Vec<_> =
        tables.flat_map(|(by, it)| it.credentials.iter().map(move |one| (by.table(), one))).collect();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let Machine { facts, files, .. } = &Machine::observe()?;
    let (resolver, lender) = (&Resolver::new(files), &HostLender::default());
    // Doctor also works where no run could start.
    let writable = &Vec::from_iter(find_project(None, facts, resolver).map(|project| project.root));
    let finder = Finder { facts, resolver, writable, lender };
    let loan = |(table, credential): (Option<String>, _)| {
        let found = finder.find(credential);
        let (from, problem) = (origins(found.iter().flatten()), found.err().map(|error| error.to_string()));
        Loan { host: credential.to.authority(), table: table.unwrap_or_default(), from, problem }
    };
    Ok(wanted.into_iter().map(loan).collect())
}

impl fmt::Display for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, table, from, problem } = self;
        match problem {
            None => write!(f, "by {table}, {host} is lent the login from {}", from.join(" and ")),
            Some(problem) => {
                write!(f, "by {table}, {host} needs a login unless the network is off: {problem}")
            }
        }
    }
}
