//! Holds a bake to what its sequences expect.

use menagerie_model::{BASELINE, Expectation, Id, Sequence};

use super::Timeline;

impl Timeline {
    /// A sentence for each that it does not meet.
    pub fn unmet(&self, sequence: &Sequence) -> Vec<String> {
        let scenario = Id::key_of(self.scenario.as_deref().unwrap_or(BASELINE));
        let applies = |expectation: &&Expectation| {
            expectation.scenario.as_ref().is_none_or(|name| Id::key_of(name) == scenario)
        };
        sequence
            .expect
            .iter()
            .filter(applies)
            .flat_map(|expectation| self.judge(expectation, &sequence.name))
            .flatten()
            .collect()
    }

    fn judge(&self, expectation: &Expectation, sequence: &str) -> [Option<String>; 4] {
        let step = expectation.step.as_ref().zip(expectation.end).and_then(|(step, bounds)| {
            let name =
                Id::key_of(&if self.scripts.len() > 1 { format!("{sequence}/{step}") } else { step.clone() });
            match self.spans.iter().find(|span| Id::key_of(&span.name) == name) {
                None => Some(format!("step {step:?} never ran")),
                Some(span) => (!bounds.admit(span.end))
                    .then(|| format!("step {step:?} ends at {} s, not {bounds}", span.end)),
            }
        });
        let duration = expectation.duration.filter(|bounds| !bounds.admit(self.duration()));
        let clearance = expectation.min_clearance.and_then(|least| match self.min_clearance(0.01) {
            Ok(found) if found.distance >= least => None,
            Ok(found) => Some(format!(
                "{} is {:.1} mm from {} at {:.2} s, under {least}",
                found.nearest[0], found.distance, found.nearest[1], found.t
            )),
            Err(cause) => Some(format!("min_clearance: {cause}")),
        });
        let hits = self.figures.iter().flat_map(|baked| baked.limit_hits.first().map(|hit| (baked, hit)));
        let first_hit = hits
            .filter(|_| expectation.no_limit_hit == Some(true))
            .min_by(|(_, one), (_, other)| one.start.total_cmp(&other.start));
        [
            step,
            duration.map(|bounds| format!("it lasts {} s, not {bounds}", self.duration())),
            clearance,
            first_hit.map(|(who, hit)| {
                format!(
                    "{} of {} hits its {} limit at {} s",
                    who.joint_names[hit.joint], who.name, hit.limit, hit.start
                )
            }),
        ]
    }
}
