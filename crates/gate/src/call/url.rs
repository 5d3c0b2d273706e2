//! The host that a URL leads to, as a browser's parser finds it. A full parser would slow every launch.

use std::net::{Ipv4Addr, Ipv6Addr};

use percent_encoding::percent_decode_str;

/// JavaScript's white space, on which the agents split and trim.
pub fn is_space(c: char) -> bool {
    c == '\u{feff}' || c.is_whitespace() && c != '\u{85}'
}

/// The web addresses among other words.
pub fn in_prose(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| word.contains("://")).filter_map(|word| {
        let lower = word.to_ascii_lowercase();
        let start = ["http:", "https:"].iter().filter_map(|scheme| lower.find(scheme)).min()?;
        let is_address = word[start..].contains('[');
        Some(word[start..].trim_end_matches(|c: char| !(c.is_alphanumeric() || c == ']' && is_address)))
    })
}

/// With its `%XX` escapes undone. `None` if that leaves no text.
pub fn decoded(text: &str) -> Option<String> {
    // The crate would leave a bad escape as it is.
    let is_escape =
        |rest: &str| rest.get(..2).is_some_and(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()));
    let is_sound = text.split('%').skip(1).all(is_escape);
    Some(percent_decode_str(text).decode_utf8().ok().filter(|_| is_sound)?.into())
}

/// Two where parsers disagree. `None` also for a host that is not ASCII, which could be mapped to any other.
pub fn hosts(url: &str) -> Option<Vec<String>> {
    let url = url.trim_matches(|c| c <= ' ').replace(['\t', '\n', '\r'], "");
    let is_scheme = |scheme: &str, rest: &str| {
        let is_web = ["http", "https", "ws", "wss", "ftp"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
        is_web
            || rest.starts_with("//")
                && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let rest = match url.split_once(':') {
        Some((scheme, _)) if scheme.eq_ignore_ascii_case("file") => return None,
        Some((scheme, rest)) if is_scheme(scheme, rest) => rest,
        _ => &url,
    };
    let authority = rest.trim_start_matches(['/', '\\']).split(['/', '?', '#']).next()?;
    let mut hosts = vec![host(authority.split('\\').next()?)?];
    // Python's parser does not end the host at a backslash.
    hosts.extend(host(authority).filter(|other| *other != hosts[0]));
    Some(hosts)
}

/// In the one spelling by which hosts are compared.
pub fn host(authority: &str) -> Option<String> {
    let place = authority.rsplit('@').next()?;
    if let Some(address) = place.strip_prefix('[') {
        let address = address.split_once(']')?.0.parse::<Ipv6Addr>().ok()?;
        return Some(address.to_canonical().to_string());
    }
    let name = decoded(place.split(':').next()?)?.to_ascii_lowercase();
    let name = name.trim_end_matches('.');
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    is_plain.then(|| address(name).map_or_else(|| name.to_owned(), |address| address.to_string()))
}

/// An IPv4 address may have fewer than four numbers, each in any of three bases.
fn address(name: &str) -> Option<Ipv4Addr> {
    let number = |text: &str| match (text.strip_prefix("0x"), text.starts_with('0')) {
        (Some(""), _) => Some(0),
        (Some(digits), _) => u32::from_str_radix(digits, 16).ok(),
        (None, is_octal) => u32::from_str_radix(text, if is_octal { 8 } else { 10 }).ok(),
    };
    let numbers = name.split('.').map(number).collect::<Option<Vec<_>>>()?;
    let (last, first) = numbers.split_last().filter(|(_, first)| first.len() < 4)?;
    let mut bytes = last.to_be_bytes();
    for (byte, number) in bytes.iter_mut().zip(first) {
        *byte = u8::try_from(*number).ok().filter(|_| *byte == 0)?;
    }
    Some(bytes.into())
}
