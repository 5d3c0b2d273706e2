//! The native launch, over bubblewrap's.

use std::path::Path;
use std::process::Command;

use crate::LAUNCH_PAIRS;
use crate::fixture::Fixture;
use crate::repositories;
use crate::rules::with_rules;
use crate::timing::{compare, time, time_alone};

const IN_A_ROW: usize = 20;
const NEW_INDEX_PAIRS: usize = 200;

pub fn measure(fixture: &Fixture) {
    let contenders = |folder: &Path| {
        let mut command = fixture.pinfold(&["/bin/true"]);
        command.current_dir(folder);
        [command, fixture.bwrap(&fixture.repository)]
    };
    let launch = |name: &str, folder: &Path| {
        compare(name, LAUNCH_PAIRS, contenders(folder).each_mut(), time_alone);
    };
    launch("launch, over bwrap", &fixture.project);
    launch("in a repository", &fixture.repository);

    let [large, linked] = repositories::large(fixture);
    with_rules(fixture, || {
        launch("in a repository, with rules", &fixture.repository);
        launch("the same, at 50,000 files", &large);
        launch("the same, in a linked worktree", &linked);
        compare("the same, with a new index", NEW_INDEX_PAIRS, contenders(&large).each_mut(), |command| {
            repositories::edit(&large);
            repositories::shell(fixture, &large, &format!("git add {}", repositories::file_name(0)));
            time_alone(command)
        });
        let in_a_row =
            |command: &mut Command| (0..IN_A_ROW).map(|_| time(command)).sum::<f64>() / IN_A_ROW as f64;
        let mut contenders = contenders(&fixture.repository);
        compare("with rules, back to back", LAUNCH_PAIRS / IN_A_ROW, contenders.each_mut(), in_a_row);
    });
}
