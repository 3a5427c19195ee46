//! Takes a race's winner from the loop: delivers its files, and keeps it for the deposit.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::delivery::{self, Delivery};
use super::race::Race;
use crate::base::paths;
use crate::images::Winner;
use crate::journal;
use crate::plan::Plan;
use crate::sweep::{Handover, Recipient};
use crate::workspace::Workspace;

/// The script of each race's step that lists what the winner adds to the user's line.
const ADDED_OPTIONS: &str = "added.txt";

/// A race that has a winner, whose files have been delivered.
pub struct Won {
    pub race: Arc<Race>,
    pub plan: Arc<Plan>,
    pub winner: Winner,
    pub delivery: Delivery,
}

impl Won {
    pub fn warnings(&self) -> Vec<String> {
        let set_aside = &self.delivery.set_aside;
        let shown = |path: &PathBuf| paths::relative_text(&self.race.places.folder, path);
        let kept = |path| {
            format!(
                "warning: the winner replaced a file that was edited meanwhile; the edit is in {}",
                shown(path)
            )
        };
        set_aside.iter().map(kept).collect()
    }
}

pub fn recipient(
    race: Arc<Race>,
    date: Option<SystemTime>,
    won: Arc<Mutex<Option<Won>>>,
    workspace: Workspace,
) -> Recipient {
    Arc::new(move |plan, winner| {
        let (step, entry) = &winner.steps[0];
        let delivery = delivery::deliver(&race, entry, date)?;
        let named = race.places.outputs.iter().map(|place| race.places.path(place));
        let outputs: Vec<PathBuf> = if race.places.outputs.is_empty() {
            delivery.files.keys().cloned().collect()
        } else {
            named.collect()
        };
        let added =
            step.scripts.iter().filter(|(name, _)| name == ADDED_OPTIONS).flat_map(|(_, text)| text.lines());
        let seeded =
            race.variables["seed_option"].as_array().into_iter().flatten().filter_map(|word| word.as_str());
        let seeded = seeded.map(|word| word.replace(super::SEED, &winner.trial.seed.to_string()));
        let handover = Handover {
            outputs: outputs.iter().map(|path| journal::relative_to(&workspace, path)).collect(),
            options: seeded.chain(added.map(str::to_owned)).collect(),
        };
        *won.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Won { race: race.clone(), plan: plan.clone(), winner, delivery });
        Ok(handover)
    })
}
