//! What a run with rules costs the work that is done in it.

use crate::fixture::Fixture;
use crate::rules::with_rules;
use crate::timing::{compare, from_scratch, time_alone};
use crate::{BUILD, BUILD_PAIRS, repositories};

pub const MIX_FILES: usize = 20_000;
const MIX_PAIRS: usize = 60;
const STEPS: [(&str, &str); 3] = [
    ("git status", "git status"),
    ("grep -r", "grep -r 'int n7;' packages"),
    ("300 programs", "for i in $(seq 300); do /bin/true; done"),
];

pub fn mix() -> String {
    STEPS.map(|(_, line)| line).join(" && ")
}

pub fn measure_mix(fixture: &Fixture) {
    let folder = repositories::checkout(fixture, MIX_FILES);
    with_rules(fixture, || {
        for (name, line) in [("the mix, over unconfined", &*mix())].into_iter().chain(STEPS) {
            let words = ["sh", "-c", line];
            let mut contenders = [fixture.pinfold(&words), fixture.command(&words)];
            compare(name, MIX_PAIRS, contenders.each_mut().map(|it| it.current_dir(&folder)), time_alone);
        }
    });
}

pub fn measure_build(fixture: &Fixture) {
    with_rules(fixture, || {
        let contenders = [&mut fixture.pinfold(&BUILD), &mut fixture.command(&BUILD)];
        let measure = from_scratch(&fixture.sources, "target");
        compare("cargo build, over unconfined", BUILD_PAIRS, contenders, measure);
    });
}
