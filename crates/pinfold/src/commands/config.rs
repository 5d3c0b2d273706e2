//! `pinfold config`

use crate::cli::Config;
use crate::error::Error;
use crate::output;

const NOT_SET: i32 = 1;

pub fn run(action: &Config) -> Result<i32, Error> {
    let (store, _) = super::begin_with_store()?;
    match action {
        Config::Path => output::print(format_args!("{}\n", store.config_file().display()))?,
        Config::Set { key, value } => store.set_config_value(key, value)?,
        Config::Get { key } => match store.config_value(key)? {
            Some(value) => output::print(format_args!("{value}\n"))?,
            None => return Ok(NOT_SET),
        },
    }
    Ok(0)
}
