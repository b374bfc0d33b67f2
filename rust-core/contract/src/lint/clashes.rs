//! Two contracts of a folder that claim the same output, or the same id.

use std::collections::{BTreeSet, HashMap};

use invaract_model::location::{Containment, Index, Pattern};

use super::{Linted, NOWHERE, Remark};
use crate::diagnostic::{Code, Problem};
use crate::links::Places;
use crate::wording::quoted;
use crate::{Contract, Dataset};

/// Reports, in both files, each output and each id that another contract of this folder also has.
pub fn find_clashes(folder: &mut [&mut Linted]) {
    let contracts = folder.iter().map(|it| it.reading.contract.as_ref());
    let contracts = Vec::from_iter(contracts);
    let mut remarks = clashes(&contracts);
    remarks.iter_mut().zip(shared_ids(&contracts)).for_each(|(all, more)| all.extend(more));
    folder.iter_mut().zip(remarks).for_each(|(file, remarks)| file.remark(remarks));
}

fn shared_ids(contracts: &[Option<&Contract>]) -> Vec<Option<Remark>> {
    let mut holders: HashMap<&str, Vec<&Contract>> = HashMap::new();
    contracts.iter().flatten().for_each(|it| holders.entry(&it.id).or_default().push(it));
    let remark = |contract: &Option<&Contract>| {
        let own = (*contract)?;
        let other = holders.get(&*own.id)?.iter().find(|it| !std::ptr::eq(**it, own))?;
        let message = format!("{}:{} has the id {} too", other.file, other.line, quoted(&own.id));
        let problem =
            Problem::error(Code::Duplicate, NOWHERE, invaract_model::text::one_line(&message));
        let help = "waivers, exemptions and reports name a contract by its id: give each its own";
        Some(Remark { line: own.line, problem: problem.help(help) })
    };
    contracts.iter().map(remark).collect()
}

struct Claim<'a> {
    file: usize,
    contract: &'a Contract,
    output: &'a Dataset,
    pattern: Pattern,
}

fn clashes(contracts: &[Option<&Contract>]) -> Vec<Vec<Remark>> {
    let places = Places::default();
    let defaults = &places.defaults;
    let (mut claims, mut index) = (Vec::new(), Index::default());
    for (file, contract) in contracts.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))) {
        for output in &contract.outputs {
            let pattern = places.pattern(&output.location.value);
            index.add(&pattern, claims.len());
            claims.push(Claim { file, contract, output, pattern });
        }
    }
    // One rival is enough for each claim, however many copies of a file there are.
    let mut rivals: Vec<Option<&Claim<'_>>> = vec![None; claims.len()];
    // Once two files have claimed a location, a third claim of it is nobody's first rival.
    let mut claimants: HashMap<&str, BTreeSet<usize>> = HashMap::new();
    for (position, claim) in claims.iter().enumerate() {
        let files = claimants.entry(&claim.output.location.value).or_default();
        if files.len() > 1 && rivals.get(position).is_some_and(Option::is_some) {
            continue;
        }
        files.insert(claim.file);
        for place in claim.pattern.samples(defaults) {
            let mut near = BTreeSet::new();
            index.collect_containing(&place, &mut near);
            for (at, other) in near.into_iter().filter_map(|at| Some((at, claims.get(at)?))) {
                let is_open = |at: usize| rivals.get(at).is_some_and(Option::is_none);
                if other.file != claim.file
                    && (is_open(position) || is_open(at))
                    && other.pattern.containment(&place, defaults) == Some(Containment::Within(0))
                {
                    for (own, rival) in [(position, other), (at, claim)] {
                        rivals.get_mut(own).into_iter().for_each(|it| *it = it.or(Some(rival)));
                    }
                }
            }
        }
    }
    let mut remarks: Vec<Vec<Remark>> = contracts.iter().map(|_| Vec::new()).collect();
    for (claim, rival) in claims.iter().zip(rivals) {
        if let Some((own, rival)) = remarks.get_mut(claim.file).zip(rival) {
            own.push(clash(claim, rival));
        }
    }
    remarks
}

fn clash(claim: &Claim<'_>, Claim { contract, output, pattern, .. }: &Claim<'_>) -> Remark {
    let message = invaract_model::text::one_line(&format!(
        "{} claims {pattern} too ({}:{})",
        contract.label(),
        contract.file,
        output.location.line
    ));
    let help =
        "a write that two contracts of a folder claim is refused: remove the output from one";
    let problem = Problem::error(Code::Clash, NOWHERE, message).help(help);
    Remark { line: claim.output.location.line, problem }
}
