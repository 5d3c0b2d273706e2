//! The agents' hook protocols, and the text that installs a hook.

mod answer;
mod launcher;
mod payload;
mod settings;

pub use answer::Answer;
pub use launcher::{Launcher, is_installed};
pub use payload::{BadPayload, MOST_BYTES, Payload};
pub use settings::{BadSettings, Caveat, caveats, installed, uninstalled};
