//! The few points of a planned path that keep its shape.

use menagerie_model::Joints;
use menagerie_motion::Trajectory;

/// The times of points such that straight lines between them stay within `slack` of the path, as `measure` sees it.
/// The start is not among them.
pub fn sparse(plan: &Trajectory, slack: f64, measure: impl Fn(&Joints) -> Joints) -> Vec<f64> {
    let times: Vec<_> = plan.sample_times((plan.seconds() / 2000.0).max(0.004)).collect();
    let points: Vec<_> = times.iter().map(|time| measure(&plan.at(*time))).collect();
    let (mut kept, mut from, mut goals) = (Vec::new(), 0, vec![times.len() - 1]);
    while let Some(&to) = goals.last() {
        let strays =
            (from + 1..to).map(|index| (index, distance(&points[index], &points[from], &points[to])));
        match strays.max_by(|one, other| one.1.total_cmp(&other.1)) {
            Some((farthest, stray)) if stray > slack => goals.push(farthest),
            _ => {
                kept.push(times[to]);
                from = to;
                goals.pop();
            }
        }
    }
    kept
}

/// The distance from a point to the line between two others.
fn distance(point: &Joints, from: &Joints, to: &Joints) -> f64 {
    let (along, offset) = (to.minus(from), point.minus(from));
    let dot: f64 = along.iter().zip(offset.iter()).map(|(one, other)| one * other).sum();
    offset.plus(-(dot / along.length().powi(2).max(1e-18)).clamp(0.0, 1.0), &along).length()
}
