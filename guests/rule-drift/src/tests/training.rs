//! Prints the model's features for `training/train.py`, so that training and checking see the same ones.

use serde_json::json;

use crate::source::Lines;
use crate::wording::{self, Candidate};

#[test]
#[ignore = "a step of training, which names the projects in SUBWARDEN_PROJECTS"]
fn print_features() {
    let folders = std::env::var_os("SUBWARDEN_PROJECTS").expect("a list of folders that hold projects");
    for entry in std::env::split_paths(&folders).flat_map(|folder| folder.read_dir().unwrap()) {
        let project = super::project_at(&entry.unwrap().path());
        let roles = project.roles();
        for document in project.documents().flatten().filter(|document| document.path.ends_with(".md")) {
            let (lines, path) = (Lines::of(&document.text), &document.path);
            let print = |candidate: &Candidate| {
                let mut features = Vec::new();
                candidate.features(|feature| features.push(feature.join(" ").trim_end().to_owned()));
                let line = lines.number(candidate.passage.source_offset(candidate.words[0].span.start));
                println!("{}", json!({ "project": project.root, "path": path, "line": line, "features": features }));
                0.0
            };
            wording::mentions_by(&print, &document.text, document.loaded, &roles.installed);
        }
    }
}
