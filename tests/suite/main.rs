//! Tests of the built commands. They link as one program, which saves build time.

mod agents;
mod engine;
mod meaning;
mod people;
mod sources;
mod support;
