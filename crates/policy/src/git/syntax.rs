//! Git's config syntax, as `git-config(1)` gives it.

use std::iter::Peekable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// Lower case and without a dot, as is `key`.
    pub section: String,
    pub subsection: Option<Vec<u8>>,
    pub key: String,
    /// `None` for a bare key, which means true.
    pub value: Option<Vec<u8>>,
}

impl Setting {
    /// The full name, as `git config --list` prints it.
    pub fn name(&self) -> Vec<u8> {
        let (section, key) = (self.section.as_bytes(), self.key.as_bytes());
        match &self.subsection {
            Some(subsection) => [section, subsection, key].join(&b'.'),
            None if section.is_empty() => key.to_vec(),
            None => [section, key].join(&b'.'),
        }
    }
}

/// Git's own idea of white space within a line, which leaves out the form feed.
const BLANKS: &[u8] = b" \t\r";

/// `None` where git itself would refuse the file, or cut a name or value short at a NUL.
///
/// An unquoted tab or CR within a value is kept, though git before 2.45 reads it as a space.
pub fn parse(text: &[u8]) -> Option<Vec<Setting>> {
    if text.contains(&0) {
        return None;
    }
    // Each setting gets a copy of its header, which a huge header would make quadratic.
    let mut room = text.len().saturating_mul(64);
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let ends_line = |at: usize| text[at] == b'\r' && text.get(at + 1) == Some(&b'\n');
    let mut input = (0..text.len()).filter(|at| !ends_line(*at)).map(|at| text[at]).peekable();
    let mut settings = Vec::new();
    let mut header = (String::new(), None::<Vec<u8>>);
    while let Some(&byte) = input.peek() {
        match byte {
            b'#' | b';' => while input.next_if(|byte| *byte != b'\n').is_some() {},
            b'[' => header = parse_header(&mut input)?,
            _ if byte == b'\n' || BLANKS.contains(&byte) => drop(input.next()),
            _ if byte.is_ascii_alphabetic() => {
                let key = name(&mut input, b"-");
                while input.next_if(|byte| b" \t".contains(byte)).is_some() {}
                let value = match input.next() {
                    None | Some(b'\n') => None,
                    Some(b'=') => Some(parse_value(&mut input)?),
                    Some(_) => return None,
                };
                room = room.checked_sub(header.0.len() + header.1.as_ref().map_or(0, Vec::len))?;
                settings.push(Setting {
                    section: header.0.clone(),
                    subsection: header.1.clone(),
                    key,
                    value,
                });
            }
            _ => return None,
        }
    }
    Some(settings)
}

fn name(input: &mut Peekable<impl Iterator<Item = u8>>, also: &[u8]) -> String {
    std::iter::from_fn(|| input.next_if(|byte| byte.is_ascii_alphanumeric() || also.contains(byte)))
        .map(|byte| char::from(byte.to_ascii_lowercase()))
        .collect()
}

fn parse_header(input: &mut Peekable<impl Iterator<Item = u8>>) -> Option<(String, Option<Vec<u8>>)> {
    input.next();
    let section = name(input, b"-");
    // Git goes by the full name, so `[a.b]` means `[a "b"]`, and `[a.b "c"]` means `[a "b.c"]`.
    let dotted = input.next_if_eq(&b'.').map(|_| name(input, b"-.").into_bytes());
    if input.next_if_eq(&b']').is_some() {
        return (!section.is_empty() || dotted.is_some()).then_some((section, dotted));
    }
    input.next_if(|byte| BLANKS.contains(byte))?;
    while input.next_if(|byte| BLANKS.contains(byte)).is_some() {}
    input.next_if_eq(&b'"')?;
    let mut subsection = dotted.map(|start| [&start[..], b"."].concat()).unwrap_or_default();
    loop {
        match input.next_if(|byte| *byte != b'\n')? {
            b'"' => return input.next_if_eq(&b']').map(|_| (section, Some(subsection))),
            b'\\' => subsection.push(input.next_if(|byte| *byte != b'\n')?),
            byte => subsection.push(byte),
        }
    }
}

fn parse_value(input: &mut Peekable<impl Iterator<Item = u8>>) -> Option<Vec<u8>> {
    let mut value = Vec::new();
    // How much of `value` is more than trailing space.
    let mut solid = 0;
    let mut in_quotes = false;
    while let Some(byte) = input.next_if(|byte| *byte != b'\n') {
        match byte {
            b'#' | b';' if !in_quotes => break,
            _ if BLANKS.contains(&byte) && !in_quotes => {
                value.extend((!value.is_empty()).then_some(byte));
                continue;
            }
            b'"' => in_quotes = !in_quotes,
            b'\\' => match input.next() {
                None | Some(b'\n') => {}
                Some(b'n') => value.push(b'\n'),
                Some(b't') => value.push(b'\t'),
                Some(b'b') => value.push(0x08),
                Some(byte @ (b'"' | b'\\')) => value.push(byte),
                Some(_) => return None,
            },
            _ => value.push(byte),
        }
        solid = value.len();
    }
    while input.next_if(|byte| *byte != b'\n').is_some() {}
    value.truncate(solid);
    (!in_quotes).then_some(value)
}

pub fn print(settings: &[Setting]) -> Vec<u8> {
    fn push_quoted(text: &mut Vec<u8>, raw: &[u8]) {
        text.push(b'"');
        for byte in raw {
            match byte {
                b'"' | b'\\' => text.extend([b'\\', *byte]),
                b'\n' => text.extend(b"\\n"),
                _ => text.push(*byte),
            }
        }
        text.push(b'"');
    }
    let mut text = Vec::new();
    let mut header = ("", &None);
    for setting in settings {
        if header != (&setting.section, &setting.subsection) {
            header = (&setting.section, &setting.subsection);
            text.extend(format!("[{}", setting.section).bytes());
            if let Some(subsection) = &setting.subsection {
                text.push(b' ');
                push_quoted(&mut text, subsection);
            }
            text.extend(b"]\n");
        }
        text.extend(format!("\t{}", setting.key).bytes());
        if let Some(value) = &setting.value {
            text.extend(b" = ");
            push_quoted(&mut text, value);
        }
        text.push(b'\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn values_are_read_as_git_reads_them() {
        let text = b"\xef\xbb\xbf# note\r\n[Core] HooksPath = \"~/my hooks\"  ; why\r\n\
                     [includeIf \"gitdir:~/w\\\"/\"]\n path=a\\\n b \n flag\n";
        let read: Vec<_> = parse(text).unwrap().into_iter().map(|s| (s.section, s.key, s.value)).collect();
        let expected = [
            ("core", "hookspath", Some(&b"~/my hooks"[..])),
            ("includeif", "path", Some(b"a b")),
            ("includeif", "flag", None),
        ];
        assert_eq!(
            read,
            expected.map(|(section, key, value)| (section.into(), key.into(), value.map(Vec::from)))
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]
        #[test]
        fn printing_keeps_what_was_parsed(text in r#"(\[[a-c.]{1,3}( "[a\\" ]{0,4}")?\]|[a-c]{1,2}( ?=[a "\\#nt\t\r]{0,8})?|\n|\n){0,8}"#) {
            if let Some(settings) = parse(text.as_bytes()) {
                prop_assert_eq!(parse(&print(&settings)), Some(settings));
            }
        }
    }
}
