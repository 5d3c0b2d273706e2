use proptest::prelude::*;

use super::*;

fn allowing(rules: &[&str]) -> Network {
    let hosts = rules.iter().map(|rule| rule.parse().unwrap()).collect();
    Network { mode: Mode::Allowlist, hosts, ..Network::default() }
}

fn to(text: &str) -> Destination {
    Destination::parse(text, None).unwrap()
}

#[test]
fn a_host_is_understood_as_people_type_and_paste_it() {
    for (given, expected) in [
        (" Example.TEST. ", "example.test"),
        ("EXAMPLE.test.:08080", "example.test:8080"),
        ("*.Example.test.:22", "*.example.test:22"),
        ("HTTPS://me:p@ss@Example.test/a@b?c=1,2#d", "example.test:443"),
        ("http://example.test", "example.test:80"),
        ("sparse+https://example.test:8443/index/", "example.test:8443"),
        ("git+ssh://git@example.test/a.git", "example.test:22"),
        ("example.test/simple/", "example.test"),
        ("_a.xn--bcher-kva.test", "_a.xn--bcher-kva.test"),
        ("::1", "[::1]"),
        ("http://[2001:DB8:0::1]:81/", "[2001:db8::1]:81"),
        ("[::ffff:10.0.0.1]:81", "10.0.0.1:81"),
    ] {
        assert_eq!(given.parse::<HostRule>().map(|rule| rule.to_string()), Ok(expected.into()), "{given}");
    }
}

#[test]
fn a_malformed_host_is_refused_with_its_cause() {
    use Malformed::*;
    let (long_label, long_name) = ("a".repeat(64), "a.".repeat(127) + "a");
    let cases: [(_, &[&str]); 15] = [
        (Empty, &["", ".", ":80", "https://", "*."]),
        (Character, &["a$b.test", "-a.test", "a\0.test", "a%2e.test", r"https://a.test\@b.test"]),
        (EmptyLabel, &[".a.test", "a..test", "a.test.."]),
        (TooLong, &[&long_label, &long_name]),
        (NotAscii, &["bücher.test", "\u{feff}a.test", "\u{212a}.test"]),
        (Ipv4, &["127.1", "2130706433", "0x7f000001", "010.0.0.1", "1.2.3.256", "a.1"]),
        (OnlyPort, &["8080"]),
        (Url, &["https//a.test"]),
        (Ipv6, &["[::1", "[a.test]", "fe80::1%eth0", "a.test:80:80", "[10.0.0.1]"]),
        (Port, &["a.test:", "a.test:0", "a.test:65536", "a.test:+80", "a.test:https", "a.test:*"]),
        (Wildcard, &["*", "*:443", "*a.test", "a.*.test", "*.*.test", "*.10.0.0.1"]),
        (
            List,
            &[
                "a.test,b.test",
                "a.test b.test",
                "a.test\nb.test",
                "https://a.test/,https://b.test/",
                "a.test/,b.test",
                "https://a.test/?x,https://b.test",
            ],
        ),
        (Subnet, &["10.0.0.0/8", "fc00::/7"]),
        (Login, &["git@a.test:me/app.git"]),
        (Scheme, &["ftp://a.test"]),
    ];
    for (cause, texts) in cases {
        texts.iter().for_each(|text| assert_eq!(text.parse::<HostRule>(), Err(cause), "{text:?}"));
    }
}

#[test]
fn a_port_stands_alone() {
    assert_eq!(" 5432 ".parse(), Ok(Port(5432)));
    for text in ["", "0", "65536", "-1", "http"] {
        assert_eq!(text.parse::<Port>(), Err(Malformed::Port), "{text}");
    }
    for text in ["8080:80", "http://localhost:3000", "3000-3010", "1,2", "53/udp"] {
        assert_eq!(text.parse::<Port>(), Err(Malformed::PortAlone), "{text}");
    }
}

#[test]
fn wildcards_match_whole_labels_and_ports_count() {
    let network = allowing(&["*.a.test", "b.test:22"]);
    for allowed in ["x.a.test:80", "x.y.A.test.:443", "b.test:22"] {
        assert_eq!(network.check_name(&to(allowed)), Ok(()));
        assert!(allowing(&[]).check_name(&to(allowed)).is_err());
    }
    for (refused, mend) in [
        ("a.test:443", "--allow-host a.test"),
        ("xa.test:80", "--allow-host xa.test"),
        ("x.a.test.c.test:443", "--allow-host x.a.test.c.test"),
        ("x.a.test:8443", "--allow-host x.a.test:8443"),
        ("b.test:443", "--allow-host b.test"),
        ("x.b.test:22", "--allow-host x.b.test:22"),
        ("[2001:db8::1]:443", "--allow-host '[2001:db8::1]'"),
        ("localhost:5432", "--allow-port 5432"),
    ] {
        assert_eq!(network.check_name(&to(refused)).unwrap_err().mend.to_string(), mend);
    }
}

#[test]
fn a_name_leads_inwards_only_where_that_was_allowed() {
    let dials = |rules: &[&str], address: &str| {
        allowing(rules).check_addresses(&to("x.a.test:443"), &[address.parse().unwrap()]).is_ok()
    };
    let inward = "127.0.0.1 127.9.9.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1 64:ff9b::7f00:1 169.254.1.1 fe80::1 \
                  2002:a9fe:101:: fd00:ec2::254 100.100.100.200 224.0.0.1";
    for address in inward.split_whitespace() {
        let rule = HostName::Address(address.parse::<IpAddr>().unwrap().to_canonical());
        assert!(!dials(&["x.a.test", &format!("{rule}:444")], address), "{address}");
        assert!(dials(&["x.a.test", &format!("{rule}:443")], address), "{address}");
    }
    for address in ["10.0.0.1", "172.31.0.1", "192.168.0.1", "100.64.0.1", "fd12::1", "::ffff:10.0.0.1"] {
        assert!(!dials(&["*.a.test", "x.a.test:22"], address), "{address}");
        assert!(dials(&["x.a.test"], address) && dials(&["*.a.test", address], address), "{address}");
    }
    assert!(dials(&["*.a.test"], "203.0.113.7") && dials(&["*.a.test"], "2001:db8::7"));
}

#[test]
fn of_several_addresses_only_the_allowed_are_dialled() {
    let found = ["127.0.0.1", "203.0.113.7"].map(|address| address.parse().unwrap());
    let dialled = allowing(&["a.test"]).check_addresses(&to("a.test:80"), &found);
    assert_eq!(dialled, Ok(vec!["203.0.113.7:80".parse().unwrap()]));
}

proptest! {
    #![proptest_config(crate::seeded(4000))]
    #[test]
    fn a_rule_is_printed_as_it_is_read(text in r"(http://|ssh://|\*\.)?[aA0x1.:@/\[\]*% é-]{0,10}") {
        if let Ok(rule) = text.parse::<HostRule>() {
            prop_assert_eq!(rule.to_string().parse(), Ok(rule));
        }
    }

    #[test]
    fn the_flag_that_a_refusal_names_allows_its_host(text in r"([aA0x1.-]{1,8}|\[[0-9a:]{2,6}\]):(80|443|[0-9]{1,5})") {
        if let Ok(to) = Destination::parse(&text, None) {
            let mend = allowing(&[]).check_name(&to).unwrap_err().mend.to_string();
            let rule = mend.strip_prefix("--allow-host ").map_or(to.to_string(), |rule| rule.replace('\'', ""));
            prop_assert_eq!(allowing(&[&rule]).check_name(&to), Ok(()));
        }
    }
}
