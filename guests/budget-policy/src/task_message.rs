//! Checks the task message that a subagent is given, if the client does not encrypt it.

use subwarden_sdk::v0_2::{Effect, Route, Spawn};

use crate::Call;

/// Bytes in a task message. A longer one amounts to pasting the conversation into the task.
const MAX_TASK_BYTES: usize = 16 << 10;

/// The parts of a good task, each with word prefixes that indicate it in English, Italian and Chinese. A
/// missing part only leads to advice, so the lists are generous.
const PARTS: [(&str, &[&str]); 4] = [
    (
        "objective",
        &[
            "objective",
            "goal",
            "task",
            "purpose",
            "aim",
            "review",
            "find",
            "check",
            "fix",
            "implement",
            "analy",
            "audit",
            "investigat",
            "write",
            "verif",
            "obiettivo",
            "scopo",
            "compito",
            "controlla",
            "trova",
            "analizza",
            "correggi",
            "目标",
            "目標",
            "任务",
            "任務",
            "目的",
            "检查",
            "审查",
            "分析",
        ],
    ),
    (
        "scope",
        &[
            "scope",
            "only",
            "file",
            "folder",
            "director",
            "within",
            "limit",
            "own:",
            "ambito",
            "perimetro",
            "solo",
            "soltanto",
            "cartell",
            "范围",
            "範圍",
            "只",
            "仅",
            "文件",
        ],
    ),
    (
        "expected output",
        &[
            "output",
            "return",
            "report",
            "reply",
            "respond",
            "deliver",
            "summar",
            "answer",
            // This field is a contract's, which dictates the form of the report.
            "blocked:",
            "risultat",
            "restituisci",
            "riporta",
            "rispondi",
            "riassum",
            "输出",
            "輸出",
            "返回",
            "报告",
            "汇报",
        ],
    ),
    (
        "stop condition",
        &[
            "stop",
            "done",
            "exit",
            "until",
            "finish",
            "at most",
            "no more than",
            "fermati",
            "termina",
            "finito",
            "arresto",
            "al massimo",
            "停止",
            "完成",
            "结束",
            "退出",
            "最多",
        ],
    ),
];

/// Returns advice if a task message is too long or leaves something out. It never denies the spawn.
pub fn advice(call: &Call, spawn: &Spawn) -> Option<Effect> {
    if spawn.route != Route::Direct || call.settings.exempts(spawn.role.as_deref()) {
        return None;
    }
    let message = spawn.message.as_deref()?;
    if message.len() > MAX_TASK_BYTES {
        let (size, most) = (message.len().div_ceil(1024), MAX_TASK_BYTES >> 10);
        let text = format!(
            "That subagent's task is {size} KiB. Keep tasks under {most} KiB: name files instead of pasting them."
        );
        return Some(Effect::instruct("packet-size", text));
    }
    let missing = missing_parts(message).join(", ");
    let text =
        format!("That subagent's task seems to lack: {missing}. It goes ahead; state these in any further task.");
    (!missing.is_empty()).then(|| Effect::instruct("packet-parts", text))
}

fn missing_parts(message: &str) -> Vec<&'static str> {
    let text = message.to_lowercase();
    let starts_word = |at: usize| !text[..at].ends_with(|c: char| c.is_ascii_alphabetic());
    let shows = |cue: &&str| text.match_indices(cue).any(|(at, _)| !cue.is_ascii() || starts_word(at));
    PARTS.iter().filter(|(_, cues)| !cues.iter().any(shows)).map(|(part, _)| *part).collect()
}

/// Returns whether the task message claims the exception for full history and gives a reason.
pub fn justifies_history(spawn: &Spawn) -> bool {
    let text = spawn.message.as_deref().unwrap_or_default().to_lowercase();
    let values = |key| {
        text.match_indices(key).filter_map(|(at, key): (usize, &str)| {
            let value = text[at + key.len()..].trim_start_matches([' ', '\t']).strip_prefix('=')?;
            Some(value.trim_start_matches([' ', '\t', '"', '\'']))
        })
    };
    values("reason").any(|value| value.starts_with("history-required"))
        && values("why-summary-insufficient").any(|value| value.starts_with(|c: char| c != '\n' && c != '\r'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complete_task_lacks_nothing_in_any_of_the_three_languages() {
        for task in [
            "Objective: find unused exports. Scope: src/api. Output: a list. Stop after one pass.",
            "Review only src/db.rs, report the three worst problems, then stop.",
            "OBIETTIVO: rivedere il diff. Ambito: src/. Restituisci un elenco. Fermati dopo un passaggio.",
            include_str!("../../../fixtures/contracts/survey.md"),
            "目标：找出死代码。范围：src。输出：列表。完成后停止。",
        ] {
            assert_eq!(missing_parts(task), [""; 0], "{task}");
        }
    }

    #[test]
    fn a_cue_inside_another_word_does_not_count() {
        assert_eq!(
            missing_parts("Review the commonly abandoned profile"),
            ["scope", "expected output", "stop condition"]
        );
    }
}
