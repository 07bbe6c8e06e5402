//! A place and a pace on a trajectory. Changing only the pace keeps an arm on its path.

use std::sync::Arc;

use menagerie_model::{Axis, Joints};
use menagerie_motion::{SLACK, Trajectory};

use super::limiter::most_change;

#[derive(Clone)]
pub struct TrajectoryCursor {
    pub trajectory: Arc<Trajectory>,
    /// If it loops. It then ends where it starts.
    pub lap_ns: Option<i64>,
    pub time_ns: i64,
    /// How far the last tick moved `time_ns`.
    pub stride_ns: i64,
}

impl TrajectoryCursor {
    pub fn pose(&self) -> Joints {
        self.pose_in(0)
    }

    #[inline]
    pub fn pose_in(&self, nanoseconds: i64) -> Joints {
        let time_ns = self.time_ns.saturating_add(nanoseconds);
        self.trajectory
            .at(self.lap_ns.and_then(|lap| time_ns.checked_rem(lap)).unwrap_or(time_ns) as f64 / 1e9)
    }

    pub fn advance(&mut self, stride_ns: i64) {
        (self.time_ns, self.stride_ns) = (self.time_ns.saturating_add(stride_ns), stride_ns);
    }

    /// The next stride: as near to `wanted` as the joints' accelerations allow.
    ///
    /// Keeping the present stride is always allowed, since the trajectory was checked at that speed or a higher one.
    pub fn pace(&self, wanted: i64, axes: &[Axis]) -> i64 {
        if wanted == self.stride_ns {
            return wanted;
        }
        let now = self.pose();
        let coasting = now.plus(1.0, &now.minus(&self.pose_in(-self.stride_ns)));
        let change_at = |stride: i64| self.pose_in(stride).minus(&coasting);
        let anyway = change_at(self.stride_ns);
        let is_allowed = |stride: i64, slack: f64| {
            let change = change_at(stride);
            let most = |joint: usize| (most_change(&axes[joint]) + slack).max(anyway[joint].abs());
            (0..axes.len()).all(|joint| change[joint].abs() <= most(joint))
        };
        // A track's first tick was checked with some slack, and must not be shortened for the want of it.
        if is_allowed(wanted, if self.time_ns == 0 { SLACK } else { 0.0 }) {
            return wanted;
        }
        let (mut allowed, mut refused) = (self.stride_ns, wanted);
        while allowed.abs_diff(refused) > 1 {
            let middle = allowed.midpoint(refused);
            *(if is_allowed(middle, 0.0) { &mut allowed } else { &mut refused }) = middle;
        }
        allowed
    }
}
