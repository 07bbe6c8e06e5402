//! Damped least squares, for any chain.

use glam::{DAffine3, DVec3};
use menagerie_model::limits::JOINTS;
use menagerie_model::{Axis, Chain, Joints};

use crate::kinematics::{flange, frames, turn_between};

/// A radian counts as this many millimetres, in errors and in joints.
const LEVER: f64 = 200.0;

const MOST_STEPS: usize = 100;

type Twist = [f64; 6];

fn twist(shift: DVec3, turn: DVec3) -> Twist {
    [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z]
}

fn dot(one: &Twist, other: &Twist) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// Gets the flange as near to `goal` as it can within the joints' ranges.
pub fn descend(chain: &Chain, axes: &[Axis], goal: &DAffine3, seed: &Joints) -> Joints {
    let mut joints = *seed;
    for _ in 0..MOST_STEPS {
        let reached = flange(chain, &joints);
        let error = twist(goal.translation - reached.translation, LEVER * turn_between(&reached, goal));
        let mut columns = [[0.0; 6]; JOINTS];
        for ((column, joint), frame) in columns.iter_mut().zip(&chain.joints).zip(frames(chain, &joints)) {
            let axis = frame.matrix3 * joint.axis;
            let swing = axis.cross(reached.translation - frame.translation) / LEVER;
            *column = if joint.slides { twist(axis, DVec3::ZERO) } else { twist(swing, axis) };
        }
        // Damping that fades with the error is steady far from the goal, and quick near it.
        let damping = 0.1 * dot(&error, &error) / (LEVER * LEVER) + 1e-10;
        let step = |columns: &[Twist]| {
            let pull = solve(columns, damping, error);
            let scale =
                |joint: usize| if chain.joints[joint].slides { 1.0 } else { (1.0 / LEVER).to_degrees() };
            Joints::from_fn(columns.len(), |joint| dot(&columns[joint], &pull) * scale(joint))
        };
        let columns = &mut columns[..axes.len()];
        let mut change = step(columns);
        // A joint that presses on its limit leaves the work to the others.
        let presses = |joint: &usize| {
            joints[*joint] == if change[*joint] > 0.0 { axes[*joint].max } else { axes[*joint].min }
        };
        if (0..axes.len()).filter(presses).map(|joint| columns[joint] = [0.0; 6]).count() > 0 {
            change = step(columns);
        }
        joints = Joints::from_fn(axes.len(), |joint| {
            (joints[joint] + change[joint]).clamp(axes[joint].min, axes[joint].max)
        });
        if change.largest() < 1e-9 {
            break;
        }
    }
    joints
}

/// Solves (J·Jᵀ + damping)·x = `values`. The matrix is positive definite, so it needs no pivoting.
fn solve(columns: &[Twist], damping: f64, mut values: Twist) -> Twist {
    let entry =
        |row: usize, place: usize| columns.iter().map(|column| column[row] * column[place]).sum::<f64>();
    let mut rows: [Twist; 6] = std::array::from_fn(|row| {
        std::array::from_fn(|place| entry(row, place) + if row == place { damping } else { 0.0 })
    });
    for pivot in 0..6 {
        let pivot_row = rows[pivot];
        for row in (0..6).filter(|row| *row != pivot) {
            let factor = rows[row][pivot] / pivot_row[pivot];
            for (entry, above) in rows[row].iter_mut().zip(pivot_row) {
                *entry -= factor * above;
            }
            values[row] -= factor * values[pivot];
        }
    }
    std::array::from_fn(|row| values[row] / rows[row][row])
}
