//! The code generated from WIT 0.2. A type that is the same in 0.1 is the same Rust type.
//!
//! Each world gets a name of its own, because the generator names crate-wide macros after worlds.

pub mod policy {
    wit_bindgen::generate!({
        path: "../../../wit",
        inline: "package subwarden:sdk; world policy-v2 { include subwarden:plugin/policy@0.2.0; }",
        pub_export_macro: true,
        export_macro_name: "export_policy_world_0_2",
        generate_unused_types: true,
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
        with: {
            "subwarden:plugin/clients@0.2.0": generate,
            "subwarden:plugin/effects@0.2.0": generate,
            "subwarden:plugin/events@0.2.0": generate,
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/clients@0.1.0": crate::bindings::policy::subwarden::plugin::clients,
            "subwarden:plugin/effects@0.1.0": crate::bindings::policy::subwarden::plugin::effects,
            "subwarden:plugin/events@0.1.0": crate::bindings::policy::subwarden::plugin::events,
        },
    });
}

pub mod adapter {
    wit_bindgen::generate!({
        path: "../../../wit",
        inline: "package subwarden:sdk; world adapter-v2 { include subwarden:plugin/adapter@0.2.0; }",
        pub_export_macro: true,
        export_macro_name: "export_adapter_world_0_2",
        additional_derives: [PartialEq],
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/clients@0.1.0": crate::bindings::policy::subwarden::plugin::clients,
            "subwarden:plugin/effects@0.1.0": crate::bindings::policy::subwarden::plugin::effects,
            "subwarden:plugin/events@0.1.0": crate::bindings::policy::subwarden::plugin::events,
            "subwarden:plugin/clients@0.2.0": crate::v0_2::bindings::policy::subwarden::plugin0_2_0::clients,
            "subwarden:plugin/effects@0.2.0": crate::v0_2::bindings::policy::subwarden::plugin0_2_0::effects,
            "subwarden:plugin/events@0.2.0": crate::v0_2::bindings::policy::subwarden::plugin0_2_0::events,
            "subwarden:plugin/hooks@0.2.0/request": crate::Request,
            "subwarden:plugin/setup@0.2.0/caps-mode": crate::CapsMode,
            "subwarden:plugin/setup@0.2.0/check": crate::Check,
            "subwarden:plugin/setup@0.2.0/check-status": crate::CheckStatus,
            "subwarden:plugin/setup@0.2.0/diagnosis": crate::Diagnosis,
            "subwarden:plugin/setup@0.2.0/hook-command": crate::HookCommand,
            "subwarden:plugin/setup@0.2.0/hook-config": crate::HookConfig,
            "subwarden:plugin/setup@0.2.0/install-plan": crate::InstallPlan,
            "subwarden:plugin/setup@0.2.0/install-request": crate::InstallRequest,
            "subwarden:plugin/setup@0.2.0/limits": crate::Limits,
            "subwarden:plugin/setup@0.2.0/scope": crate::Scope,
            "subwarden:plugin/setup@0.2.0/settings-file": crate::SettingsFile,
        },
    });
}

pub mod log_reader {
    wit_bindgen::generate!({
        path: "../../../wit",
        inline: "package subwarden:sdk; world log-reader-v2 { include subwarden:plugin/log-reader@0.2.0; }",
        pub_export_macro: true,
        export_macro_name: "export_log_reader_world_0_2",
        generate_unused_types: true,
        additional_derives: [PartialEq],
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/effects@0.1.0": crate::bindings::policy::subwarden::plugin::effects,
            "subwarden:plugin/events@0.1.0": crate::bindings::policy::subwarden::plugin::events,
            "subwarden:plugin/log-facts@0.1.0": crate::bindings::log_reader::subwarden::plugin::log_facts,
            "subwarden:plugin/effects@0.2.0": crate::v0_2::bindings::policy::subwarden::plugin0_2_0::effects,
            "subwarden:plugin/events@0.2.0": crate::v0_2::bindings::policy::subwarden::plugin0_2_0::events,
            "subwarden:plugin/log-facts@0.2.0": generate,
        },
    });
}

pub mod classifier {
    wit_bindgen::generate!({
        path: "../../../wit",
        inline: "package subwarden:sdk; world classifier-v2 { include subwarden:plugin/classifier@0.2.0; }",
        pub_export_macro: true,
        export_macro_name: "export_classifier_world_0_2",
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/effects@0.1.0": crate::bindings::policy::subwarden::plugin::effects,
            "subwarden:plugin/events@0.1.0": crate::bindings::policy::subwarden::plugin::events,
            "subwarden:plugin/log-facts@0.1.0": crate::bindings::log_reader::subwarden::plugin::log_facts,
            "subwarden:plugin/effects@0.2.0": crate::v0_2::bindings::policy::subwarden::plugin0_2_0::effects,
            "subwarden:plugin/events@0.2.0": crate::v0_2::bindings::policy::subwarden::plugin0_2_0::events,
            "subwarden:plugin/log-facts@0.2.0": crate::v0_2::bindings::log_reader::subwarden::plugin0_2_0::log_facts,
        },
    });
}

pub mod rule_checker {
    wit_bindgen::generate!({
        path: "../../../wit",
        inline: "package subwarden:sdk; world rule-checker-v2 { include subwarden:plugin/rule-checker@0.2.0; }",
        pub_export_macro: true,
        export_macro_name: "export_rule_checker_world_0_2",
        with: {
            "subwarden:plugin/base@0.1.0": crate::bindings::policy::subwarden::plugin::base,
            "subwarden:plugin/plans@0.1.0": crate::bindings::rule_checker::subwarden::plugin::plans,
            "subwarden:plugin/role-facts@0.1.0": crate::bindings::role_keeper::subwarden::plugin::role_facts,
        },
    });
}

pub(crate) use policy::exports::subwarden::plugin0_2_0::judge;
