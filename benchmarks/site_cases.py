"""A cold build of the chart, search included, beside Zensical on the same notes."""

import json
import shutil
from pathlib import Path

from benchmarks.cases import Case, Command, delete_cache
from benchmarks.content import NOTES_DIRECTORY, TODAY
from benchmarks.corpus import Corpus
from benchmarks.errors import BenchmarkError
from benchmarks.tools import MEMLINT, Tool

ZENSICAL = Tool("zensical", "zensical", "0.1.9")
# Beside the repo, so that no other case meets these files.
CHART, PROJECT = "../chart", "../zensical"
# With no nav, every page would list every other.
SETTINGS = {"site_name": "Notes", "nav": [{"Home": "MEMORY.md"}, {"Topic": "topic-1-notes.md"}]}


def clear_chart(corpus: Corpus) -> None:
    delete_cache(corpus)
    shutil.rmtree(corpus.root / CHART, ignore_errors=True)


def copy_notes(corpus: Corpus) -> None:
    """A new project each time, which leaves Zensical no cache."""
    project = corpus.root / PROJECT
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(corpus.root / NOTES_DIRECTORY, project / "docs")
    (project / "mkdocs.yml").write_text(json.dumps(SETTINGS), encoding="utf-8")


def _verify_site(site: Path, search: str, corpus: Corpus) -> None:
    pages = [path.read_bytes() for path in site.rglob("*.html")]
    if len(pages) < corpus.note_count:
        raise BenchmarkError(f"it wrote {len(pages):,} pages for {corpus.note_count:,} notes")
    if sum(b">Planted</a>" in page for page in pages) < len(corpus.planted):
        raise BenchmarkError("it did not render the planted links")
    if not any(b"Planted" in path.read_bytes() for path in site.glob(search)):
        raise BenchmarkError("its search index lacks the planted links")


def verify_chart(corpus: Corpus, output: str) -> None:
    _verify_site(corpus.root / CHART, "search/*/*.json", corpus)


def verify_zensical_site(corpus: Corpus, output: str) -> None:
    _verify_site(corpus.root / PROJECT / "site", "**/search*.json", corpus)


SITE_BUILD = Command(
    MEMLINT, ("site", "build", "--out", CHART, "--today", str(TODAY)), clear_chart, verify_chart, exit_codes=(0,)
)
ZENSICAL_BUILD = Command(
    ZENSICAL, ("build", "--config-file", f"{PROJECT}/mkdocs.yml"), copy_notes, verify_zensical_site, exit_codes=(0,)
)
SITE_CASES = (Case("site-build", "generated", SITE_BUILD, ZENSICAL_BUILD),)
