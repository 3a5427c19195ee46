//! A choice as flow.toml declares it, and the strategies that choices combine into.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::lazy_regex::LazyRegex;
use super::spec::{Options, StrategySpec};
use crate::base::{Error, Result};

/// Stands between the names of choices, in the name of their combination.
pub const JOINER: &str = "+";
const MOST_COMBINATIONS: usize = 1024;

/// Options that the search may add to a trial, alone or with other choices.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ChoiceSpec {
    pub name: String,
    pub when: Option<String>,
    #[serde(default)]
    pub description: String,
    pub group: Option<String>,
    #[serde(default)]
    pub needs: Vec<String>,
    #[serde(default)]
    pub moves_registers: bool,
    #[serde(default)]
    pub options: Options,
    #[serde(default)]
    pub vars: Map<String, Json>,
    #[serde(default)]
    pub gain: f64,
    #[serde(default = "usual_spread")]
    pub spread: f64,
    #[serde(default = "usual_cost")]
    pub cost: f64,
    pub hint: Option<LazyRegex>,
    pub hinted_gain: Option<f64>,
}

impl ChoiceSpec {
    pub fn excludes(&self, other: &Self) -> bool {
        self.group.is_some() && self.group == other.group
    }
}

fn usual_spread() -> f64 {
    4.0
}

fn usual_cost() -> f64 {
    1.0
}

/// Every set of choices that may go together, the smallest first. A need that is not among `choices` is skipped,
/// and of needs in one group, any one is enough.
pub fn combinations(choices: &[ChoiceSpec]) -> Result<Vec<StrategySpec>> {
    let mut sets: Vec<Vec<usize>> = vec![Vec::new()];
    for (index, choice) in choices.iter().enumerate() {
        let needs: Vec<usize> =
            (0..index).filter(|&other| choice.needs.contains(&choices[other].name)).collect();
        let has_room = |set: &&Vec<usize>| {
            let stands_for = |need: usize, made: &usize| {
                *made == need || needs.contains(made) && choices[*made].excludes(&choices[need])
            };
            needs.iter().all(|&need| set.iter().any(|made| stands_for(need, made)))
                && set.iter().all(|&other| !choice.excludes(&choices[other]))
        };
        let larger: Vec<Vec<usize>> =
            sets.iter().filter(has_room).map(|set| [set, &[index][..]].concat()).collect();
        sets.extend(larger);
        if sets.len() > MOST_COMBINATIONS {
            let message =
                format!("the flow's [[choices]] combine in more ways than the limit of {MOST_COMBINATIONS}");
            return Err(
                Error::bad_input(message).help("give the same `group` to those that exclude each other")
            );
        }
    }
    sets.sort_by_key(Vec::len);
    Ok(sets.into_iter().skip(1).map(|set| combine(choices, set)).collect())
}

/// Arguments and lists follow each other in the choices' order. Of any other variable, the last value holds.
fn combine(choices: &[ChoiceSpec], set: Vec<usize>) -> StrategySpec {
    let chosen = || set.iter().map(|&index| &choices[index]);
    let name = chosen().map(|choice| choice.name.as_str()).collect::<Vec<_>>().join(JOINER);
    let mut strategy = StrategySpec { name, ..StrategySpec::default() };
    for (group, arguments) in chosen().flat_map(|choice| &choice.options) {
        strategy.options.entry(group.clone()).or_default().extend_from_slice(arguments);
    }
    for (name, value) in chosen().flat_map(|choice| &choice.vars) {
        match (strategy.vars.get_mut(name), value) {
            (Some(Json::Array(earlier)), Json::Array(more)) => earlier.extend_from_slice(more),
            _ => _ = strategy.vars.insert(name.clone(), value.clone()),
        }
    }
    StrategySpec { choices: set, ..strategy }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choices(tables: &[&str]) -> Vec<ChoiceSpec> {
        tables.iter().map(|table| toml::from_str(table).unwrap()).collect()
    }

    #[test]
    fn a_combination_has_its_needs_and_one_choice_of_each_group() {
        let all = combinations(&choices(&[
            "name = 'a'\ngroup = 'g'\noptions.x = ['1']\nvars = { list = [1], one = 1 }",
            "name = 'b'\ngroup = 'g'",
            "name = 'c'\nneeds = ['a', 'absent']\noptions.x = ['2']\nvars = { list = [2], one = 2 }",
        ]))
        .unwrap();
        assert_eq!(all.iter().map(|one| one.name.as_str()).collect::<Vec<_>>(), ["a", "b", "a+c"]);
        assert_eq!(all[2].options["x"], ["1", "2"]);
        assert_eq!(Json::from(all[2].vars.clone()), serde_json::json!({"list": [1, 2], "one": 2}));
    }

    #[test]
    fn of_needs_in_one_group_any_one_is_enough() {
        let in_group = ["a", "b", "c"].map(|name| format!("name = '{name}'\ngroup = 'g'"));
        let all = choices(&[&in_group[0], &in_group[1], &in_group[2], "name = 'd'\nneeds = ['a', 'b']"]);
        let names: Vec<String> = combinations(&all).unwrap().into_iter().map(|one| one.name).collect();
        assert_eq!(names, ["a", "b", "c", "a+d", "b+d"]);
    }

    #[test]
    fn too_many_combinations_are_refused_before_they_are_made() {
        assert!(combinations(&choices(&["name = 'a'"; 60])).unwrap_err().message.contains("limit of 1024"));
    }
}
