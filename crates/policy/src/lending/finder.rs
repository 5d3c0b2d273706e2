//! Finds the user's logins for a host. It reads nothing, and starts nothing, that a run could have written.

use std::path::Path;

use super::formats::Text;
use super::login::LoginSource;
use super::sources::{File, SOURCES, USUAL};
use super::{Credential, Forge, Lender, Login};
use crate::network::Destination;
use crate::text::shown;
use crate::tools::locate;
use crate::{Error, Facts, Mask, RealPath, Resolved, Resolver, Suspect};

/// Servers take no longer header.
const MOST_BYTES: usize = 16 << 10;

pub struct Finder<'a> {
    pub facts: &'a Facts,
    pub resolver: &'a Resolver<'a>,
    /// What the coming run may write.
    pub writable: &'a [RealPath],
    pub lender: &'a dyn Lender,
}

/// Where a login was looked for, each with what stood in the way there.
#[derive(Default)]
pub(super) struct Looked(Vec<String>);

impl Looked {
    pub fn add(&mut self, place: impl ToString, obstacle: Option<&str>) {
        self.0.push(place.to_string() + &obstacle.map_or(String::new(), |why| format!(" ({why})")));
    }
}

pub(super) fn passed_over(suspect: &Suspect) -> String {
    format!("passed over for {suspect}; check it, and run {}", suspect.trust_command())
}

impl Finder<'_> {
    /// At least one.
    pub fn find(&self, credential: &Credential) -> Result<Vec<Login>, Error> {
        let to = &credential.to;
        let mut logins = match &credential.variable {
            Some(name) => vec![self.in_variable(name, to)?],
            None => self.stored(to)?,
        };
        for login in &mut logins {
            let text = &login.pair.as_ref().unwrap_or(&login.secret).0;
            if text.len() > MOST_BYTES || text.contains(|it: char| it.is_control() || it == '\u{fffd}') {
                return Err(Error::UnusableLogin { host: to.authority(), place: login.place.to_string() });
            }
            login.hosts = Forge::hosts_of(to);
        }
        Ok(logins)
    }

    fn in_variable(&self, name: &str, to: &Destination) -> Result<Login, Error> {
        let value = self.facts.variable(name).unwrap_or_default().to_string_lossy();
        // A value that was read from a file may bring its line's end, or a byte order mark.
        let secret = value.trim_start_matches('\u{feff}').trim();
        if secret.is_empty() {
            // The shell may have put the secret itself there.
            let name = Mask::new(&self.facts.variables).text(name);
            return Err(Error::UnsetCredential { host: to.authority(), name });
        }
        Ok(Login::token(LoginSource::Variable(name.into()), secret, None))
    }

    /// Each tool may have its own.
    fn stored(&self, to: &Destination) -> Result<Vec<Login>, Error> {
        let mut looked = Looked::default();
        let mut logins = Vec::from_iter(self.ask_helpers(to, &mut looked)?);
        for source in &SOURCES {
            let mut texts = Vec::new();
            for (index, file) in source.files.iter().enumerate() {
                let is_named = |file: &File| USUAL.iter().any(|name| self.path_of(file).ends_with(name));
                let is_usual = is_named(file) && !source.files[..index].iter().any(is_named);
                texts.extend(self.read(&self.path_of(file), is_usual, &mut looked)?);
            }
            let stored = (source.read)(&mut texts, self.facts);
            logins.extend(stored.into_iter().filter_map(|stored| stored.for_host(to)));
            texts.iter().for_each(|text| looked.add(&text.place, text.fault));
        }
        match logins.is_empty() {
            true => Err(Error::NoLogin { host: to.authority(), looked: looked.0.join(", ") }),
            false => Ok(logins),
        }
    }

    fn path_of(&self, File { variables, place, name }: &File) -> std::path::PathBuf {
        let moved = variables.iter().find_map(|name| self.facts.variable(name));
        let mut path =
            moved.map_or_else(|| locate(place, self.facts), |it| self.facts.expand(it.as_ref(), "".as_ref()));
        path.extend((!name.is_empty()).then_some(name));
        path
    }

    fn read(&self, path: &Path, is_usual: bool, looked: &mut Looked) -> Result<Option<Text>, Error> {
        let obstacle = match path.is_absolute().then(|| self.resolver.resolve(path)) {
            Some(Ok(found)) if found.entry.is_some() => match (self.suspect(&found)?, self.text_of(&found)) {
                (Some(suspect), _) => passed_over(&suspect),
                (_, Ok(text)) => {
                    return Ok(Some(Text { place: LoginSource::File(found.path), text, fault: None }));
                }
                (_, Err(why)) => why,
            },
            Some(Err(error)) => error.to_string(),
            _ if is_usual => "missing".into(),
            _ => return Ok(None),
        };
        looked.add(shown(path), Some(&obstacle));
        Ok(None)
    }

    fn text_of(&self, found: &Resolved) -> Result<String, String> {
        let bytes = self.resolver.host.read(&found.path).map_err(|error| error.to_string())?;
        // A stray byte in a comment does no harm, and one in a login is refused later.
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
    }

    pub(crate) fn suspect(&self, found: &Resolved) -> Result<Option<Suspect>, Error> {
        self.resolver.suspect_as_a_whole(found, self.writable)
    }
}
