//! The code generated from `wit/`, for all worlds of all versions.

/// The interfaces that only define types. Some of these types are compared and stored.
pub mod types {
    wasmtime::component::bindgen!({
        path: "../../wit",
        inline: "
            package subwarden:host;
            world types {
                import subwarden:plugin/clients@0.1.0;
                import subwarden:plugin/log-facts@0.1.0;
                import subwarden:plugin/plans@0.1.0;
                import subwarden:plugin/role-facts@0.1.0;
                import subwarden:plugin/clients@0.2.0;
                import subwarden:plugin/log-facts@0.2.0;
            }
        ",
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

/// The interfaces that components export. Each is looked up by itself, so one world can list them all.
pub mod calls {
    wasmtime::component::bindgen!({
        path: "../../wit",
        inline: "
            package subwarden:host;
            world calls {
                include subwarden:plugin/policy@0.1.0;
                include subwarden:plugin/adapter@0.1.0;
                include subwarden:plugin/log-reader@0.1.0;
                include subwarden:plugin/classifier@0.1.0;
                include subwarden:plugin/role-keeper@0.1.0;
                include subwarden:plugin/indexer@0.1.0;
                include subwarden:plugin/rule-checker@0.1.0;
                include subwarden:plugin/contract-keeper@0.1.0;
                include subwarden:plugin/policy@0.2.0;
                include subwarden:plugin/adapter@0.2.0;
                include subwarden:plugin/log-reader@0.2.0;
                include subwarden:plugin/classifier@0.2.0;
                include subwarden:plugin/rule-checker@0.2.0;
            }
        ",
        with: {
            "subwarden:plugin/base@0.1.0": super::types::subwarden::plugin0_1_0::base,
            "subwarden:plugin/clients@0.1.0": super::types::subwarden::plugin0_1_0::clients,
            "subwarden:plugin/effects@0.1.0": super::types::subwarden::plugin0_1_0::effects,
            "subwarden:plugin/events@0.1.0": super::types::subwarden::plugin0_1_0::events,
            "subwarden:plugin/log-facts@0.1.0": super::types::subwarden::plugin0_1_0::log_facts,
            "subwarden:plugin/plans@0.1.0": super::types::subwarden::plugin0_1_0::plans,
            "subwarden:plugin/role-facts@0.1.0": super::types::subwarden::plugin0_1_0::role_facts,
            "subwarden:plugin/clients@0.2.0": super::types::subwarden::plugin0_2_0::clients,
            "subwarden:plugin/effects@0.2.0": super::types::subwarden::plugin0_2_0::effects,
            "subwarden:plugin/events@0.2.0": super::types::subwarden::plugin0_2_0::events,
            "subwarden:plugin/log-facts@0.2.0": super::types::subwarden::plugin0_2_0::log_facts,
        },
    });
}

pub mod v0_1 {
    pub use super::calls::exports::subwarden::plugin0_1_0::*;
    pub use super::types::subwarden::plugin0_1_0::*;
}

pub mod v0_2 {
    pub use super::calls::exports::subwarden::plugin0_2_0::*;
    pub use super::types::subwarden::plugin0_2_0::*;
}
