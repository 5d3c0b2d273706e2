//! The agents' hook protocols, and the text that installs a hook.

mod answer;
mod briefing;
mod launcher;
mod one_run;
mod payload;
mod settings;

pub use answer::Answer;
pub use briefing::briefing;
pub use launcher::Launcher;
pub use one_run::{add_for_one_run, asked_as};
pub use payload::{BadPayload, MOST_BYTES, Payload};
pub use settings::{Caveat, caveats, installed, other_caveats, other_settings, uninstalled};
