//! What the critical paths of a build's trials say of the choices that those trials did not make.

use super::statistics::Moments;
use crate::flow::ChoiceSpec;

#[derive(Clone, Debug)]
pub struct Hints {
    /// For each choice: by how many percent its hint changes the expected gain, and how often the hint was seen.
    choices: Vec<(f64, Moments)>,
    /// For each choice: itself, and those of its group.
    rivals: Vec<Vec<usize>>,
}

impl Hints {
    pub fn new(choices: &[ChoiceSpec]) -> Self {
        let change = |choice: &ChoiceSpec| choice.hinted_gain.map_or(0.0, |hinted| hinted - choice.gain);
        let rivals = |(index, choice): (usize, &ChoiceSpec)| {
            let is_rival = |other: &usize| *other == index || choice.excludes(&choices[*other]);
            (0..choices.len()).filter(is_rival).collect()
        };
        Self {
            choices: choices.iter().map(|choice| (change(choice), Moments::default())).collect(),
            rivals: choices.iter().enumerate().map(rivals).collect(),
        }
    }

    /// A trial that made a choice, or its rival, has removed what the hint looks for.
    pub fn add(&mut self, made: &[usize], hinted: &[usize]) {
        for (index, (_, seen)) in self.choices.iter_mut().enumerate() {
            if !self.rivals[index].iter().any(|rival| made.contains(rival)) {
                seen.add(f64::from(hinted.contains(&index)));
            }
        }
    }

    /// The percent to add to each choice's expected gain.
    pub fn shifts(&self) -> Vec<f64> {
        self.choices.iter().map(|(change, seen)| change * seen.mean_given(0.0, 0.5)).collect()
    }
}
