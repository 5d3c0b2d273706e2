//! Real agents against a scripted model. `scripts/test` installs them and runs this.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

/// Makes a test of each function, for each agent.
macro_rules! for_each_agent {
    ([$($agent:ident $module:ident),*] $tests:tt) => {$(
        mod $module {
            for_each_agent!($agent $tests);
        }
    )*};
    ($agent:ident [$($test:ident),*]) => {$(
        #[test]
        fn $test() {
            super::$test(super::Agent::$agent);
        }
    )*};
}

mod driver;
mod installed_hook;
mod lent_keys;
mod profiles;
mod tasks;
