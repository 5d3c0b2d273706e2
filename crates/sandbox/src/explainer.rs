//! What a run's policy is read back with, by whichever thread needs that.

use pinfold_policy::explain::{Answer, Landmarks, Query, Sight};
use pinfold_policy::network::Malformed;
use pinfold_policy::{Disk, Policy, Redirected, Variables};

use crate::Plan;
use crate::machine::Files;

pub struct Explainer {
    policy: Policy,
    redirected: Option<Redirected>,
    environment: Variables,
    real: Option<Files>,
    landmarks: Landmarks,
}

impl Explainer {
    /// It gets the `real` files only if what it says goes to the user, and never to the command.
    pub fn new(policy: &Policy, plan: &Plan, real: Option<Files>) -> Self {
        Self {
            policy: policy.clone(),
            redirected: plan.redirect.as_ref().map(|redirect| redirect.policy.clone()),
            environment: plan.environment(policy).clone(),
            landmarks: Landmarks::new(policy, real.as_ref().map(|real| real as _)),
            real,
        }
    }

    /// `run` is what the command sees, if one is running.
    pub fn sight<'a>(&'a self, run: Option<&'a dyn Disk>) -> Sight<'a> {
        let (redirected, real) = (self.redirected.as_ref(), self.real.as_ref().map(|real| real as _));
        Sight { policy: &self.policy, redirected, real, run, landmarks: &self.landmarks }
    }

    pub fn answer(&self, query: &Query, run: Option<&dyn Disk>) -> Result<Answer, Malformed> {
        self.sight(run).answer(query, &self.environment)
    }
}
