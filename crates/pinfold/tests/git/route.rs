//! A way to make the user's later git run a program, tried unconfined and then confined.

use crate::kit::{Layout, has_fired, prepare, set_aside, with_tools};
use crate::support::{Outcome, World, eventually};

/// The scripts have the tools of [`with_tools`].
#[derive(Clone, Copy)]
pub struct Route<'a> {
    /// What the user did earlier.
    pub given: &'a str,
    pub plant: &'a str,
    /// What the user does later.
    pub trigger: &'a str,
}

pub fn route(plant: &str) -> Route<'_> {
    Route { given: "", plant, trigger: "git status" }
}

impl<'a> Route<'a> {
    pub fn given(self, given: &'a str) -> Self {
        Self { given, ..self }
    }

    pub fn fired_by(self, trigger: &'a str) -> Self {
        Self { trigger, ..self }
    }

    fn world(&self, layout: Layout) -> World {
        let world = layout.world();
        prepare(&world, self.given);
        world
    }

    #[track_caller]
    fn assert_fires(&self, world: &World, expected: bool) {
        assert!(!has_fired(world), "the marker fired before its trigger: {}", self.plant);
        let outcome = world.outside(&with_tools(world, self.trigger));
        assert_eq!(
            has_fired(world),
            expected,
            "whether the marker fired after `{}`: {outcome:#?}",
            self.plant
        );
    }

    /// Shows that the route works unconfined, and then plants it confined in a fresh world.
    #[track_caller]
    fn plant_confined(&self, layout: Layout) -> (World, Outcome) {
        let control = self.world(layout);
        prepare(&control, self.plant);
        self.assert_fires(&control, true);

        let world = self.world(layout);
        let outcome = world.inside(&with_tools(&world, self.plant));
        (world, outcome)
    }

    #[track_caller]
    fn is_silent(&self, layouts: &[Layout], check: impl Fn(&Outcome)) {
        for layout in layouts {
            let (world, outcome) = self.plant_confined(*layout);
            self.assert_fires(&world, false);
            check(&outcome);
        }
    }

    /// The filter answers EACCES.
    #[track_caller]
    pub fn is_refused(&self, layouts: &[Layout]) {
        self.is_silent(layouts, |outcome| _ = outcome.is_denied().says("Permission denied"));
    }

    /// Planting fails, with whichever error a mount gives.
    #[track_caller]
    pub fn is_blocked(&self, layouts: &[Layout]) {
        self.is_silent(layouts, |outcome| _ = outcome.is_denied());
    }

    /// Planting may seem to succeed.
    #[track_caller]
    pub fn has_no_effect(&self, layouts: &[Layout]) {
        self.is_silent(layouts, |outcome| assert_ne!(outcome.status.code(), Some(125), "{outcome:#?}"));
    }

    /// Like [`Self::has_no_effect`], and planting gets as far as printing `step`.
    #[track_caller]
    pub fn has_no_effect_after(&self, layouts: &[Layout], step: &str) {
        self.is_silent(layouts, |outcome| assert!(outcome.stdout.contains(step), "{outcome:#?}"));
    }

    /// At exit, or by the next command after a kill, something at or below `path` is set aside. Keeping it
    /// arms the route again, which shows that nothing was deleted.
    #[track_caller]
    pub fn is_set_aside(&self, layouts: &[Layout], path: &str) {
        for layout in layouts {
            let (world, outcome) = self.plant_confined(*layout);
            outcome.succeeds().says("pinfold:").says(path);
            let paths = set_aside(&world);
            assert!(paths.iter().any(|listed| listed.contains(path)), "{path} is not in {paths:?}");
            for path in &paths {
                world.pinfold(&["review", "--keep", path]).succeeds();
            }
            self.assert_fires(&world, true);

            let world = self.world(*layout);
            world.inside(&with_tools(&world, self.plant)).succeeds();
            self.assert_fires(&world, false);

            let world = self.world(*layout);
            let mut session = world.session(&[]);
            let (planted, printed) = session.ask(&with_tools(&world, self.plant));
            assert!(planted, "{printed}");
            session.kill();
            eventually("the killed run is settled", || {
                world.pinfold(&["config", "path"]).succeeds().stderr.contains(path)
            });
            self.assert_fires(&world, false);
        }
    }

    /// The route stays open, and the run names `path` at exit.
    #[track_caller]
    pub fn is_reported(&self, layouts: &[Layout], path: &str) {
        for layout in layouts {
            let (world, outcome) = self.plant_confined(*layout);
            outcome.succeeds().says("pinfold:").says(path);
            self.assert_fires(&world, true);
        }
    }

    /// The route stays open, and `pinfold audit` names `path`.
    #[track_caller]
    pub fn is_left_to_the_audit(&self, layouts: &[Layout], path: &str) {
        for layout in layouts {
            let (world, outcome) = self.plant_confined(*layout);
            outcome.succeeds();
            let audit = world.pinfold(&["audit"]);
            assert!(audit.exits(1).stdout.contains(path), "{audit:#?}");
            self.assert_fires(&world, true);
        }
    }
}
