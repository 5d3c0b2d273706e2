//! Each agent, started by plain `pinfold run AGENT`. `scripts/test` runs these on the landlock backend too.

mod briefing;
mod history;
mod installs;
mod logins;
mod screens;
mod settings;
mod work;
