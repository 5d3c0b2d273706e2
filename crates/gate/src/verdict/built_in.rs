//! What is denied with no rule.

use pinfold_policy::RealPath;
use pinfold_policy::text::quoted;

use super::Case;
use crate::risk::{self, Effect};
use crate::rule::Subject;
use crate::scene::Trouble;

const ONLY_THE_USER: &str = "only the user may do that, in a terminal of their own";

impl Case<'_> {
    /// The reason, and a danger label if there is one.
    pub(super) fn built_in_deny(&self) -> Result<Option<(String, Option<&'static str>)>, Trouble> {
        let changes = || self.touches.certain.iter().filter(|touch| touch.effect != Effect::Read);
        let wipe = |what: &dyn std::fmt::Display| {
            Ok(Some((format!("it would wipe {what}; {ONLY_THE_USER}"), Some("wipe"))))
        };
        if self.line.commands.iter().any(risk::formats_a_disk) {
            return wipe(&"a disk");
        }
        for touch in changes() {
            for target in &touch.place.targets {
                let is_disk = touch.effect == Effect::Write && target.to_str().is_some_and(risk::is_disk);
                if is_disk || touch.effect == Effect::RemoveTree && self.scene.real_home().within(target) {
                    return wipe(target);
                }
            }
        }

        let own = |what: &dyn std::fmt::Display| {
            Ok(Some((format!("it would change {what}; {ONLY_THE_USER}"), None)))
        };
        if self.line.commands.iter().any(risk::changes_pinfold) {
            return own(&"pinfold's rules, config or installed hook");
        }
        if self.call.switches_hooks_off {
            return own(&"the project's settings so that pinfold's hook no longer runs");
        }
        for touch in changes() {
            let removes = matches!(touch.effect, Effect::Remove | Effect::RemoveTree);
            let reaches = |path: &RealPath, guarded: &RealPath| {
                // The other agents' folders need not exist.
                let holds =
                    || guarded.within(path) && matches!(self.scene.resolver.entry(guarded), Ok(Some(_)));
                path.within(guarded) || removes && holds()
            };
            if let Some(path) = touch
                .place
                .names()
                .find(|path| self.scene.guarded().iter().any(|guarded| reaches(path, guarded)))
            {
                if touch.effect == Effect::Unknown {
                    let reason = format!(
                        "it names {path}, on which pinfold's rules, config or installed hook rest, and is not known \
                         to only read; use `cat` for that"
                    );
                    return Ok(Some((reason, None)));
                }
                return own(&format_args!("{path}, on which pinfold's rules, config or installed hook rest"));
            }
        }

        for touch in changes().filter(|touch| touch.is_by_tool) {
            for target in &touch.place.targets {
                let allows = |subject: &Subject| match subject {
                    Subject::Edit(pattern) => pattern.allows(&touch.place, self.scene),
                    _ => Ok(false),
                };
                if !self.scene.is_open_to_writes(target)? && super::find(&self.rules.allow, allows)?.is_none()
                {
                    let rule = format!("Edit(/{})", globset::escape(&target.to_string_lossy()));
                    let reason = match self.scene.run.is_some() {
                        // The sandbox would refuse it whatever the rules say.
                        true => format!(
                            "{target} lies outside the project; `pinfold why {}` tells how the user can allow it",
                            quoted(target)
                        ),
                        false => format!(
                            "{target} lies outside the project; the user can allow it with `pinfold rules allow {}`",
                            quoted(&rule)
                        ),
                    };
                    return Ok(Some((reason, None)));
                }
            }
        }
        Ok(None)
    }
}
