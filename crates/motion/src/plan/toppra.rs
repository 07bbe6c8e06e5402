//! The quickest timing of a path, by reachability analysis (Pham and Pham, 2018).
//!
//! The unknown at each grid point is x, the square of the rate of progress. Over a cell it changes by twice the cell's
//! length times u, the acceleration of progress. Every limit is linear in those two. A backward pass finds the greatest
//! x from which the end can still be met, and a forward pass accelerates as hard as that allows.

/// |slope·u + bend·x| ≤ most − across·x.
#[derive(Clone, Copy)]
pub struct Bound {
    pub slope: f64,
    pub bend: f64,
    pub across: f64,
    pub most: f64,
}

/// The limits at one grid point.
pub struct Constraints {
    pub max_rate_sq: f64,
    pub bounds: Vec<Bound>,
}

impl Default for Constraints {
    fn default() -> Self {
        // Finite, for a grid point at which nothing moves.
        Self { max_rate_sq: 1e12, bounds: Vec::new() }
    }
}

impl Constraints {
    pub fn clear(&mut self) {
        self.bounds.clear();
        self.max_rate_sq = Self::default().max_rate_sq;
    }

    pub fn limit_speed(&mut self, slope: f64, most: f64) {
        self.max_rate_sq = self.max_rate_sq.min((most / slope) * (most / slope));
    }
}

/// A path's grid points, and the limits at each.
pub trait Grid {
    fn cells(&self) -> usize;

    fn length(&self, cell: usize) -> f64;

    fn constraints(&self, point: usize, constraints: &mut Constraints);
}

/// u = at_rest + rise·x.
#[derive(Clone, Copy)]
struct Line {
    at_rest: f64,
    rise: f64,
}

impl Line {
    fn at(self, rate_sq: f64) -> f64 {
        self.at_rest + self.rise * rate_sq
    }
}

/// What a cell allows, with the limits of both its ends.
#[derive(Default)]
struct Cell {
    max_rate_sq: f64,
    ceilings: Vec<Line>,
    floors: Vec<Line>,
}

impl Cell {
    fn load(&mut self, [start, end]: &[Constraints; 2], length: f64) {
        self.max_rate_sq = start.max_rate_sq;
        self.ceilings.clear();
        self.floors.clear();
        let at_end =
            end.bounds.iter().map(|bound| Bound { slope: bound.slope + 2.0 * length * bound.bend, ..*bound });
        for Bound { slope, bend, across, most } in start.bounds.iter().copied().chain(at_end) {
            if slope.abs() <= 1e-9 * length * (bend.abs() + across) {
                self.max_rate_sq = self.max_rate_sq.min(most / (bend.abs() + across));
            } else {
                let inverse = 1.0 / slope;
                let (room, drift, narrowing) =
                    (most * inverse.abs(), -bend * inverse, across * inverse.abs());
                self.ceilings.push(Line { at_rest: room, rise: drift - narrowing });
                self.floors.push(Line { at_rest: -room, rise: drift + narrowing });
            }
        }
    }

    /// The greatest squared rate at the cell's start from which its end can be met with between none and `onward`.
    fn most_entry(&mut self, length: f64, onward: f64) -> f64 {
        let rise = -0.5 / length;
        self.ceilings.push(Line { at_rest: -rise * onward, rise });
        self.floors.push(Line { at_rest: 0.0, rise });
        // The room between floor and ceiling is concave, so each crossing of the two that bind is nearer the answer.
        let mut rate_sq = self.max_rate_sq;
        loop {
            let (ceiling, floor) =
                (lowest(&self.ceilings, rate_sq, 1.0), lowest(&self.floors, rate_sq, -1.0));
            let crossing = (ceiling.at_rest - floor.at_rest) / (floor.rise - ceiling.rise);
            if floor.rise <= ceiling.rise || !(0.0..rate_sq).contains(&crossing) {
                return rate_sq;
            }
            rate_sq = crossing;
        }
    }
}

/// Finds the lowest line, or with a `sign` of -1 the highest.
fn lowest(lines: &[Line], rate_sq: f64, sign: f64) -> Line {
    let none = (f64::INFINITY, Line { at_rest: sign * f64::INFINITY, rise: 0.0 });
    let lower = |least: (f64, Line), line: &Line| {
        if sign * line.at(rate_sq) < least.0 { (sign * line.at(rate_sq), *line) } else { least }
    };
    lines.iter().fold(none, lower).1
}

/// The greatest squared rate at each grid point from which the end can be met with no more than `at_end`.
pub fn reach(grid: &impl Grid, at_end: f64) -> Vec<f64> {
    let (mut ends, mut cell) = (<[Constraints; 2]>::default(), Cell::default());
    grid.constraints(grid.cells(), &mut ends[0]);
    let mut reach = vec![at_end.min(ends[0].max_rate_sq); grid.cells() + 1];
    for index in (0..grid.cells()).rev() {
        ends.swap(0, 1);
        grid.constraints(index, &mut ends[0]);
        cell.load(&ends, grid.length(index));
        reach[index] = cell.most_entry(grid.length(index), reach[index + 1]);
    }
    reach
}

/// The squared rate at each grid point.
pub fn fastest(grid: &impl Grid, reach: &[f64], at_start: f64) -> Vec<f64> {
    let (mut ends, mut cell) = (<[Constraints; 2]>::default(), Cell::default());
    grid.constraints(0, &mut ends[1]);
    let mut rates_sq = vec![at_start; reach.len()];
    for index in 0..grid.cells() {
        ends.swap(0, 1);
        grid.constraints(index + 1, &mut ends[1]);
        cell.load(&ends, grid.length(index));
        let (rate_sq, onward) = (rates_sq[index], reach[index + 1]);
        let accelerated =
            rate_sq + 2.0 * grid.length(index) * lowest(&cell.ceilings, rate_sq, 1.0).at(rate_sq);
        // Never quite at rest on the way, where a cell would take for ever.
        rates_sq[index + 1] = accelerated.max(1e-4 * onward.min(rate_sq)).min(onward);
    }
    rates_sq
}

pub fn seconds_across(length: f64, rates_sq: [f64; 2]) -> f64 {
    2.0 * length / (rates_sq[0].sqrt() + rates_sq[1].sqrt())
}
