//! What holds for the parse of any text. The fuzz target uses it too.

use pinfold_gate::shell::{Line, Part, Word};

pub fn assert_well_formed(line: &Line) {
    for (index, command) in line.commands.iter().enumerate() {
        let values = command.assignments.iter().map(|assignment| &assignment.value);
        let targets = command.redirects.iter().map(|redirect| &redirect.target);
        command.words.iter().chain(values).chain(targets).for_each(assert_normal);
        if let Some(mover) = command.moved_by {
            assert!(mover < index, "{line:?}");
            assert!(matches!(line.commands[mover].words[0].text(), Some("cd" | "pushd")), "{line:?}");
        }
    }
}

fn assert_normal(word: &Word) {
    for part in &word.parts {
        if let Part::Text(text) | Part::Glob(text) | Part::Variable { name: text, .. } = part {
            assert!(!text.is_empty() && !text.contains('\0'), "{word:?}");
        }
    }
    assert!(!word.parts.windows(2).any(|pair| matches!(pair, [Part::Text(_), Part::Text(_)])), "{word:?}");
}
