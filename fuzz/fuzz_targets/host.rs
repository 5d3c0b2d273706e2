//! Reads any text as a rule, a destination and a port, and resolves none of it. From the repository's root:
//!
//! ```sh
//! RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none --debug-assertions host -- \
//!     -dict=fuzz/host.dict -max_total_time=60 -timeout=5
//! ```
#![no_main]

use pinfold_policy::network::{Destination, HostName, HostRule, Network, Port};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(rule) = text.parse::<HostRule>() {
        assert_eq!(rule.to_string().parse(), Ok(rule.clone()));
        assert_eq!(text.to_ascii_uppercase().parse(), Ok(rule));
    }
    if let Ok(port) = text.parse::<Port>() {
        assert_ne!(port.0, 0);
        assert_eq!(port.0.to_string(), text.trim().trim_start_matches('0'));
    }
    if let Ok(to) = Destination::parse(text, Some(443)) {
        assert_eq!(Destination::parse(&to.to_string(), None), Ok(to.clone()));
        assert_eq!(Destination::parse(&text.to_ascii_uppercase(), Some(443)), Ok(to.clone()));
        assert_one_spelling(&to.host);
        assert_covered_by_its_own_rule(&to);
    }
});

fn assert_one_spelling(host: &HostName) {
    match host {
        HostName::Address(address) => assert_eq!(*address, address.to_canonical()),
        HostName::Name(name) => {
            assert!(name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.')));
            assert!(name.len() <= 253 && name.split('.').all(|label| (1..=63).contains(&label.len())));
            let is_number = |label: &str| {
                let (digits, radix) = label.strip_prefix("0x").map_or((label, 10), |digits| (digits, 16));
                digits.chars().all(|digit| digit.is_digit(radix))
            };
            assert!(!name.split('.').all(is_number), "a resolver would take it for an address");
            assert_eq!(format!("{name}.").parse().as_ref(), Ok(host));
        }
    }
}

fn assert_covered_by_its_own_rule(to: &Destination) {
    let rule: HostRule = to.to_string().parse().unwrap();
    assert!(rule.covers(to) && !rule.covers(&Destination { port: to.port ^ 1, ..to.clone() }));
    assert!(!format!("*.{to}").parse::<HostRule>().is_ok_and(|below| below.covers(to)));
    let refusal = Network::default().check_name(to).unwrap_err();
    assert!(refusal.to_string().bytes().all(|byte| matches!(byte, b' '..=b'~')));
    if let Some(named) = refusal.mend.to_string().strip_prefix("--allow-host ") {
        assert!(named.trim_matches('\'').parse::<HostRule>().unwrap().covers(to));
    }
}
