//! The limits that all readings of one line share, and its first problem.

use super::{MOST_BYTES, MOST_DEPTH, Part, Problem, Word};

const MOST_WORK: usize = 4 * MOST_BYTES;
/// What a word or a part costs beside its text, so that many short ones cannot fill the memory.
const ALLOCATION: usize = 4;

pub struct Budget {
    bytes: usize,
    work: usize,
    pub problem: Option<Problem>,
}

impl Budget {
    pub fn new() -> Self {
        Self { bytes: MOST_BYTES, work: MOST_WORK, problem: None }
    }

    pub fn report(&mut self, problem: Problem) {
        self.problem.get_or_insert(problem);
    }

    /// For the line and what it expands to.
    pub fn spend_bytes(&mut self, count: usize) -> bool {
        let left = self.bytes.checked_sub(count);
        self.bytes = left.unwrap_or(self.bytes);
        self.require(left.is_some(), Problem::TooLong)
    }

    /// For text that is scanned or copied once more. This is what keeps the time linear.
    pub fn spend_work(&mut self, count: usize) -> bool {
        let left = self.work.checked_sub(count);
        self.work = left.unwrap_or(0);
        self.require(left.is_some(), Problem::TooLong)
    }

    pub fn spend_on_copy(&mut self, words: &[Word]) -> bool {
        words.iter().all(|word| self.spend_work(weight(word)))
    }

    pub fn allows_depth(&mut self, depth: usize) -> bool {
        self.require(depth <= MOST_DEPTH, Problem::TooDeep)
    }

    fn require(&mut self, holds: bool, otherwise: Problem) -> bool {
        if !holds {
            self.report(otherwise);
        }
        holds
    }
}

fn weight(word: &Word) -> usize {
    ALLOCATION + word.parts.iter().map(|part| ALLOCATION + length(part)).sum::<usize>()
}

pub fn length(part: &Part) -> usize {
    match part {
        Part::Text(text) | Part::Glob(text) | Part::Variable { name: text, .. } => text.len(),
        Part::Unknown { .. } => 1,
    }
}
