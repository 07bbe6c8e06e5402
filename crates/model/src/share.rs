//! The part of a show that one server runs.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Id, Mechanism, Universe, limits};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Share {
    /// Such as `1-8, 20`.
    #[schema(value_type = String)]
    pub universes: Universes,
    /// Their names.
    pub robots: Vec<String>,
}

impl Share {
    pub fn has_universe(&self, universe: Universe) -> bool {
        self.universes.0.contains(&universe)
    }

    pub fn has_robot(&self, robot: &Mechanism) -> bool {
        self.lists(&robot.listed_name)
    }

    pub fn lists(&self, robot: &str) -> bool {
        self.robots.iter().any(|ours| Id::key_of(ours) == Id::key_of(robot))
    }

    /// Something that both have.
    pub fn overlap_with(&self, other: &Self) -> Option<String> {
        let universe = self.universes.0.intersection(&other.universes.0).next();
        let robot =
            || self.robots.iter().find(|ours| other.lists(ours)).map(|robot| format!("robot {robot:?}"));
        universe.map(|universe| format!("universe {universe}")).or_else(robot)
    }
}

/// Written as numbers and ranges, between commas.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Universes(pub BTreeSet<Universe>);

impl FromStr for Universes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut all = BTreeSet::new();
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let (first, last): (Universe, Universe) = (first.trim().parse()?, last.trim().parse()?);
            if last < first {
                return Err(format!("the range {item} runs backwards"));
            }
            all.extend(
                (first.number()..=last.number()).flat_map(|number| Universe::try_from(i64::from(number))),
            );
            if all.len() > limits::UNIVERSES {
                return Err(format!("a station has at most {} universes", limits::UNIVERSES));
            }
        }
        Ok(Self(all))
    }
}

impl fmt::Display for Universes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.0.iter().map(|universe| universe.number()).collect();
        let ranges = numbers.chunk_by(|one, next| one + 1 == *next).map(|range| match range {
            [first, .., last] => format!("{first}-{last}"),
            _ => range[0].to_string(),
        });
        f.write_str(&ranges.collect::<Vec<_>>().join(", "))
    }
}

impl TryFrom<String> for Universes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Universes> for String {
    fn from(universes: Universes) -> Self {
        universes.to_string()
    }
}

#[cfg(test)]
mod tests {
    use menagerie_testing::seeded;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ranges_are_read_as_people_write_them() {
        let tidied = |text: &str| text.parse::<Universes>().map(String::from);
        assert_eq!(tidied(" 20,1 - 3,, 4 ,"), Ok("1-4, 20".into()));
        for (text, words) in
            [("3-1", "backwards"), ("0-4", "not a universe"), ("1 2", "not a"), ("1-9000", "at most")]
        {
            assert!(tidied(text).unwrap_err().contains(words), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_is_read_can_be_written_and_read_again(text in "[0-9]{0,3}([-, ][0-9]{0,3}){0,6}") {
            if let Ok(universes) = text.parse::<Universes>() {
                prop_assert_eq!(universes.to_string().parse(), Ok(universes));
            }
        }
    }
}
