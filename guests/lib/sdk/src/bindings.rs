//! The code generated from WIT 0.1.

pub mod policy {
    wit_bindgen::generate!({
        path: "../../../wit/deps/plugin-0.1.0",
        world: "policy",
        pub_export_macro: true,
        export_macro_name: "export_policy_world",
        generate_unused_types: true,
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

pub mod adapter {
    wit_bindgen::generate!({
        path: "../../../wit/deps/plugin-0.1.0",
        world: "adapter",
        pub_export_macro: true,
        export_macro_name: "export_adapter_world",
        additional_derives: [PartialEq],
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/clients@0.1.0": crate::bindings::policy::subwarden::plugin::clients,
            "subwarden:plugin/effects@0.1.0": crate::bindings::policy::subwarden::plugin::effects,
            "subwarden:plugin/events@0.1.0": crate::bindings::policy::subwarden::plugin::events,
        },
    });
}

pub mod log_reader {
    wit_bindgen::generate!({
        path: "../../../wit/deps/plugin-0.1.0",
        world: "log-reader",
        pub_export_macro: true,
        export_macro_name: "export_log_reader_world",
        generate_unused_types: true,
        additional_derives: [PartialEq],
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/effects@0.1.0": crate::bindings::policy::subwarden::plugin::effects,
            "subwarden:plugin/events@0.1.0": crate::bindings::policy::subwarden::plugin::events,
        },
    });
}

pub mod classifier {
    wit_bindgen::generate!({
        path: "../../../wit/deps/plugin-0.1.0",
        world: "classifier",
        pub_export_macro: true,
        export_macro_name: "export_classifier_world",
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/effects@0.1.0": crate::bindings::policy::subwarden::plugin::effects,
            "subwarden:plugin/events@0.1.0": crate::bindings::policy::subwarden::plugin::events,
            "subwarden:plugin/log-facts@0.1.0": crate::bindings::log_reader::subwarden::plugin::log_facts,
        },
    });
}

pub mod role_keeper {
    wit_bindgen::generate!({
        path: "../../../wit/deps/plugin-0.1.0",
        world: "role-keeper",
        pub_export_macro: true,
        export_macro_name: "export_role_keeper_world",
        generate_unused_types: true,
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
        },
    });
}

pub mod indexer {
    wit_bindgen::generate!({
        path: "../../../wit/deps/plugin-0.1.0",
        world: "indexer",
        pub_export_macro: true,
        export_macro_name: "export_indexer_world",
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/events@0.1.0": crate::bindings::policy::subwarden::plugin::events,
            "subwarden:plugin/role-facts@0.1.0": crate::bindings::role_keeper::subwarden::plugin::role_facts,
        },
    });
}

pub mod rule_checker {
    wit_bindgen::generate!({
        path: "../../../wit/deps/plugin-0.1.0",
        world: "rule-checker",
        pub_export_macro: true,
        export_macro_name: "export_rule_checker_world",
        generate_unused_types: true,
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/role-facts@0.1.0": crate::bindings::role_keeper::subwarden::plugin::role_facts,
        },
    });
}

pub mod contract_keeper {
    wit_bindgen::generate!({
        path: "../../../wit/deps/plugin-0.1.0",
        world: "contract-keeper",
        pub_export_macro: true,
        export_macro_name: "export_contract_keeper_world",
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/plans@0.1.0": crate::bindings::rule_checker::subwarden::plugin::plans,
        },
    });
}

pub(crate) use policy::exports::subwarden::plugin::judge;
