//! Implements the `contract-keeper` world, through which the host's commands call this component.

use subwarden_sdk::contracts::{ContractKeeper, Draft, Standing};
use subwarden_sdk::v0_2::rules::Finding;
use subwarden_sdk::v0_2::{Environment, Failure};

use crate::{Phase, Severity, TaskContract};

subwarden_sdk::export_contract_keeper!(TaskContract);

impl ContractKeeper for TaskContract {
    fn scaffold(name: String, phase: String) -> Result<Draft, Failure> {
        let bad_input = |why: &str| Failure::BadInput(why.into());
        let phase = Phase::from_name(&phase)
            .ok_or_else(|| bad_input("the phase must be discovery, implementation or validation"))?;
        let file_name = crate::file_name(&name).ok_or_else(|| bad_input("the name needs a letter or a digit"))?;
        Ok(Draft { file_name, text: crate::scaffold(&name, phase) })
    }

    fn check(files: Vec<(String, Vec<u8>)>, environment: Environment) -> Result<Vec<Finding>, Failure> {
        let finding = |crate::Finding { rule, severity, path, line, message }| Finding {
            rule: rule.into(),
            is_error: matches!(severity, Severity::Error),
            path,
            line,
            columns: None,
            source_line: None,
            message,
            suggestion: None,
        };
        Ok(crate::check(&files, &environment.settings()?).into_iter().map(finding).collect())
    }

    fn repair(task: Option<String>, environment: Environment) -> Result<Draft, Failure> {
        let (file_name, text) = crate::repair(&environment.state()?, task.as_deref()).map_err(Failure::BadInput)?;
        Ok(Draft { file_name, text })
    }

    fn standings(now: u64, environment: Environment) -> Result<Vec<Standing>, Failure> {
        let standing = |crate::Standing { child, task, role, phase, state, budgets_left, owned }| Standing {
            child,
            task,
            role,
            phase: phase.map(|phase| phase.name().into()),
            state: state.name().into(),
            budgets_left: budgets_left.into_iter().map(|(name, left)| (name.into(), left)).collect(),
            owned,
        };
        Ok(crate::standings(&environment.state()?, &environment.settings()?, now).into_iter().map(standing).collect())
    }
}
