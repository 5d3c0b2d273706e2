//! Backslash escapes, as in `$'...'`, `printf` and `echo -e`.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    AnsiC,
    Printf,
    Echo,
}

/// The result has no NUL: it ends a `$'...'`, and a shell drops it from its input.
pub fn decode(text: &str, kind: Escapes) -> String {
    let mut decoded = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let Some(byte) = take(&mut rest) {
        match (byte, rest.first()) {
            (b'\\', Some(b'c')) if kind == Escapes::Echo => break,
            (b'\\', Some(&letter)) => decode_escape(letter, &mut rest, kind, &mut decoded),
            _ => decoded.push(byte),
        }
    }
    match decoded.iter().position(|&byte| byte == 0) {
        Some(end) if kind == Escapes::AnsiC => decoded.truncate(end),
        _ => decoded.retain(|&byte| byte != 0),
    }
    String::from_utf8_lossy(&decoded).into_owned()
}

fn decode_escape(letter: u8, rest: &mut &[u8], kind: Escapes, decoded: &mut Vec<u8>) {
    if matches!(letter, b'0'..=b'7') {
        let most_digits = if kind == Escapes::Echo && letter == b'0' { 4 } else { 3 };
        return decoded.push(take_number(rest, 8, most_digits) as u8);
    }
    take(rest);
    let has_digits = rest.first().is_some_and(u8::is_ascii_hexdigit);
    let byte = match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b'e' | b'E' => 0x1b,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 0x0b,
        b'\\' => letter,
        b'\'' | b'"' | b'?' if kind != Escapes::Echo => letter,
        b'c' if kind == Escapes::AnsiC && !rest.is_empty() => take(rest).unwrap_or(0) & 0x1f,
        b'x' if has_digits => take_number(rest, 16, 2) as u8,
        b'x' if kind == Escapes::AnsiC && rest.starts_with(b"{") => {
            take(rest);
            let number = take_number(rest, 16, usize::MAX);
            *rest = rest.strip_prefix(b"}").unwrap_or(rest);
            number as u8
        }
        b'u' | b'U' if has_digits => {
            let number = take_number(rest, 16, if letter == b'u' { 4 } else { 8 });
            let character = char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER);
            return decoded.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        _ => return decoded.extend([b'\\', letter]),
    };
    decoded.push(byte);
}

fn take(rest: &mut &[u8]) -> Option<u8> {
    rest.split_off_first().copied()
}

fn take_number(rest: &mut &[u8], radix: u32, most_digits: usize) -> u32 {
    let mut number = 0_u32;
    for _ in 0..most_digits {
        let Some(digit) = rest.first().and_then(|&byte| char::from(byte).to_digit(radix)) else { break };
        number = number.wrapping_mul(radix).wrapping_add(digit);
        take(rest);
    }
    number
}
