//! A profile's rules as data. All their text is static, so a path can enter only as a path, and a port as a number.

use pinfold_policy::RealPath;

pub(super) struct Section {
    pub title: &'static str,
    pub rules: Vec<Rule>,
}

pub(super) struct Rule {
    pub allows: bool,
    /// Their names, with spaces between.
    pub operations: &'static str,
    /// Any one of them must match. With none, the rule holds wherever no filtered one does.
    pub filters: Vec<Filter>,
}

pub(super) enum Filter {
    Path(RealPath),
    /// The path and all below it.
    Tree(RealPath),
    /// Any of these folders, with any of these regular expressions for the whole rest of a path in it.
    Below(Vec<RealPath>, Vec<&'static str>),
    /// A kind of name, such as `global-name`, and the name.
    Named(&'static str, &'static str),
    /// The name for one bit of the run's id.
    SignBit(u32),
    /// A filter in the profile's own language.
    Plain(&'static str),
    /// `local` or `remote`, and a filter for that end's path.
    UnixSocket(&'static str, Box<Filter>),
    /// `tcp`, `tcp4` or `tcp6`, and a port to connect to at any address of this machine. Seatbelt can say no less.
    HostPort(&'static str, u16),
    /// A TCP port to listen on, at any address: `localhost` would keep no other machine out, and would refuse a
    /// socket that serves both versions of IP.
    OwnPort(u16),
    All(Vec<Filter>),
    Not(Box<Filter>),
}

pub(super) fn allow(operations: &'static str, filters: impl IntoIterator<Item = Filter>) -> Option<Rule> {
    Rule::filtered(true, operations, filters)
}

pub(super) fn deny(operations: &'static str, filters: impl IntoIterator<Item = Filter>) -> Option<Rule> {
    Rule::filtered(false, operations, filters)
}

pub(super) fn allow_by_default(operations: &'static str) -> Option<Rule> {
    Some(Rule { allows: true, operations, filters: Vec::new() })
}

pub(super) fn deny_by_default(operations: &'static str) -> Option<Rule> {
    Some(Rule { allows: false, operations, filters: Vec::new() })
}

/// One filter for each word of `names`.
pub(super) fn named(kind: &'static str, names: &'static str) -> impl Iterator<Item = Filter> {
    names.split_ascii_whitespace().map(move |name| Filter::Named(kind, name))
}

impl Rule {
    /// `None` for an empty list, which Seatbelt would take to match everything.
    pub fn filtered(
        allows: bool,
        operations: &'static str,
        filters: impl IntoIterator<Item = Filter>,
    ) -> Option<Self> {
        let filters: Vec<_> = filters.into_iter().collect();
        (!filters.is_empty()).then_some(Self { allows, operations, filters })
    }
}

impl Section {
    pub fn new(title: &'static str, rules: impl IntoIterator<Item = Option<Rule>>) -> Self {
        Self { title, rules: rules.into_iter().flatten().collect() }
    }
}
