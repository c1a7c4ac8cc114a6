"""What a locked build leaves on disk, and when it refuses."""

import pytest

from tests.site.test_command import run_mkdocs
from tests.support.charts import PIXEL
from tests.support.fake_host import PASSPHRASE, build_locked_site

PLANTED = {
    "CLAUDE.md": "# Plantedorders\n",
    "memlint.toml": '[site]\ntitle = "Plantedtitle"\n',
    "memory/plantedfolder/plantedname.md": "# Plantedheading\n\nPlantedtext ![](plantedimage.gif)\n",
    "memory/plantedfolder/plantedimage.gif": PIXEL,
    "mkdocs.yml": "site_name: Plantedsite\nplugins: [search, memlint: {lock: true}]\n",
    "docs/plantedpage.md": "Plantedtext",
}


def read_all_output(directory):
    files = [path for path in directory.rglob("*") if path.is_file()]
    return b"".join(bytes(path.relative_to(directory)) + path.read_bytes() for path in files).lower()


@pytest.mark.parametrize("builder", ["memlint", "mkdocs"])
def test_locked_ci_build_contains_no_plaintext(repo, tmp_path, monkeypatch, builder):
    output_directory = tmp_path / "out"
    repo.commit_files(PLANTED).run_memlint("site", "build", "--out", output_directory)
    assert b"plantedtext" in read_all_output(output_directory)
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("MEMLINT_PASSPHRASE", PASSPHRASE)
    code = (
        build_locked_site(repo, output_directory, PASSPHRASE).code
        if builder == "memlint"
        else run_mkdocs(repo.path, "-d", output_directory).returncode
    )
    output_text = read_all_output(output_directory)
    assert code == 0
    assert [
        marker for marker in (b"planted", b"gif89a", b"claude.md", PASSPHRASE.encode()) if marker in output_text
    ] == []
    assert {path.stat().st_size % 4096 for path in output_directory.rglob("*.bin")} == {28}  # the nonce and the tag


@pytest.mark.parametrize(
    "passphrase",
    ["", "hunter2", "a" * 200, "password1234567890", "correct horse battery staple", "x9\nq2" + PASSPHRASE],
)
def test_weak_passphrase_is_rejected_with_help(repo, tmp_path, passphrase):
    run = build_locked_site(repo.commit_files(PLANTED), tmp_path / "out", passphrase)
    assert (run.code, run.err.count("\n"), (tmp_path / "out").exists()) == (2, 1, False)
    assert "memlint site passphrase" in run.err and (not passphrase or passphrase not in run.err)


def test_generated_passphrase_is_unique_and_accepted(repo, tmp_path):
    first, second = (repo.run_memlint("site", "passphrase").out for _ in range(2))
    assert first != second
    assert build_locked_site(repo.commit_files(PLANTED), tmp_path / "out", first).code == 0


def test_failed_build_removes_an_unlocked_chart_and_keeps_a_locked_one(repo, tmp_path):
    output_directory = tmp_path / "out"
    repo.commit_files(PLANTED).run_memlint("site", "build", "--out", output_directory)
    assert (
        build_locked_site(repo, output_directory, "weak").code,
        b"planted" in read_all_output(output_directory),
    ) == (2, False)
    assert build_locked_site(repo, output_directory, PASSPHRASE).code == 0
    before = read_all_output(output_directory)
    assert build_locked_site(repo.write_files({"memlint.toml": "["}), output_directory, PASSPHRASE).code == 2
    assert read_all_output(output_directory) == before


def test_locked_build_never_clears_unmarked_directory(repo):
    run = build_locked_site(repo.commit_files(PLANTED), "docs", PASSPHRASE)
    assert (run.code, repo.run_git("status", "--porcelain").stdout) == (2, "")
