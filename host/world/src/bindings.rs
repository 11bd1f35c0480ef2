//! The generated bindings, one module for each world.

pub mod policy {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "policy",
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

pub mod adapter {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "adapter",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/clients": super::policy::subwarden::plugin::clients,
            "subwarden:plugin/effects": super::policy::subwarden::plugin::effects,
            "subwarden:plugin/events": super::policy::subwarden::plugin::events,
        },
    });
}

pub mod log_reader {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "log-reader",
        additional_derives: [serde::Serialize, serde::Deserialize],
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/effects": super::policy::subwarden::plugin::effects,
            "subwarden:plugin/events": super::policy::subwarden::plugin::events,
        },
    });
}

pub mod classifier {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "classifier",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/effects": super::policy::subwarden::plugin::effects,
            "subwarden:plugin/events": super::policy::subwarden::plugin::events,
            "subwarden:plugin/log-facts": super::log_reader::subwarden::plugin::log_facts,
        },
    });
}

pub mod role_keeper {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "role-keeper",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
        },
    });
}

pub mod indexer {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "indexer",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/events": super::policy::subwarden::plugin::events,
            "subwarden:plugin/role-facts": super::role_keeper::subwarden::plugin::role_facts,
        },
    });
}

pub mod rule_checker {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "rule-checker",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/role-facts": super::role_keeper::subwarden::plugin::role_facts,
        },
    });
}

pub mod contract_keeper {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "contract-keeper",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/plans": super::rule_checker::subwarden::plugin::plans,
        },
    });
}
