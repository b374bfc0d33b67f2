//! The lines that tell a job's log that the gate is on, and under what.

use invaract_model::location;
use invaract_model::report::Override;
use invaract_model::text::one_line;

use super::{Gate, remote};

impl Gate {
    /// The mode, the contract and the policies.
    pub fn start_line(&self) -> String {
        let mode = match (self.settings.dry_run, self.settings.enforces()) {
            (true, _) => "dry run",
            (false, true) => "mode=enforce",
            (false, false) => "mode=warn",
        };
        let source = self.settings.contract.as_deref().map(remote::shown);
        let contract = match (source, self.only_contract(), self.contract_count()) {
            (None, ..) => "no contract".to_owned(),
            (Some(file), Some(contract), _) => {
                let enforcement = if contract.only_warns { " (enforcement: warn)" } else { "" };
                format!("contract {}{enforcement} from {file}", contract.label())
            }
            (Some(folder), None, 1) => format!("1 contract from {folder}"),
            (Some(folder), None, count) => format!("{count} contracts from {folder}"),
        };
        let policies =
            self.settings.policy_files().map(|it| format!(", policy {}", location::redact(it)));
        let pinned = self
            .settings
            .pinned_file
            .iter()
            .map(|it| format!(", pinned by {}", location::redact(it)));
        one_line(&format!(
            "Invaract is on: {mode}, {contract}{}",
            String::from_iter(policies.chain(pinned))
        ))
    }

    pub(crate) fn override_lines(&self) -> impl Iterator<Item = String> {
        self.settings.overrides.iter().map(|Override { setting, given, used, by }| {
            let (setting, used) = (
                self.settings.engine.spell(setting),
                if used.is_empty() { "its default" } else { used },
            );
            one_line(&format!(
                "Invaract overrides the job's {setting}={given} with {used}, as {by} says"
            ))
        })
    }
}
