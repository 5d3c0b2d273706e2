//! A bounded list of refusals. The confined command decides how many there are.

use std::collections::BTreeMap;

use crate::{RealPath, Refusal, Subject, Topic};

type Neighbourhood = (Topic, Option<RealPath>);

fn place_of(refusal: &Refusal) -> Neighbourhood {
    (refusal.topic(), if let Subject::Path(path) = &refusal.subject { path.folder() } else { None })
}

/// Holds each refusal once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refusals {
    kept: Vec<Refusal>,
    /// Where in `kept` those of one topic and folder are. A flood in one place leaves room for the others.
    places: BTreeMap<Neighbourhood, Vec<usize>>,
    /// How many did not fit.
    pub dropped: u64,
}

impl Refusals {
    const CAPACITY: usize = 1024;
    const MOST_IN_ONE_PLACE: usize = 64;

    fn neighbours(&self, place: &Neighbourhood) -> &[usize] {
        self.places.get(place).map_or(&[], Vec::as_slice)
    }

    pub fn holds(&self, refusal: &Refusal) -> bool {
        self.neighbours(&place_of(refusal)).iter().any(|index| self.kept[*index].is_same_as(refusal))
    }

    /// Whether it is new, and has been kept.
    pub fn push(&mut self, refusal: Refusal) -> bool {
        if self.holds(&refusal) {
            return false;
        }
        let place = place_of(&refusal);
        let fits =
            self.neighbours(&place).len() < Self::MOST_IN_ONE_PLACE && self.kept.len() < Self::CAPACITY;
        if fits {
            self.places.entry(place).or_default().push(self.kept.len());
            self.kept.push(refusal);
        } else {
            self.dropped += 1;
        }
        fits
    }

    /// Forgets those of `path`, since the command has found another way.
    pub fn retract(&mut self, topic: Topic, path: &RealPath) {
        let is_moot = |refusal: &Refusal| {
            refusal.topic() == topic && matches!(&refusal.subject, Subject::Path(it) if it == path)
        };
        if self.neighbours(&(topic, path.folder())).iter().any(|index| is_moot(&self.kept[*index])) {
            self.places.clear();
            for refusal in std::mem::take(&mut self.kept).into_iter().filter(|it| !is_moot(it)) {
                self.push(refusal);
            }
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Refusal> {
        self.kept.iter()
    }

    /// One line for each, as far as a person would read.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let more = self.dropped + self.kept.len().saturating_sub(Self::MOST_IN_ONE_PLACE) as u64;
        let listed = self.kept.iter().take(Self::MOST_IN_ONE_PLACE).map(ToString::to_string);
        listed.chain((more > 0).then(|| format!("and {more} more refusals")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cause;

    fn of(path: String) -> Refusal {
        Refusal::unreadable(RealPath::assume(path), Cause::Absent)
    }

    #[test]
    fn a_flood_in_one_folder_leaves_room_for_another() {
        let mut refusals = Refusals::default();
        let new = (0..10).chain(0..1000).filter(|number| refusals.push(of(format!("/a/{number}"))));
        assert_eq!(new.count(), 64);
        assert_eq!((refusals.iter().count(), refusals.dropped), (64, 1000 - 64));
        assert!(refusals.push(of("/b/0".into())));
        assert_eq!(refusals.lines().last().unwrap(), "and 937 more refusals");
    }

    #[test]
    fn a_flood_in_many_folders_stays_bounded() {
        let mut refusals = Refusals::default();
        let new = (0..10_000).filter(|number| refusals.push(of(format!("/{number}/a"))));
        assert_eq!((new.count(), refusals.places.len(), refusals.dropped), (1024, 1024, 10_000 - 1024));
    }
}
