"""Measures the recall of `memlint search` on LoCoMo. Usage: python -m benchmarks.recall locomo10.json

The data is from https://github.com/snap-research/locomo (Maharana et al., 2024; CC BY-NC 4.0), and is not included.
"""

import argparse
import json
import re
import subprocess
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

import memlint
from memlint.search.models import DISABLED, ENGLISH_MODEL

TUNING_COUNT = 5  # The weights were tuned on the first five conversations.
Turn = dict[str, str]


def _format_turn(turn: Turn) -> str:
    caption = f" [photo: {turn['blip_caption']}]" if "blip_caption" in turn else ""
    return " ".join(f"{turn['speaker']}: {turn['text']}{caption}".split())


def write_conversation(root: Path, conversation: dict[str, Any], layout: str) -> dict[tuple[str, int], str]:
    """Write a file for each session. Return the id of the turn at each path and line."""
    lines_by_path: dict[str, list[str]] = {}
    turn_ids = {}
    for name in (name for name in conversation if re.fullmatch(r"session_\d+", name)):
        start = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
        path = f"journal/{start:%Y-%m-%d}.md" if layout == "journal" else f"memory/{name}.md"
        lines = lines_by_path.setdefault(path, [f"# {start:%Y-%m-%d}" if layout == "journal" else "# Notes", ""])
        for index, turn in enumerate(conversation[name]):
            header = [f"### {start + timedelta(seconds=20 * index):%H:%M} | User"] if layout == "journal" else []
            lines += [*header, _format_turn(turn), ""]
            turn_ids[path, len(lines) - 1] = turn["dia_id"]
    for path, lines in lines_by_path.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text("\n".join(lines), encoding="utf-8")
    if layout == "journal":
        (root / "user_profile.json").write_text('{"protocols": []}', encoding="utf-8")
    subprocess.run(["git", "init", "-q", root], check=True)
    return turn_ids


def score_conversation(sample: dict[str, Any], layout: str, model: str) -> list[float]:
    """Return, for each question of categories 1 to 4, the share of its evidence turns among the first ten hits."""
    shares = []
    with tempfile.TemporaryDirectory() as directory:
        turn_ids = write_conversation(Path(directory), sample["conversation"], layout)
        Path(directory, "memlint.toml").write_text(f"[semantic]\nmodel = {json.dumps(model)}\n", encoding="utf-8")
        with memlint.open_workspace(directory) as workspace:
            for question in sample["qa"]:
                evidence = set(re.findall(r"D\d+:\d+", " ".join(question["evidence"])))
                if question["category"] > 4 or not evidence:
                    continue
                result = memlint.search_workspace(workspace, question["question"])
                if result.warnings:
                    raise SystemExit(result.warnings[0])
                found_ids = {turn_ids.get((hit.path, hit.line)) for hit in result.hits}
                shares.append(len(evidence & found_ids) / len(evidence))
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", default=[DISABLED, ENGLISH_MODEL])
    parser.add_argument("--layout", choices=("journal", "notes"), default="journal", help="notes have no dates")
    options = parser.parse_args()
    samples = json.loads(options.data.read_text(encoding="utf-8"))
    print("| Model | Conversations | Questions | Any evidence turn | Share of evidence turns |\n|---|---|--:|--:|--:|")
    for model in options.models:
        for label, group in (("tuning", samples[:TUNING_COUNT]), ("held out", samples[TUNING_COUNT:])):
            shares = [share for sample in group for share in score_conversation(sample, options.layout, model)]
            print(f"| {model} | {label} | {len(shares)} | {mean(map(bool, shares)):.3f} | {mean(shares):.3f} |")


if __name__ == "__main__":
    main()
