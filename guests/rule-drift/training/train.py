"""Trains the model that decides which sentences `rules check` reports. Needs scikit-learn.

    python3 guests/rule-drift/training/train.py SET...

A set is a folder of projects. Its labels are beside it in SET.jsonl, one for each stale passage:

    {"repo": "FOLDER", "path": "CLAUDE.md", "first": 12, "last": 14, "kind": "default"}

The kind "unclear" keeps a passage out of training. The fixtures, except the held-out ones, are trained on too.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

ROOT = Path(__file__).resolve().parents[3]
WEIGHTS = ROOT / "guests/rule-drift/src/wording/model/weights.txt"
FIXTURES = ["cases", "corpus", "kinds", "varied"]

# A feature that fewer projects have could be a name, or a piece of one person's sentence.
MIN_PROJECTS = 4
# Each session may load the weights, so only the strongest are kept.
MAX_FEATURES = 1500
# A project with more sentences than this counts for less, so that it cannot teach its own style.
USUAL_SENTENCES = 60
REGULARISATION = 0.07


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_fixtures(folder):
    """Makes a set of the fixtures, with a project for each."""
    cases = [case for name in FIXTURES for case in json_lines(ROOT / f"fixtures/rules/{name}.jsonl")]
    with folder.with_suffix(".jsonl").open("w") as labels:
        for number, case in enumerate(cases):
            path = ".claude/agents/role.md" if case["kind"].endswith("role-file") else "AGENTS.md"
            file = folder / str(number) / path
            file.parent.mkdir(parents=True)
            file.write_text(case["text"], encoding="utf-8")
            if case.get("legacy", case.get("expected") != "clean"):
                # The rule is the last paragraph, and any titles before it are clean.
                titles, gap, _ = case["text"].rstrip().rpartition("\n\n")
                first = (titles + gap).count("\n") + 1
                label = {"repo": str(number), "path": path, "first": first, "last": sys.maxsize, "kind": case["kind"]}
                print(json.dumps(label), file=labels)


def labelled_sentences(sets):
    """Returns the sentences that the model is asked about. A stale one has its `passage`."""
    command = ["cargo", "test", "--quiet", "--package=rule-drift", "--", "--ignored", "--nocapture", "print_features"]
    environment = {**os.environ, "SUBWARDEN_PROJECTS": os.pathsep.join(map(str, sets))}
    printed = subprocess.check_output(command, cwd=ROOT, env=environment)
    labels = defaultdict(list)
    for folder in sets:
        for label in json_lines(folder.with_suffix(".jsonl")):
            labels[str(folder / label["repo"]), label["path"]].append(label)
    sentences = []
    for sentence in [json.loads(line) for line in printed.splitlines() if line.startswith(b"{")]:
        file = sentence["project"], sentence["path"]
        label = next((it for it in labels[file] if it["first"] <= sentence["line"] <= it["last"]), None)
        if not label or label["kind"] != "unclear":
            sentences.append({**sentence, "passage": label and (*file, label["first"])})
    return sentences


def matrix(sentences):
    projects = defaultdict(set)
    for sentence in sentences:
        for feature in sentence["features"]:
            projects[feature].add(sentence["project"])
    rows = [Counter(it for it in sentence["features"] if len(projects[it]) >= MIN_PROJECTS) for sentence in sentences]
    vectorizer = DictVectorizer()
    return vectorizer.fit_transform(rows), vectorizer.get_feature_names_out()


def importance(sentences):
    """A long passage is one rule, though few of its sentences may state it."""
    in_passage, in_project = (Counter(sentence[key] for sentence in sentences) for key in ["passage", "project"])
    return numpy.array([
        (1.5 / math.sqrt(in_passage[it["passage"]]) if it["passage"] else 1)
        * math.sqrt(min(1, USUAL_SENTENCES / in_project[it["project"]]))
        for it in sentences
    ])


def fit(features, is_stale, importances):
    """Returns a weight for each feature. The strongest are chosen in one round, and trained alone in a second."""

    def weights_of(columns):
        model = LogisticRegression(C=REGULARISATION, fit_intercept=False, max_iter=1000)
        return model.fit(columns, is_stale, sample_weight=importances).coef_[0]

    kept = numpy.argsort(-abs(weights_of(features)), kind="stable")[:MAX_FEATURES]
    weights = numpy.zeros(features.shape[1])
    weights[kept] = weights_of(features[:, kept])
    return weights.round(2)


def print_cross_validation(sentences, probabilities, stale_passages):
    for threshold in [0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]:
        found = [it for it, probability in zip(sentences, probabilities) if probability >= threshold]
        sure = [it for it in found if any(name.startswith("pattern") and name.endswith("sure") for name in it["features"])]
        recall = len({it["passage"] for it in found} - {None}) / stale_passages
        print(f"From {threshold:.2f}: precision {precision(found)}, recall {recall:.0%}; sure claims {precision(sure)}")


def precision(found):
    lines = {(it["project"], it["path"], it["line"]): bool(it["passage"]) for it in found}
    return f"{sum(lines.values()) / max(1, len(lines)):.0%} of {len(lines)}"


def main():
    sets = [Path(name).resolve() for name in sys.argv[1:]] or sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        fixtures = Path(temporary) / "fixtures"
        write_fixtures(fixtures)
        sentences = labelled_sentences([*sets, fixtures])
    features, names = matrix(sentences)
    is_stale, importances = numpy.array([bool(it["passage"]) for it in sentences]), importance(sentences)

    scores = numpy.zeros(len(sentences))
    for taught, tested in GroupKFold(8).split(features, groups=[it["project"] for it in sentences]):
        scores[tested] = features[tested] @ fit(features[taught], is_stale[taught], importances[taught])
    public = [at for at, it in enumerate(sentences) if Path(it["project"]).parent != fixtures]
    stale_passages = sum(it["kind"] != "unclear" for folder in sets for it in json_lines(folder.with_suffix(".jsonl")))
    print_cross_validation([sentences[at] for at in public], 1 / (1 + numpy.exp(-scores[public])), stale_passages)

    lines = [f"{weight:.2f} {name}\n" for name, weight in zip(names, fit(features, is_stale, importances)) if weight]
    WEIGHTS.write_text("".join(lines), encoding="utf-8")


main()
