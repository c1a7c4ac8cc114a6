import pytest

import memlint
from memlint.analysis.historical_text import classify_line

CASES = [
    ("Sessions are in `NAME`.", "claim"),
    ("The route is guarded by `NAME` — do not add another check.", "claim"),
    ("`NAME` reads `legacy/removed.css`.", "claim"),
    ("## Current state (2026-05-01)\n\n- `NAME` holds it.", "claim"),
    ("## Recent changes\n\n- One.\n\n## Layout\n\n- `NAME` holds it.", "claim"),
    ("- 2026-05-01: one\n- `NAME` holds it.", "claim"),
    ("- 2026-05-01: parser\n  - `NAME` holds it.", "record"),
    ("## Recent changes\n\n### Parser\n\n- `NAME` holds it.", "record"),
    ("## Parser (March 3, 2026)\n\n`NAME` holds it.", "record"),
    ("- [x] `NAME` holds it.", "record"),
    ("`NAME` holds it. Use it\neverywhere. (Deleted with the old parser.)", "past"),
    ("`NAME` → `src/b.py`", "past"),
    ("These were removed:\n\n- `NAME`", "past"),
    ("Agents are in one directory. Never use `NAME`.", "negated"),
    ("If `NAME` exists, read it.", "conditional"),
    ("Use lower case, e.g. `NAME`.", "example"),
    ("### ❌ Wrong imports\n\n```\nimport NAME\n```", "example"),
    ("The build generates `NAME`.", "generated"),
    ("`NAME` is in the sister repo.", "external"),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_line_kind(plain_directory, text, expected):
    plain_directory.write_files({"CLAUDE.md": f"# Orders\n\n{text}\n"})
    preceding_lines = f"# Orders\n\n{text}".partition("NAME")[0].split("\n")
    with memlint.open_workspace(plain_directory.path) as workspace:
        snapshot = workspace.get_snapshot()
        position = len(preceding_lines), len(preceding_lines[-1]) + 1
        assert classify_line(snapshot, snapshot.documents["CLAUDE.md"], *position) == expected
