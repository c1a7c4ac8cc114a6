"""A line that denies a path, or allows for its absence, is no fault."""

import pytest


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Read @docs/rules.md first.", ["import-dead CLAUDE.md:1"]),
        ("Read @docs/rules.md first. If it does not exist, continue without it.", []),
        ("モデルは `app/Models/` に置く", ["path-moved CLAUDE.md:1"]),
        ("モデルは `app/Domain/` に置く（`app/Models/` ではない）", []),
    ],
)
def test_only_unconditional_references_are_reported(repo, line, expected):
    repo.commit_files(
        {"CLAUDE.md": f"{line}\n", "app/Models/User.php": "<?php\n", "app/Domain/Shop.php": "<?php // shop\n"}
    )
    assert repo.commit_files({"app/Models/User.php": None}).get_locations() == expected
