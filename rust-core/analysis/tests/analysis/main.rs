//! What the provers conclude from plans that are built in the IR.

#![cfg(test)]

mod lineage_scale;
mod predicates;
mod values;
