//! Folders of contracts, waivers and warn mode, on statements that are built in the IR.

#![cfg(test)]

mod drafts;
mod folders;
mod job;
mod long_jobs;
mod replays;
mod servers;
mod waivers;
