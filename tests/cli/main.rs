//! Runs the real binary, with the real model and stores. It is one test program, as each takes
//! long to link.

mod bad_input;
mod commits;
mod documents;
mod entities;
mod extraction;
mod formats;
mod graph;
mod increments;
mod manual;
mod new_relations;
mod paper;
mod removal;
mod schemas;
mod support;
mod time;
mod training;
mod upkeep;
