//! What `echo` and `printf` write, for when a shell reads it.

use super::budget::Budget;
use super::escapes::{self, Escapes};
use super::{Part, Word};
use crate::options::system_program;

/// It has an unknown part wherever the output is not certain.
pub fn printed_by(words: &[Word], budget: &mut Budget) -> Option<Word> {
    let (program, arguments) = words.split_first()?;
    budget.spend_on_copy(words).then_some(())?;
    match system_program(program)? {
        "echo" => Some(echo(arguments)),
        "printf" => printf(arguments, budget),
        _ => None,
    }
}

pub fn copies_input(words: &[Word]) -> bool {
    let Some((program, files)) = words.split_first() else { return false };
    system_program(program) == Some("cat") && files.iter().all(|file| file.text() == Some("-"))
}

fn echo(arguments: &[Word]) -> Word {
    let is_option = |word: &&Word| {
        let letters = word.text().and_then(|text| text.strip_prefix('-')).unwrap_or_default();
        !letters.is_empty() && letters.chars().all(|letter| "neE".contains(letter))
    };
    let (options, text) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let text = Word::joined(text);
    let mut decoded = decode(&text);
    let mut letters = options.iter().flat_map(|option| option.prefix().chars());
    // Without `-e`, whether escapes count depends on the shell.
    if decoded != text && letters.rfind(|letter| "eE".contains(*letter)) != Some('e') {
        decoded.push_text("\n");
        decoded.append(&text);
        decoded.push_text("\n");
        decoded.append(&Word::unknown_words());
    }
    decoded
}

fn decode(word: &Word) -> Word {
    let mut decoded = Word::default();
    for part in &word.parts {
        match part {
            Part::Text(text) => decoded.push_text(&escapes::decode(text, Escapes::Echo)),
            _ => decoded.push(part.clone()),
        }
    }
    decoded
}

fn printf(arguments: &[Word], budget: &mut Budget) -> Option<Word> {
    let skipped = usize::from(arguments.first()?.text() == Some("--"));
    let mut values = arguments[skipped..].iter();
    let format = values.next()?.text().filter(|format| !format.starts_with('-'))?;
    let mut output = Word::default();
    loop {
        budget.spend_work(format.len()).then_some(())?;
        let values_before = values.len();
        let mut rest = format;
        while let Some((text, after)) = rest.split_once('%') {
            output.push_text(&escapes::decode(text, Escapes::Printf));
            match after.bytes().next()? {
                b'%' => output.push_text("%"),
                b's' => output.append(values.next().unwrap_or(&Word::default())),
                b'b' => output.append(&decode(values.next().unwrap_or(&Word::default()))),
                _ => return None,
            }
            rest = &after[1..];
        }
        output.push_text(&escapes::decode(rest, Escapes::Printf));
        if values.len() == 0 || values.len() == values_before {
            return Some(output);
        }
    }
}
