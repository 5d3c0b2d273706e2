//! What a run's policy is read back with, by whichever thread needs that.

use pinfold_policy::explain::{Answer, Query, Sight};
use pinfold_policy::network::Malformed;
use pinfold_policy::{Disk, Policy, Redirected, Variables};

use crate::Plan;

pub struct Explainer {
    policy: Policy,
    redirected: Option<Redirected>,
    environment: Variables,
}

impl Explainer {
    pub fn new(policy: &Policy, plan: &Plan) -> Self {
        let redirected = plan.redirect.as_ref().map(|redirect| redirect.policy.clone());
        Self { policy: policy.clone(), redirected, environment: plan.environment(policy).clone() }
    }

    pub(crate) fn sight<'a>(&'a self, real: Option<&'a dyn Disk>, run: Option<&'a dyn Disk>) -> Sight<'a> {
        Sight { policy: &self.policy, redirected: self.redirected.as_ref(), real, run }
    }

    /// For the user, about a run that they could start.
    pub fn answer_outside(&self, query: &Query, real: &dyn Disk) -> Result<Answer, Malformed> {
        self.sight(Some(real), None).answer(query, &self.environment)
    }

    /// For the command, by what it can see.
    pub(crate) fn answer_inside(&self, query: &Query, run: &dyn Disk) -> Result<Answer, Malformed> {
        self.sight(None, Some(run)).answer(query, &self.environment)
    }
}
