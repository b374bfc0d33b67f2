//! Folders of contracts, waivers, drafts, holds and reports, on statements that are built in the IR.

#![cfg(test)]

mod additional_fields;
mod causes;
mod draft_runs;
mod drafts;
mod endings;
mod enforcement;
mod folders;
mod holds;
mod job;
mod large_folders;
mod long_jobs;
mod notify_config;
mod page;
mod pinned;
mod placeholders;
mod policies;
mod registry;
mod reloads;
mod replays;
mod scratch;
mod servers;
mod start_line;
mod waivers;
mod wide_refusals;
