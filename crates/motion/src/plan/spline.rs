//! A cubic spline whose third derivative is also continuous at its second and last but one knots.

use menagerie_model::Joints;

#[derive(Clone)]
pub struct Spline {
    knots: Vec<f64>,
    points: Vec<Joints>,
    slopes: Vec<Joints>,
}

impl Spline {
    /// The spline passes through two points or more. Two give a line, and three a parabola.
    pub fn new(knots: Vec<f64>, points: Vec<Joints>) -> Self {
        let (count, zero) = (knots.len(), Joints::zeros(points[0].len()));
        let gap = |index: usize| knots[index + 1] - knots[index];
        let chords: Vec<_> = (0..count - 1)
            .map(|index| zero.plus(1.0 / gap(index), &points[index + 1].minus(&points[index])))
            .collect();
        if count == 2 {
            return Self { slopes: vec![chords[0]; 2], knots, points };
        }
        // An end's equation, as its own slope's factor, its neighbour's and their sum.
        let end = |outer: usize, inner: usize| {
            let (near, far) = (gap(outer), gap(inner));
            let both = near + far;
            let sum = zero
                .plus((near + 2.0 * both) * far / both, &chords[outer])
                .plus(near * near / both, &chords[inner]);
            if count == 3 { (1.0, 1.0, zero.plus(2.0, &chords[outer])) } else { (far, both, sum) }
        };
        let row = |index: usize| match index {
            0 => [end(0, 1)].map(|(own, next, sum)| (0.0, own, next, sum))[0],
            _ if index == count - 1 => {
                [end(count - 2, count - 3)].map(|(own, before, sum)| (before, own, 0.0, sum))[0]
            }
            _ => {
                let (before, after) = (gap(index - 1), gap(index));
                (
                    after,
                    2.0 * (before + after),
                    before,
                    zero.plus(3.0 * after, &chords[index - 1]).plus(3.0 * before, &chords[index]),
                )
            }
        };
        let (mut ratios, mut slopes) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for (before, own, next, sum) in (0..count).map(row) {
            let pivot = own - before * ratios.last().unwrap_or(&0.0);
            ratios.push(next / pivot);
            slopes.push(zero.plus(1.0 / pivot, &sum.plus(-before, slopes.last().unwrap_or(&zero))));
        }
        for index in (0..count - 1).rev() {
            slopes[index] = slopes[index].plus(-ratios[index], &slopes[index + 1]);
        }
        Self { knots, points, slopes }
    }

    /// Makes the spline's ends exactly these values and slopes, which they must nearly be.
    pub fn pinned(mut self, ends: &[[Joints; 2]; 2]) -> Self {
        for (index, [point, slope]) in [0, self.knots.len() - 1].into_iter().zip(ends) {
            (self.points[index], self.slopes[index]) = (*point, *slope);
        }
        self
    }

    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    /// Gives the value, and the first and second derivatives.
    pub fn at(&self, place: f64) -> [Joints; 3] {
        let index = self.knots.partition_point(|knot| *knot <= place).clamp(1, self.knots.len() - 1) - 1;
        let (gap, on) = (self.knots[index + 1] - self.knots[index], place - self.knots[index]);
        let [mut value, mut slope, mut bend] = [self.points[index]; 3];
        for joint in 0..value.len() {
            let chord = (self.points[index + 1][joint] - value[joint]) / gap;
            let (leaving, arriving) = (self.slopes[index][joint], self.slopes[index + 1][joint]);
            let square = (3.0 * chord - 2.0 * leaving - arriving) / gap;
            let cube = (leaving + arriving - 2.0 * chord) / (gap * gap);
            value[joint] += on * (leaving + on * (square + on * cube));
            slope[joint] = leaving + on * (2.0 * square + 3.0 * on * cube);
            bend[joint] = 2.0 * square + 6.0 * on * cube;
        }
        [if place == self.knots[index + 1] { self.points[index + 1] } else { value }, slope, bend]
    }
}
