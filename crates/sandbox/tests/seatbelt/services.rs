//! What is not a file: services, processes, the sign, and the guarantees.

use pinfold_policy::{Guarantee, Level, Settings};
use pinfold_sandbox::seatbelt::{lower_guarantees, sign};

use crate::evaluator::Subject::{File, Named};
use crate::mac::{APP, ID, Mac, confine};

#[test]
fn the_keychain_needs_its_grant_for_both_files_and_services() {
    for keychain in [false, true] {
        let seatbelt = confine(APP, Settings { keychain: Some(keychain), ..Settings::default() }).seatbelt;
        assert_eq!(seatbelt.reads("/Users/me/Library/Keychains/login.keychain-db"), keychain);
        assert_eq!(seatbelt.writes("/Users/me/Library/Keychains/login.keychain-db"), keychain);
        for service in ["com.apple.secd", "com.apple.securityd.xpc"] {
            assert_eq!(seatbelt.allows("mach-lookup", Named("global-name", service)), keychain, "{service}");
        }
    }
}

#[test]
fn no_service_starts_a_program_or_reads_home_for_the_command() {
    let seatbelt = confine(APP, Settings::default()).seatbelt;
    assert!(seatbelt.allows("mach-lookup", Named("global-name", "com.apple.trustd.agent")));
    for service in
        ["coreservices.launchservicesd", "coreservices.appleevents", "cfprefsd.agent", "pasteboard.1"]
    {
        assert!(
            !seatbelt.allows("mach-lookup", Named("global-name", &format!("com.apple.{service}"))),
            "{service}"
        );
    }
    for operation in ["lsopen", "appleevent-send", "job-creation"] {
        assert!(!seatbelt.allows(operation, File("/Applications/Terminal.app")), "{operation}");
    }
    assert!(seatbelt.allows("system-fcntl", Named("fcntl-command", "3")));
    assert!(!seatbelt.allows("system-fcntl", Named("fcntl-command", "80")));
}

#[test]
fn outside_processes_cannot_be_signalled_or_read() {
    let seatbelt = confine(APP, Settings::default()).seatbelt;
    for operation in ["signal", "process-info-pidinfo", "mach-priv-task-port"] {
        assert!(seatbelt.allows(operation, Named("target", "same-sandbox")), "{operation}");
        assert!(!seatbelt.allows(operation, Named("target", "others")), "{operation}");
    }
    assert!(seatbelt.allows("sysctl-read", Named("sysctl-name", "hw.ncpu")));
    assert!(!seatbelt.allows("sysctl-read", Named("sysctl-name", "kern.procargs2")));
}

#[test]
fn the_sign_tells_the_run_and_no_other_profile_shows_one() {
    let seatbelt = confine(APP, Settings::default()).seatbelt;
    assert_eq!(sign::read(|name| Some(seatbelt.allows("mach-lookup", Named("global-name", name)))), Some(ID));
    for answer in [Some(true), Some(false), None] {
        assert_eq!(sign::read(|_| answer), None);
    }
}

#[test]
fn processes_and_git_fall_short_and_so_do_deny_rules() {
    let shortfalls = |denies_programs| {
        let mut mac = Mac::new();
        mac.denies_programs = denies_programs;
        let policy = mac.confine(APP, &Settings::default()).unwrap().policy;
        let mut guarantees = policy.guarantees.clone();
        lower_guarantees(&policy, &mut guarantees);
        let levels = guarantees.iter().map(|(name, status)| (name, status.level));
        levels.filter(|(_, level)| *level != Level::Enforced).collect::<Vec<_>>()
    };
    let always = [(Guarantee::Git, Level::Partial), (Guarantee::Processes, Level::Partial)];
    assert_eq!(shortfalls(false), always);
    assert_eq!(shortfalls(true), [&always[..], &[(Guarantee::Commands, Level::None)]].concat());
}
