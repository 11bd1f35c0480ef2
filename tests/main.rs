//! End-to-end tests: the built binary and the real components, in throwaway homes. They are one
//! program because each would otherwise link wasmtime again.
//!
//! They use links, pipes and permissions, and so run on Unix only. `smoke.rs` runs everywhere.

#![cfg(unix)]

mod audit;
mod authoring;
mod bad_input;
mod budget;
mod claude_code_adapter;
mod clients;
mod codex_adapter;
mod commands;
mod compiled_code;
mod config_command;
mod configuration;
mod consent;
mod contention;
mod contracts;
mod copilot_adapter;
mod docs;
mod doctor;
mod formats;
mod fourth_client;
mod gate;
mod gemini_cli_adapter;
mod generate;
mod help;
mod install;
mod layers;
mod lost_prompts;
mod machine_limits;
mod machine_policy;
mod narrowing;
mod opencode_adapter;
mod packages;
mod plugins;
mod publishers;
mod released_components;
mod retries;
mod rewrites;
mod roles;
mod routing;
mod rules;
mod sandbox;
mod schemas;
mod shared_entries;
mod spend;
mod storage;
mod support;
mod traces;
mod trust;
mod updates;
mod users_files;
mod wit;
mod wit_versions;
