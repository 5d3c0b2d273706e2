//! The envelope of every file that pinfold writes for itself.

use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, file};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    data: T,
}

pub(crate) fn encode(path: &Path, data: &impl Serialize) -> Result<Vec<u8>, Error> {
    serde_json::to_vec(&Envelope { version: VERSION, data }).map_err(Error::io("write", path))
}

pub(crate) fn decode<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, Error> {
    let damaged = |error: serde_json::Error| Error::NotUnderstood {
        path: path.to_owned(),
        line: None,
        problem: error.to_string(),
    };
    match serde_json::from_slice::<Envelope<serde::de::IgnoredAny>>(bytes).map_err(damaged)?.version {
        VERSION => Ok(serde_json::from_slice::<Envelope<T>>(bytes).map_err(damaged)?.data),
        version => Err(Error::NewerFormat { path: path.to_owned(), version }),
    }
}

pub(crate) fn is_cut_short(bytes: &[u8]) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_err_and(|error| error.is_eof())
}

/// `None` if the file does not exist.
pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    match file::read_regular(path) {
        Ok(bytes) => decode(path, &bytes).map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io("read", path)(error)),
    }
}

pub(crate) fn save(path: &Path, data: &impl Serialize) -> Result<(), Error> {
    file::save(path, &encode(path, data)?)
}
