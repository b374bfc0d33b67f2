//! The consumers that were served by one set of contracts, and are not by the next.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{End, Link, Unmet, find};
use crate::Contract;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct BrokenConsumer {
    /// The id of its contract.
    pub consumer: String,
    pub owner: Option<String>,
    pub file: String,
    pub line: u32,
    /// The name of the input.
    pub input: String,
    /// The id of the contract that writes it, or did.
    pub producer: String,
    pub column: Option<String>,
    pub cause: String,
}

/// What was unmet before is left to `lint`, so that a change answers only for itself.
pub fn broken_consumers(old: &[Contract], new: &[Contract]) -> Vec<BrokenConsumer> {
    let [before, after] = [old, new].map(|all| find(&Vec::from_iter(all.iter().map(Some))));
    let key = |link: &Link<'_>, Unmet { demand, promise, .. }: &Unmet| {
        [
            &link.input.contract.id,
            &link.input.dataset.name,
            &link.output.contract.id,
            demand,
            promise,
        ]
        .map(String::clone)
    };
    let known: HashSet<_> = before
        .iter()
        .flat_map(|link| link.unmet().into_iter().map(move |it| key(link, &it)))
        .collect();
    let mut broken = Vec::new();
    for link in &after {
        let producer = &link.output.contract.id;
        broken.extend(link.unmet().into_iter().filter(|it| !known.contains(&key(link, it))).map(
            |it| BrokenConsumer {
                line: it.input_line,
                column: Some(it.column).filter(|it| !it.is_empty()),
                ..BrokenConsumer::of(
                    link.input,
                    producer,
                    format!("{}, and {producer} {}", it.demand, it.promise),
                )
            },
        ));
    }
    broken.extend(abandoned(&before, &after, new));
    broken.sort();
    broken
}

/// Those that still read a location which nothing writes any more.
fn abandoned<'c>(
    before: &[Link<'c>],
    after: &[Link<'c>],
    new: &'c [Contract],
) -> Vec<BrokenConsumer> {
    let place = |it: End<'c>| (&it.contract.id, &it.dataset.location.value);
    let served: HashSet<_> = after.iter().map(|it| place(it.input)).collect();
    let lost: HashMap<_, _> = before
        .iter()
        .filter(|it| !served.contains(&place(it.input)))
        .map(|it| (place(it.input), &it.output.contract.id))
        .collect();
    let inputs = new.iter().enumerate().flat_map(|(position, contract)| {
        contract.inputs.iter().map(move |dataset| End { position, contract, dataset })
    });
    let broken = |input: End<'c>| {
        let producer = *lost.get(&place(input))?;
        let is_own = input
            .contract
            .outputs
            .iter()
            .any(|it| it.location.value == input.dataset.location.value);
        (!is_own).then(|| {
            BrokenConsumer::of(input, producer, format!("reads what {producer} no longer writes"))
        })
    };
    inputs.filter_map(broken).collect()
}

impl BrokenConsumer {
    fn of(End { contract, dataset, .. }: End<'_>, producer: &str, cause: String) -> Self {
        Self {
            consumer: contract.id.clone(),
            owner: contract.owner().map(str::to_owned),
            file: contract.file.clone(),
            line: dataset.location.line,
            input: dataset.name.clone(),
            producer: producer.to_owned(),
            column: None,
            cause,
        }
    }
}
