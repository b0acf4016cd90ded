"""Measure how many wrong answers get a diagnosis: `python -m benchmarks.diagnosis [FILE]`.

FILE lists wrong answers, each with its bug and its faulty lines. Each is checked as in a notebook,
with the listed mistakes and then, if it has one bug, without them. An answer counts as

- false, if it is shown a line that is not among its faulty ones (of two alternatives, neither), or
  its message is labelled "false";
- told, if its message is labelled "true": it names a bug that the answer has, or a faulty line
  with a matching fault category;
- untold otherwise: a message labelled "vague", none at all, or only an exception, a shape or the
  part that is wrong. An answer that passes is untold too.

The labels are in FILE's `-labels.json`, by answer and message. "true elsewhere" is for a line that
is not among the faulty ones, but is shown to be as good a line at which to fix the bug. A message
without a label is listed, and counts as untold. To label new messages, run with `--save MESSAGES`,
add the labels, and count again with `--saved MESSAGES`, which checks nothing anew.
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from statistics import median
from time import process_time
from typing import Any

import matplotlib

from autograder.authoring.lab import load_lab
from gdutils.checking.diagnosis import RAISES_PREFIX, Diagnosis, DiagnosisCode
from gdutils.checking.loader import load_suite
from gdutils.checking.models import Cause
from gdutils.diagnostics.detectors import POSITION_ONLY_CODES
from gdutils.diagnostics.evaluation import CheckResult
from gdutils.interactive.result_cache import diagnose_answer

ANSWERS_PATH = Path(__file__).with_name("diagnosis-answers.json")
UNINFORMATIVE_CODES = {
    *POSITION_ONLY_CODES,
    DiagnosisCode.WRONG_SHAPE,
    DiagnosisCode.RESULT_TOO_LARGE,
}


def check_answer(answer: dict[str, Any], with_mistakes: bool) -> tuple[CheckResult, float]:
    """Return the check result of `answer`, and the CPU seconds that the check took."""
    suite = load_suite(answer["exercise"])
    suite = suite if with_mistakes else replace(suite, mistakes=())
    function = load_lab(answer["lab"]).evaluate_answer(suite.name, answer["source"])
    start = process_time()
    return diagnose_answer(suite, function), process_time() - start


def serialize_result(check_result: CheckResult, seconds: float) -> dict[str, Any]:
    """Return the JSON record that `--save` writes for one check."""
    cause = check_result.cause
    fields = {
        "status": check_result.status,
        "message": check_result.message,
        "cause": cause and {"name": cause.name, "advice": cause.advice},
        "line": check_result.line,
        "lines": check_result.lines,
    }
    return {"verdict": fields, "seconds": seconds}


def deserialize_result(record: dict[str, Any]) -> tuple[CheckResult, float]:
    """Return the check result and CPU seconds that `record` holds."""
    fields = record["verdict"]
    cause = fields["cause"] and Cause(fields["cause"]["name"], fields["cause"]["advice"])
    diagnosis = Diagnosis(cause, line=fields["line"], lines=fields["lines"])
    return CheckResult(fields["status"], fields["message"], diagnosis), record["seconds"]


def format_label_key(answer: dict[str, Any], check_result: CheckResult) -> str:
    """Return the key of this answer and message in the labels file."""
    lines = "".join(f" [{text}]" for _, text in check_result.lines)
    advice = check_result.cause.advice if check_result.cause else ""
    return (
        f"{answer['exercise']} {sha256(answer['source'].encode()).hexdigest()[:8]}: {advice}{lines}"
    )


def classify_result(
    answer: dict[str, Any], check_result: CheckResult, labels: dict[str, str]
) -> str:
    """Return "told", "untold", "false" or "unlabelled", as the module docstring defines them."""
    shown_lines = {text for _, text in check_result.lines} or {check_result.line} - {""}
    cause = check_result.cause
    if not cause or (
        not shown_lines
        and (cause.name in UNINFORMATIVE_CODES or cause.name.startswith(RAISES_PREFIX))
    ):
        return "untold"
    label = labels.get(format_label_key(answer, check_result))
    if shown_lines and not shown_lines & set(answer["lines"]) and label != "true elsewhere":
        return "false"
    return {None: "unlabelled", "false": "false", "vague": "untold"}.get(label, "told")


def main() -> None:
    """Check the answers, and print the count of each classification and the check times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("file", nargs="?", type=Path, default=ANSWERS_PATH)
    parser.add_argument("--mistakes", choices=("on", "off", "both"), default="both")
    parser.add_argument("--list", nargs="*", default=["false", "unlabelled"], metavar="FATE")
    parser.add_argument("--save", type=Path, metavar="MESSAGES", help="keep the messages here")
    parser.add_argument("--saved", type=Path, metavar="MESSAGES", help="count these messages")
    options = parser.parse_args()
    matplotlib.use("agg")
    answers = json.loads(options.file.read_bytes())
    labels_file = options.file.with_name(f"{options.file.stem}-labels.json")
    labels = json.loads(labels_file.read_bytes()) if labels_file.exists() else {}
    groups = [("on", "one"), ("on", "two"), ("off", "one")]
    records = json.loads(options.saved.read_bytes()) if options.saved else {}
    durations_by_setting: dict[str, list[float]] = {}
    for setting, bug_count in groups:
        if options.mistakes not in ("both", setting):
            continue
        counts: Counter[str] = Counter()
        line_counts: Counter[int] = Counter()
        for i, answer in enumerate(answers):
            if answer["kind"] != bug_count:
                continue
            record_key = f"{setting} {i}"
            if record_key not in records:
                records[record_key] = serialize_result(*check_answer(answer, setting == "on"))
                if options.save:
                    options.save.write_text(json.dumps(records))
            check_result, seconds = deserialize_result(records[record_key])
            classification = classify_result(answer, check_result, labels)
            counts[classification] += 1
            line_counts[len(check_result.lines)] += 1
            if check_result.status == "failed":
                durations_by_setting.setdefault(setting, []).append(seconds)
            if classification in options.list:
                label_key = format_label_key(answer, check_result)
                print(f"  {classification} ({answer['bug']}): {label_key}")
        summary = ", ".join(
            f"{count} {name} ({count / counts.total():.1%})" for name, count in counts.most_common()
        )
        print(
            f"Listed mistakes {setting}, {counts.total()} answers with {bug_count} bug(s): "
            f"{summary}. {line_counts[1]} are shown one line, and {line_counts[2]} two."
        )
    for setting, durations in durations_by_setting.items():
        print(
            f"Listed mistakes {setting}: a failing check takes {median(durations):.3f} CPU-seconds "
            f"in the median, and {max(durations):.2f} at worst."
        )


if __name__ == "__main__":
    main()
