//! The datasets and the jobs of a folder of contracts, and which columns depend on which.

use std::collections::{BTreeSet, HashMap};

use invaract_contract::links::{self, Places};
use invaract_contract::{Contract, Dataset, Field, Side};
use invaract_model::location;
use invaract_model::report::{Report, SourceColumn};
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Graph {
    pub datasets: Vec<Node>,
    pub jobs: Vec<Job>,
}

#[derive(Debug, Serialize)]
pub struct Node {
    name: String,
    location: String,
    columns: Vec<Column>,
}

#[derive(Debug, Serialize)]
struct Column {
    /// A nested field is `address.city`.
    name: String,
    #[serde(rename = "type")]
    data_type: String,
    tags: Vec<String>,
}

/// One contract. Each number is a position among [`Graph::datasets`].
#[derive(Debug, Serialize)]
pub struct Job {
    id: String,
    version: String,
    owner: Option<String>,
    file: String,
    inputs: Vec<Reading>,
    outputs: Vec<usize>,
    flows: BTreeSet<Flow>,
    /// What it asks for that a producer does not promise.
    unmet: Vec<Unmet>,
}

#[derive(Debug, Serialize)]
struct Reading {
    dataset: usize,
    /// In lower case. Empty if the contract says nothing of them, so that the job may use any.
    columns: Vec<String>,
    /// The outputs that are made from it, and of which no run has shown the lineage.
    untraced: Vec<usize>,
}

/// Each end is a dataset, and a column in lower case.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
struct Flow {
    from: (usize, String),
    to: (usize, String),
    /// A run's lineage shows it. Otherwise the two only have one name.
    is_seen: bool,
}

#[derive(Debug, Serialize)]
struct Unmet {
    dataset: usize,
    column: String,
    text: String,
}

/// By the id of a contract and the name of its output, each column with a source.
type Seen<'r> = HashMap<(&'r str, &'r str), BTreeSet<(&'r str, &'r SourceColumn)>>;

impl Graph {
    pub fn of(contracts: &[Contract], reports: &[Report]) -> Self {
        let mut graph = Self::default();
        // By the address of each dataset of a contract. An input can read several outputs.
        let mut nodes: HashMap<*const Dataset, Vec<usize>> = HashMap::new();
        let mut by_location = HashMap::new();
        for output in contracts.iter().flat_map(|it| &it.outputs) {
            nodes.insert(output, vec![graph.node(output, &mut by_location)]);
        }
        let mut unmet: HashMap<usize, Vec<Unmet>> = HashMap::new();
        for link in links::find(&Vec::from_iter(contracts.iter().map(Some))) {
            let dataset = graph.node(link.output.dataset, &mut by_location);
            nodes.entry(link.input.dataset).or_default().push(dataset);
            unmet.entry(link.input.position).or_default().extend(link.unmet().into_iter().map(
                |it| {
                    let text = format!(
                        "It {}, and {} {}.",
                        it.demand, link.output.contract.id, it.promise
                    );
                    Unmet { dataset, column: it.column.to_lowercase(), text }
                },
            ));
        }
        for input in contracts.iter().flat_map(|it| &it.inputs) {
            nodes.entry(input).or_insert_with(|| vec![graph.source(input, &mut by_location)]);
        }
        let (seen, nodes_of) = (seen_in(reports), |it: &Dataset| {
            nodes.get(&std::ptr::from_ref(it)).cloned().unwrap_or_default()
        });
        for (position, contract) in contracts.iter().enumerate() {
            let job = graph.job(contract, &nodes_of, &seen);
            graph.jobs.push(Job { unmet: unmet.remove(&position).unwrap_or_default(), ..job });
        }
        graph
    }

    fn node<'c>(&mut self, dataset: &'c Dataset, known: &mut HashMap<&'c str, usize>) -> usize {
        *known.entry(&dataset.location.value).or_insert_with(|| {
            let (name, location) =
                (dataset.name.clone(), location::redact(&dataset.location.value));
            self.datasets.push(Node { name, location, columns: columns(dataset).collect() });
            self.datasets.len() - 1
        })
    }

    /// A dataset that no other contract writes has the columns that any of its readers declares.
    fn source<'c>(&mut self, input: &'c Dataset, known: &mut HashMap<&'c str, usize>) -> usize {
        let position = self.node(input, known);
        if let Some(Node { columns: own, .. }) = self.datasets.get_mut(position) {
            let names = BTreeSet::from_iter(own.iter().map(|it| it.name.to_lowercase()));
            own.extend(columns(input).filter(|it| !names.contains(&it.name.to_lowercase())));
        }
        position
    }

    fn job<'c>(
        &self,
        contract: &'c Contract,
        nodes_of: &dyn Fn(&Dataset) -> Vec<usize>,
        seen: &'c Seen<'c>,
    ) -> Job {
        let places = Places::default();
        let names = |it: &Dataset| Vec::from_iter(columns(it).map(|it| it.name.to_lowercase()));
        let is_at = |source: &SourceColumn, dataset: &Dataset| {
            let (own, pattern) =
                (places.pattern(&source.dataset), places.pattern(&dataset.location.value));
            own.samples(&places.defaults).iter().any(|it| places.is_part_of(it, &pattern))
        };
        // Lineage that leads to staged data does not say which input is behind it.
        let lineage = |output: &'c Dataset| {
            let is_declared = |source| contract.datasets().any(|(_, it)| is_at(source, it));
            seen.get(&(&*contract.id, &*output.name))
                .filter(|all| all.iter().all(|(_, source)| is_declared(source)))
        };
        let lineages = Vec::from_iter(contract.outputs.iter().map(|it| (it, lineage(it))));
        let (mut inputs, mut flows) = (Vec::new(), BTreeSet::new());
        for (side, read) in contract.datasets() {
            for dataset in nodes_of(read) {
                let (columns, mut untraced) = (names(read), Vec::new());
                let stored = self.datasets.get(dataset).into_iter().flat_map(|it| &it.columns);
                let usable = if columns.is_empty() {
                    stored.map(|it| it.name.to_lowercase()).collect()
                } else {
                    columns.clone()
                };
                for (output, lineage) in &lineages {
                    let Some(to) = nodes_of(output).pop().filter(|to| *to != dataset) else {
                        continue;
                    };
                    let flow = |from: &str, column: &str, is_seen| Flow {
                        from: (dataset, from.to_lowercase()),
                        to: (to, column.to_lowercase()),
                        is_seen,
                    };
                    if let Some(lineage) = lineage {
                        let own = lineage.iter().filter(|(_, source)| is_at(source, read));
                        flows
                            .extend(own.map(|(column, source)| flow(&source.column, column, true)));
                    } else if side == Side::Input
                        && output
                            .derived_from
                            .as_ref()
                            .is_none_or(|it| it.value.contains(&read.name))
                    {
                        untraced.push(to);
                        flows.extend(
                            names(output)
                                .iter()
                                .filter(|it| usable.contains(it))
                                .map(|it| flow(it, it, false)),
                        );
                    }
                }
                inputs.extend((side == Side::Input).then_some(Reading {
                    dataset,
                    columns,
                    untraced,
                }));
            }
        }
        Job {
            id: contract.id.clone(),
            version: contract.version.clone(),
            owner: contract.owner().map(str::to_owned),
            file: contract.file.clone(),
            inputs,
            outputs: contract.outputs.iter().flat_map(nodes_of).collect(),
            flows,
            unmet: Vec::new(),
        }
    }
}

fn columns(dataset: &Dataset) -> impl Iterator<Item = Column> {
    let column = |(name, it): (String, &Field)| Column {
        name,
        data_type: it.type_spec.to_string(),
        tags: it.sensitivity_tags.clone(),
    };
    Field::with_paths(&dataset.fields).into_iter().map(column)
}

fn seen_in(reports: &[Report]) -> Seen<'_> {
    let mut seen = Seen::new();
    for check in reports.iter().flat_map(|it| &it.contract_verification) {
        let Some((id, _)) = check.validation.contract.as_ref().and_then(|it| it.rsplit_once('@'))
        else {
            continue;
        };
        for write in &check.writes {
            let pairs = Vec::from_iter(
                write
                    .lineage
                    .iter()
                    .flat_map(|it| it.sources.iter().map(|source| (it.output.as_str(), source))),
            );
            if let Some(output) = write.output.as_deref().filter(|_| !pairs.is_empty()) {
                seen.entry((id, output)).or_default().extend(pairs);
            }
        }
    }
    seen
}
