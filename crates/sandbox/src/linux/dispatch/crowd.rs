//! Tells whether the calls come from one thread or from several.
//!
//! One caller is served soonest on its own processor. Several that call all the time would each be drawn to the
//! dispatcher's, and leave the others idle.

/// How many calls in a row show that a thread is alone.
const STREAK: u32 = 50;

#[derive(Default)]
pub(super) struct Crowd {
    last: u32,
    /// The calls that `last` has yet to make before it counts as alone.
    wanting: u32,
}

impl Crowd {
    /// Whether the caller is alone, if that is news.
    pub fn change_at(&mut self, thread: u32) -> Option<bool> {
        let was_alone = self.wanting == 0;
        self.wanting = if thread == self.last { self.wanting.saturating_sub(1) } else { STREAK };
        self.last = thread;
        Some(self.wanting == 0).filter(|is_alone| *is_alone != was_alone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_is_alone_from_a_streak_of_calls_until_another_one_calls() {
        let mut crowd = Crowd::default();
        let threads = [7, 8, 7, 8].into_iter().chain([9; 2 * STREAK as usize]).chain([7]);
        let changes =
            threads.enumerate().filter_map(|(index, thread)| Some((index, crowd.change_at(thread)?)));
        let streak = STREAK as usize;
        assert_eq!(Vec::from_iter(changes), [(0, false), (4 + streak, true), (4 + 2 * streak, false)]);
    }
}
