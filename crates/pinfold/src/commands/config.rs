//! `pinfold config`

use crate::cli::Config;
use crate::error::Error;
use crate::{gate, output};

pub fn run(action: &Config) -> Result<i32, Error> {
    match action {
        Config::Path => {}
        Config::Get { .. } => gate::refuse_inside("read the config")?,
        Config::Set { .. } => gate::refuse_inside("change the config")?,
    }
    let (store, _) = super::begin_with_store()?;
    match action {
        Config::Path => output::print(format_args!("{}\n", store.config_file().display()))?,
        Config::Set { key, value } => store.set_config_value(key, value)?,
        Config::Get { key } => match store.config_value(key)? {
            Some(value) => output::print(format_args!("{value}\n"))?,
            None => return Ok(crate::FAILED),
        },
    }
    Ok(0)
}
