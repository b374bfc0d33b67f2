//! What a statement is checked against: a contract, or for a stated reason none.

use invaract_contract::Contract;

#[derive(Debug)]
pub enum Governing {
    Contract(Box<Contract>),
    /// No contract of the folder at this location names what the statement changes.
    Unclaimed {
        folder: String,
    },
    /// The job is a dry run that was given no contract.
    DryRun,
}

impl Governing {
    pub fn contract(&self) -> Option<&Contract> {
        match self {
            Self::Contract(contract) => Some(contract),
            Self::Unclaimed { .. } | Self::DryRun => None,
        }
    }

    /// What messages call it.
    pub fn label(&self) -> String {
        match self {
            Self::Contract(contract) => contract.label(),
            Self::Unclaimed { folder } => format!("the folder {folder}"),
            Self::DryRun => "a dry run".to_owned(),
        }
    }
}
