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

    /// A trial that made a choice's rival may have removed what the hint looks for, so there only a match counts.
    pub fn add(&mut self, made: &[usize], hinted: &[usize]) {
        for (index, (_, seen)) in self.choices.iter_mut().enumerate() {
            let matches = hinted.contains(&index) && !made.contains(&index);
            if matches || !self.rivals[index].iter().any(|rival| made.contains(rival)) {
                seen.add(f64::from(matches));
            }
        }
    }

    /// The percent to add to each choice's expected gain.
    pub fn shifts(&self) -> Vec<f64> {
        self.choices.iter().map(|(change, seen)| change * seen.mean_given(0.0, 0.5)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trial_with_a_rival_speaks_for_a_choice_but_never_against_it() {
        let choice =
            |name| toml::from_str(&format!("name = '{name}'\ngroup = 'g'\nhinted_gain = 9")).unwrap();
        let mut hints = Hints::new(&[choice("some"), choice("all")]);
        hints.add(&[0], &[0, 1]);
        assert_eq!(hints.shifts(), [0.0, 6.0]);
        hints.add(&[0], &[]);
        assert_eq!(hints.shifts(), [0.0, 6.0]);
        hints.add(&[], &[]);
        assert_eq!(hints.shifts(), [0.0, 3.6]);
    }
}
