//! A consumer that asks for what its producer does not promise.

use invaract_model::text::one_line;

use super::{Linted, NOWHERE, Remark};
use crate::diagnostic::{Code, Problem};
use crate::links::{self, Link, Unmet};
use crate::wording::quoted;

/// Reports each in the consumer's file.
pub fn review_links(folder: &mut [&mut Linted]) {
    let contracts = Vec::from_iter(folder.iter().map(|it| it.reading.contract.as_ref()));
    let mut remarks: Vec<Vec<Remark>> = contracts.iter().map(|_| Vec::new()).collect();
    for link in links::find(&contracts) {
        if let Some(own) = remarks.get_mut(link.input.position) {
            own.extend(link.unmet().iter().map(|it| remark(&link, it)));
        }
    }
    folder.iter_mut().zip(remarks).for_each(|(file, remarks)| file.remark(remarks));
}

fn remark(Link { output, input }: &Link<'_>, unmet: &Unmet) -> Remark {
    let owner = |owner: Option<&str>| owner.map_or(String::new(), |it| format!(" (owner: {it})"));
    let (consumer, producer) = (input.contract, output.contract);
    let message = format!(
        "{}{} {} in its input {}, and its producer {} {} ({}:{})",
        consumer.id,
        owner(consumer.owner()),
        unmet.demand,
        quoted(&input.dataset.name),
        producer.label(),
        unmet.promise,
        producer.file,
        unmet.output_line
    );
    let help =
        format!("change this contract, or that of {}{}", producer.id, owner(producer.owner()));
    let problem =
        Problem::error(Code::UnmetDemand, NOWHERE, one_line(&message)).help(one_line(&help));
    Remark { line: unmet.input_line, problem }
}
