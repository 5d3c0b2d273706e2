//! ssh's config, as far as is needed to copy the user's host aliases and nothing else.

/// These say where a host is, and how to know it and log in. None names a program or holds a password.
const KEPT: &str = "\
    addressfamily canonicaldomains canonicalizehostname certificatefile checkhostip ciphers compression \
    connectionattempts connecttimeout hashknownhosts host hostkeyalgorithms hostkeyalias hostname identitiesonly \
    identityagent identityfile ipqos kexalgorithms loglevel macs match port preferredauthentications proxyjump \
    pubkeyacceptedalgorithms pubkeyacceptedkeytypes serveralivecountmax serveraliveinterval stricthostkeychecking \
    user userknownhostsfile";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    /// In lower case.
    pub keyword: String,
    pub words: Vec<String>,
}

impl Line {
    pub fn new(keyword: &str, word: &str) -> Self {
        Self { keyword: keyword.into(), words: vec![word.into()] }
    }

    pub fn starts_block(&self) -> bool {
        matches!(&*self.keyword, "host" | "match")
    }

    pub fn is_kept(&self) -> bool {
        let runs_program = |word: &str| word.trim_start_matches('!').split('=').next() == Some("exec");
        let words = || self.words.iter().map(|word| word.to_ascii_lowercase());
        KEPT.split_ascii_whitespace().any(|kept| kept == self.keyword)
            && !(self.keyword == "match" && words().any(|word| runs_program(&word) || word == "!all"))
    }

    /// Whether it says that the host is reached with no proxy or jump.
    pub fn is_direct(&self) -> bool {
        matches!(&*self.keyword, "proxycommand" | "proxyjump")
            && matches!(&self.words[..], [word] if word.eq_ignore_ascii_case("none"))
    }

    /// `ProxyCommand ssh -W %h:%p HOST` is the older way to write `ProxyJump HOST`.
    pub fn as_jump(&self) -> Option<Self> {
        let words = self.words.iter().map(String::as_str).filter(|word| *word != "-q");
        match Vec::from_iter(words)[..] {
            ["ssh", "-W", "%h:%p" | "[%h]:%p", host] | ["ssh", host, "-W", "%h:%p" | "[%h]:%p"] => {
                (self.keyword == "proxycommand" && !host.starts_with('-'))
                    .then(|| Self::new("proxyjump", host))
            }
            _ => None,
        }
    }

    /// The block that holds only where `outer` does too, as one in a file that `outer` includes.
    pub fn within(&self, outer: &Self) -> Self {
        match outer.criteria() {
            outer if outer.is_empty() => self.clone(),
            outer => Self { keyword: "match".into(), words: [outer, self.criteria()].concat() },
        }
    }

    /// A block's conditions, as `Match` spells them.
    fn criteria(&self) -> Vec<String> {
        let is_among = |word: &String, among: &[&str]| among.iter().any(|one| word.eq_ignore_ascii_case(one));
        match self.words.split_last() {
            _ if self.keyword == "host" => vec!["originalhost".into(), self.words.join(",")],
            // It stands beside no other condition than these.
            Some((last, rest))
                if is_among(last, &["all"])
                    && rest.iter().all(|word| is_among(word, &["canonical", "final"])) =>
            {
                rest.into()
            }
            _ => self.words.clone(),
        }
    }

    pub fn print(&self) -> String {
        let is_special = |c: char| c.is_whitespace() || "\"'\\#".contains(c);
        let quoted = |word: &String| match word.is_empty() || word.contains(is_special) {
            true => format!(" \"{}\"", word.replace('\\', r"\\").replace('"', "\\\"")),
            false => format!(" {word}"),
        };
        // A first `=` is read as the separator.
        let separator = if self.words.first().is_some_and(|word| word.starts_with('=')) { " =" } else { "" };
        format!("{}{separator}{}\n", self.keyword, self.words.iter().map(quoted).collect::<String>())
    }
}

/// Comments are left out, as are lines that ssh would reject.
pub(crate) fn parse(text: &str) -> impl Iterator<Item = Line> {
    text.lines().filter_map(|line| {
        let (keyword, rest) = line.trim().split_once([' ', '\t', '='])?;
        let rest = rest.trim_start();
        let words = split(rest.strip_prefix('=').unwrap_or(rest)).filter(|words| !words.is_empty())?;
        (!keyword.starts_with('#')).then(|| Line { keyword: keyword.to_ascii_lowercase(), words })
    })
}

/// `None` if a quote is left open.
fn split(text: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        match (c, quote) {
            (' ' | '\t', None) => words.extend(word.take()),
            ('#', None) if word.is_none() => break,
            ('"' | '\'', None) => (quote, word) = (Some(c), Some(word.unwrap_or_default())),
            _ if Some(c) == quote => quote = None,
            _ => {
                let is_escaped =
                    |next: &char| c == '\\' && ("\"'\\".contains(*next) || *next == ' ' && quote.is_none());
                word.get_or_insert_default().push(characters.next_if(is_escaped).unwrap_or(c));
            }
        }
    }
    quote.is_none().then(|| words.into_iter().chain(word).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn aliases_are_kept_in_any_layout_and_the_rest_is_not() {
        let given = "# DUMMY\r\nHOST a b # DUMMY\r\n\tHostName=a.test\n Port = 22\nIdentityFile '~/my key'\n\
                     ProxyCommand login DUMMY\nSetEnv T=DUMMY\nMatch !Exec \"DUMMY\"\nUser \"open DUMMY\n";
        let kept: String = parse(given).filter(Line::is_kept).map(|line| line.print()).collect();
        assert_eq!(kept, "host a b\nhostname a.test\nport 22\nidentityfile \"~/my key\"\n");
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]
        #[test]
        fn a_printed_line_reads_the_same(text in "user [a= \u{a0}\t\"'\\\\#]{0,12}") {
            for line in parse(&text) {
                prop_assert_eq!(parse(&line.print()).collect::<Vec<_>>(), [line]);
            }
        }
    }
}
