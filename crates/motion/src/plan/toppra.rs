//! The quickest timing of a path, by reachability analysis (Pham and Pham, 2018).
//!
//! The unknown at each station is the *energy* x, the square of the rate of progress. Over a cell it changes by twice
//! the cell's length times the *push* u, the acceleration of progress. Every limit is linear in those two. A backward
//! pass finds the most energy from which the end can still be met, and a forward pass pushes as hard as that allows.

/// |slope·u + bend·x| ≤ most − across·x.
#[derive(Clone, Copy)]
pub struct Bound {
    pub slope: f64,
    pub bend: f64,
    pub across: f64,
    pub most: f64,
}

/// The limits at one station.
pub struct Constraints {
    pub most_energy: f64,
    pub bounds: Vec<Bound>,
}

impl Default for Constraints {
    fn default() -> Self {
        // Finite, for a station at which nothing moves.
        Self { most_energy: 1e12, bounds: Vec::new() }
    }
}

impl Constraints {
    pub fn clear(&mut self) {
        self.bounds.clear();
        self.most_energy = Self::default().most_energy;
    }

    pub fn limit_speed(&mut self, slope: f64, most: f64) {
        self.most_energy = self.most_energy.min((most / slope) * (most / slope));
    }
}

/// A path's stations, and the limits at each.
pub trait Grid {
    fn cells(&self) -> usize;

    fn length(&self, cell: usize) -> f64;

    fn constraints(&self, station: usize, constraints: &mut Constraints);
}

/// u = at_rest + rise·x.
#[derive(Clone, Copy)]
struct Line {
    at_rest: f64,
    rise: f64,
}

impl Line {
    fn at(self, energy: f64) -> f64 {
        self.at_rest + self.rise * energy
    }
}

/// What a cell allows, with the limits of both its ends.
#[derive(Default)]
struct Cell {
    most_energy: f64,
    ceilings: Vec<Line>,
    floors: Vec<Line>,
}

impl Cell {
    fn load(&mut self, [start, end]: &[Constraints; 2], length: f64) {
        self.most_energy = start.most_energy;
        self.ceilings.clear();
        self.floors.clear();
        let at_end =
            end.bounds.iter().map(|bound| Bound { slope: bound.slope + 2.0 * length * bound.bend, ..*bound });
        for Bound { slope, bend, across, most } in start.bounds.iter().copied().chain(at_end) {
            if slope.abs() <= 1e-9 * length * (bend.abs() + across) {
                self.most_energy = self.most_energy.min(most / (bend.abs() + across));
            } else {
                let inverse = 1.0 / slope;
                let (room, drift, narrowing) =
                    (most * inverse.abs(), -bend * inverse, across * inverse.abs());
                self.ceilings.push(Line { at_rest: room, rise: drift - narrowing });
                self.floors.push(Line { at_rest: -room, rise: drift + narrowing });
            }
        }
    }

    /// The most energy at its start from which its end can be met with between none and `onward`.
    fn most_entry(&mut self, length: f64, onward: f64) -> f64 {
        let rise = -0.5 / length;
        self.ceilings.push(Line { at_rest: -rise * onward, rise });
        self.floors.push(Line { at_rest: 0.0, rise });
        // The room between floor and ceiling is concave, so each crossing of the two that bind is nearer the answer.
        let mut energy = self.most_energy;
        loop {
            let (ceiling, floor) = (lowest(&self.ceilings, energy, 1.0), lowest(&self.floors, energy, -1.0));
            let crossing = (ceiling.at_rest - floor.at_rest) / (floor.rise - ceiling.rise);
            if floor.rise <= ceiling.rise || !(0.0..energy).contains(&crossing) {
                return energy;
            }
            energy = crossing;
        }
    }
}

/// With a `sign` of -1, the highest.
fn lowest(lines: &[Line], energy: f64, sign: f64) -> Line {
    let none = (f64::INFINITY, Line { at_rest: sign * f64::INFINITY, rise: 0.0 });
    let lower = |least: (f64, Line), line: &Line| {
        if sign * line.at(energy) < least.0 { (sign * line.at(energy), *line) } else { least }
    };
    lines.iter().fold(none, lower).1
}

/// The most energy at each station from which the end can be met with no more than `at_end`.
pub fn reach(grid: &impl Grid, at_end: f64) -> Vec<f64> {
    let (mut ends, mut cell) = (<[Constraints; 2]>::default(), Cell::default());
    grid.constraints(grid.cells(), &mut ends[0]);
    let mut reach = vec![at_end.min(ends[0].most_energy); grid.cells() + 1];
    for index in (0..grid.cells()).rev() {
        ends.swap(0, 1);
        grid.constraints(index, &mut ends[0]);
        cell.load(&ends, grid.length(index));
        reach[index] = cell.most_entry(grid.length(index), reach[index + 1]);
    }
    reach
}

/// The energy at each station.
pub fn fastest(grid: &impl Grid, reach: &[f64], at_start: f64) -> Vec<f64> {
    let (mut ends, mut cell) = (<[Constraints; 2]>::default(), Cell::default());
    grid.constraints(0, &mut ends[1]);
    let mut energies = vec![at_start; reach.len()];
    for index in 0..grid.cells() {
        ends.swap(0, 1);
        grid.constraints(index + 1, &mut ends[1]);
        cell.load(&ends, grid.length(index));
        let (energy, onward) = (energies[index], reach[index + 1]);
        let pushed = energy + 2.0 * grid.length(index) * lowest(&cell.ceilings, energy, 1.0).at(energy);
        // Never quite at rest on the way, where a cell would take for ever.
        energies[index + 1] = pushed.max(1e-4 * onward.min(energy)).min(onward);
    }
    energies
}

pub fn seconds_across(length: f64, energies: [f64; 2]) -> f64 {
    2.0 * length / (energies[0].sqrt() + energies[1].sqrt())
}
