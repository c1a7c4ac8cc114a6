"""`site build --dry-run` lists what a build would change in the output directory."""

from tests.support.charts import ORDERS
from tests.support.fake_host import PASSPHRASE


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def test_dry_run_lists_changes_and_makes_none(repo, tmp_path, monkeypatch):
    output_directory = tmp_path / "chart"
    command = ("site", "build", "--out", output_directory)
    repo.commit_files(ORDERS | {"memory/a.md": "# A\n"})
    assert "create files/memory/a.md.html\n" in repo.run_memlint(*command, "--dry-run").out
    assert not output_directory.exists()

    repo.run_memlint(*command)
    (output_directory / "CNAME").write_text("chart.invalid\n")
    original_files = read_files(output_directory)
    repo.commit_files({"memory/a.md": None, "memory/b.md": "# B\n"})
    lines = repo.run_memlint(*command, "--dry-run").out.splitlines()
    assert {"delete CNAME", "delete files/memory/a.md.html", "create files/memory/b.md.html"} <= set(lines)
    assert any(line.startswith("update ") for line in lines)
    # A locked build first deletes an unlocked chart.
    monkeypatch.setenv("MEMLINT_PASSPHRASE", PASSPHRASE)
    assert "delete files/memory/a.md.html" in repo.run_memlint(*command, "--lock", "--dry-run").out
    assert read_files(output_directory) == original_files

    repo.run_memlint(*command)
    deleted_paths = {line.removeprefix("delete ") for line in lines if line.startswith("delete ")}
    assert deleted_paths == original_files.keys() - read_files(output_directory).keys()


def test_dry_run_refuses_directory_that_build_refuses(repo):
    result = repo.commit_files(ORDERS).run_memlint("site", "build", "--out", repo.path, "--dry-run")
    assert (result.code, "did not create" in result.err) == (2, True)
