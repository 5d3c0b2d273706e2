//! Brace expansion, with bash's rules for which braces pair up.

use super::budget::{self, Budget};
use super::syntax::{Piece, RawWord};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Atom {
    Bare(char),
    /// The index of a piece that is quoted or expanded.
    Piece(usize),
}

use Atom::Bare;

type Words = Vec<Vec<Atom>>;

pub fn may_expand(pieces: &[Piece]) -> bool {
    let has =
        |pattern| pieces.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains(pattern)));
    has("{") && has("}") && (has(",") || has(".."))
}

/// Such a word hides no code, so a loop over `{1..1000000}` need not be expanded.
pub fn yields_only_names(pieces: &[Piece]) -> bool {
    let is_tame = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"{},./_-".contains(&byte);
    matches!(pieces, [Piece::Bare(text)] if text.bytes().all(is_tame))
}

/// `None` past the limits, and where the braces put code together.
pub fn expand(pieces: &[Piece], budget: &mut Budget) -> Option<Vec<Vec<Piece>>> {
    let mut atoms = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Bare(text) => atoms.extend(text.chars().map(Bare)),
            _ => atoms.push(Atom::Piece(index)),
        }
    }
    let words = expand_atoms(&atoms, 0, budget)?;
    if words.iter().any(|word| makes_code(word)) {
        return None;
    }
    let length = |atom: &Atom| match *atom {
        Bare(character) => character.len_utf8(),
        Atom::Piece(index) => match &pieces[index] {
            Piece::Bare(text) | Piece::Quoted(text) => text.len().max(1),
            Piece::Expansion(part) => budget::length(part),
        },
    };
    let bytes = words.iter().flatten().map(length).fold(words.len(), usize::saturating_add);
    let words = words.iter().filter(|word| !word.is_empty());
    budget.spend_bytes(bytes).then(|| words.map(|word| assemble(word, pieces)).collect())
}

/// Other expansions come later, so `{$,}{x}` is `${x}`, and `{Z..a}` passes a backtick and a backslash.
fn makes_code(atoms: &[Atom]) -> bool {
    atoms.windows(2).any(|pair| matches!(pair, [Bare('$'), Bare('{' | '[')] | [Bare('`' | '\\'), _]))
}

/// Bash's brace expansion takes nested double quotes for the end of the outer ones, and expands what is in them.
pub fn may_expand_in_nested_quotes(text: &str) -> bool {
    let Some((_, inside)) = text.split_once('"') else { return false };
    let opener = inside.match_indices('{').find(|(at, _)| !inside[..*at].ends_with('$'));
    opener.is_some_and(|(at, _)| inside[at..].contains(',') || inside[at..].contains(".."))
}

fn assemble(atoms: &[Atom], pieces: &[Piece]) -> Vec<Piece> {
    let mut word = RawWord::default();
    for (at, atom) in atoms.iter().enumerate() {
        match *atom {
            Bare('$') if at + 1 < atoms.len() => word.push_unknown(true),
            Bare('`' | '\\') => word.push_unknown(true),
            Bare(character) => word.push_bare(character.encode_utf8(&mut [0; 4])),
            Atom::Piece(index) => word.pieces.push(pieces[index].clone()),
        }
    }
    word.pieces
}

fn expand_atoms(mut rest: &[Atom], depth: usize, budget: &mut Budget) -> Option<Words> {
    budget.allows_depth(depth).then_some(())?;
    let mut words = vec![Vec::new()];
    let mut from = 0;
    while let Some(open) = (from..rest.len()).find(|&at| rest[at] == Bare('{')) {
        from = open + 1;
        if open == 0 && rest.get(1) == Some(&Bare('}')) {
            continue;
        }
        let length = length_inside(&rest[from..]);
        budget.spend_work(length.unwrap_or(rest.len() - from)).then_some(())?;
        let Some(length) = length else { continue };
        let inside = &rest[from..from + length];
        let choices = if inside.contains(&Bare(',')) {
            alternatives(inside, depth, budget)?
        } else if let Some(sequence) = Sequence::read(inside) {
            sequence.words(budget)?
        } else {
            vec![rest[open..=from + length].to_vec()]
        };
        words = product(&words, &rest[..open], &choices, budget)?;
        (rest, from) = (&rest[from + length + 1..], 0);
    }
    if rest.is_empty() { Some(words) } else { product(&words, rest, &[Vec::new()], budget) }
}

/// A `}` closes only after a comma or two dots.
fn length_inside(atoms: &[Atom]) -> Option<usize> {
    let (mut level, mut has_separator) = (0_usize, false);
    for at in 0..atoms.len() {
        match atoms[at..] {
            [Bare('}'), ..] if level == 0 && has_separator => return Some(at),
            [Bare('}'), ..] => level = level.saturating_sub(1),
            [Bare('{'), ..] => level += 1,
            [Bare('.'), Bare('.'), Bare('}'), ..] => {}
            [Bare(','), ..] | [Bare('.'), Bare('.'), ..] => has_separator |= level == 0,
            _ => {}
        }
    }
    None
}

fn alternatives(inside: &[Atom], depth: usize, budget: &mut Budget) -> Option<Words> {
    let mut level = 0_usize;
    let separates = |atom: &Atom| {
        match atom {
            Bare('{') => level += 1,
            Bare('}') => level = level.saturating_sub(1),
            _ => {}
        }
        level == 0 && *atom == Bare(',')
    };
    let mut words = Vec::new();
    for alternative in inside.split(separates) {
        words.append(&mut expand_atoms(alternative, depth + 1, budget)?);
    }
    Some(words)
}

fn product(starts: &[Vec<Atom>], middle: &[Atom], ends: &[Vec<Atom>], budget: &mut Budget) -> Option<Words> {
    let size = |words: &[Vec<Atom>], extra| words.iter().map(|word| word.len() + extra).sum::<usize>();
    let of_starts = size(starts, middle.len() + 4).saturating_mul(ends.len());
    budget.spend_work(of_starts.saturating_add(size(ends, 0).saturating_mul(starts.len()))).then_some(())?;
    Some(starts.iter().flat_map(|start| ends.iter().map(move |end| [start, middle, end].concat())).collect())
}

struct Sequence {
    first: i64,
    last: i64,
    step: u64,
    /// `None` for letters.
    width: Option<usize>,
}

impl Sequence {
    fn read(inside: &[Atom]) -> Option<Self> {
        let characters = inside.iter().map(|atom| if let Bare(it) = atom { Some(*it) } else { None });
        let text: String = characters.collect::<Option<_>>()?;
        let mut fields = text.splitn(3, "..");
        let (first, last) = (fields.next()?, fields.next()?);
        let step = fields.next().map_or(Ok(1), str::parse::<i64>).ok()?.unsigned_abs().max(1);
        if let ([first], [last]) = (first.as_bytes(), last.as_bytes())
            && first.is_ascii_alphabetic()
            && last.is_ascii_alphabetic()
        {
            return Some(Self { first: (*first).into(), last: (*last).into(), step, width: None });
        }
        let is_padded = |number: &str| matches!(number.trim_start_matches('-').as_bytes(), [b'0', _, ..]);
        let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
        Some(Self { first: first.parse().ok()?, last: last.parse().ok()?, step, width: Some(width) })
    }

    fn words(&self, budget: &mut Budget) -> Option<Words> {
        let steps = self.first.abs_diff(self.last) / self.step;
        let count = usize::try_from(steps).unwrap_or(usize::MAX).saturating_add(1);
        budget.spend_work(count.saturating_mul(self.width.unwrap_or(0).max(8))).then_some(())?;
        let step = i128::from(self.step) * if self.first <= self.last { 1 } else { -1 };
        let word = |index| {
            let value = i128::from(self.first) + i128::from(index) * step;
            let Some(width) = self.width else { return vec![Bare(char::from(value as u8))] };
            let (sign, digits) = (if value < 0 { "-" } else { "" }, value.unsigned_abs().to_string());
            let zeros = "0".repeat(width.saturating_sub(sign.len() + digits.len()));
            [sign, &zeros, &digits].concat().chars().map(Bare).collect()
        };
        Some((0..=steps).map(word).collect())
    }
}
