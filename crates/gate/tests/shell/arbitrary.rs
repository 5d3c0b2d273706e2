use pinfold_gate::shell::{Word, parse};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::invariants::assert_well_formed;

const TOKENS: &str = include_str!("tokens.dict");

/// Tokens in any order get much further into the grammar than characters do.
fn token_soup() -> impl Strategy<Value = String> {
    let unquote = |line: &str| {
        line[1..line.len() - 1]
            .replace(r"\x0a", "\n")
            .replace(r"\x0d", "\r")
            .replace("\\\"", "\"")
            .replace(r"\\", r"\")
    };
    let tokens: Vec<String> = TOKENS.lines().filter(|line| line.starts_with('"')).map(unquote).collect();
    let character = any::<char>().prop_map(String::from);
    let piece = prop_oneof![8 => prop::sample::select(tokens), 4 => Just(" ".into()), 1 => character];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

fn seeded() -> Config {
    Config { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_parses_and_hides_no_earlier_command(text in token_soup()) {
        let line = parse(&format!("git push\n{text}"));
        assert_well_formed(&line);
        prop_assert_eq!(&line.commands[0].words, &["git", "push"].map(Word::literal));
    }

    #[test]
    fn any_code_parses_inside_a_shell(text in token_soup()) {
        let code_with_holes = text.replace('\'', r"'\''").replace('%', "'\"$(a)\"'");
        let line = parse(&format!("sh -c '{code_with_holes}'; git push"));
        assert_well_formed(&line);
        prop_assert_eq!(&line.commands.last().unwrap().words, &["git", "push"].map(Word::literal));
    }

    #[test]
    fn quoted_text_is_one_word(text in token_soup()) {
        let text = text.replace('\0', "");
        let line = parse(&format!("echo '{}'", text.replace('\'', r"'\''")));
        prop_assert_eq!((line.commands.len(), line.problem), (1, None));
        prop_assert_eq!(&line.commands[0].words, &["echo", &text].map(Word::literal));
    }
}
