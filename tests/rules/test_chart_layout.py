"""The accepted formats of mechanisms and journals."""

from datetime import date

import pytest

from memlint.model.records import FileClassification
from memlint.parsing.document import parse_document
from tests.support.repos import build_token

MECHANISM_ID = "mech.sleep.light"
CLAIM = "Morning light moves the clock."
MECHANISM_HEADER = f'<a id="{MECHANISM_ID}"></a>\n### Light\n{CLAIM}\n\n'
PROTOCOL_FILES = {
    "memory/rule.md": f"---\nmechanism_ref: {MECHANISM_ID}\nwhy_brief: It moves the clock.\n---\n# Get light\n"
}


@pytest.mark.parametrize(
    "trailer",
    [
        "> sources: Example 2017; journal:2026-12-01#09:12 · last_reviewed: 2026-12-02 · confidence: 0.95",
        "> confidence: 0.95 | last_reviewed: 2026-12-02 | sources: Example 2017; journal:2026-12-01#09:12",
        "> Sources: Example 2017; journal:2026-12-01#09:12; Last_Reviewed: 2026-12-02; CONFIDENCE: 0.95",
        "> **Sources:** Example 2017; journal:2026-12-01#09:12 · **Last reviewed**: 2026-12-02 · **Confidence:** 0.95",
        "> sources: Example 2017; journal:2026-12-01#09:12\n> last_reviewed: 2026-12-02\n> confidence: 0.95",
    ],
)
def test_sources_line_variants_are_parsed(trailer):
    document = parse_document(
        "comprehensive_memory.md", FileClassification("mechanisms", "chart"), f"{MECHANISM_HEADER}{trailer}\n".encode()
    )
    (finding,) = document.mechanisms
    assert (finding.id, finding.claim, finding.reviewed, finding.confidence) == (
        MECHANISM_ID,
        CLAIM,
        date(2026, 12, 2),
        0.95,
    )
    assert [source.text for source in finding.sources] == ["Example 2017", "journal:2026-12-01#09:12"]
    assert document.violations == ()


@pytest.mark.parametrize(
    "files",
    [
        {"comprehensive_memory.md": f"### {MECHANISM_ID}\n{CLAIM}\n\n> sources: Example 2017\n"},
        {"comprehensive_memory.md": f"### `{MECHANISM_ID}`\n{CLAIM}\n> sources: Example 2017\n"},
        {"comprehensive_memory.md": f"{MECHANISM_HEADER}Source: Example 2017\n"},
        {"comprehensive_memory.md": f"{MECHANISM_HEADER}> sources: Example 2017\n".replace("\n", "\r\n")},
        {"memory/light.md": f"---\nid: {MECHANISM_ID}\nsources: [Example 2017]\n---\n# Light\n{CLAIM}\n"},
    ],
)
def test_mechanism_formats_are_parsed(repo, files):
    assert repo.write_files(PROTOCOL_FILES | files).get_locations() == []
    assert "source Example 2017" in repo.run_memlint("why", MECHANISM_ID).out


def test_anchor_in_code_block_is_ignored(repo):
    repo.write_files(
        PROTOCOL_FILES | {"comprehensive_memory.md": f"```\n{MECHANISM_HEADER}> sources: Example 2017\n```\n"}
    )
    assert [finding["message"] for finding in repo.get_findings()] == [f"No mechanism has the id {MECHANISM_ID}."]


def test_source_belongs_to_one_mechanism(repo):
    repo.write_files(
        PROTOCOL_FILES
        | {"comprehensive_memory.md": f"{MECHANISM_HEADER}### mech.sleep.nap\nNaps help.\n\n> sources: Example 2016\n"}
    )
    assert [finding["message"] for finding in repo.get_findings()] == [
        f"{MECHANISM_ID} has no source.",
        "No protocol cites mech.sleep.nap.",
    ]


def test_historical_mention_is_not_citation(repo):
    journal = f"### 09:12 | Agent\nSee [it](../comprehensive_memory.md#{MECHANISM_ID}).\n"
    repo.write_files(
        {"comprehensive_memory.md": f"{MECHANISM_HEADER}> sources: Example 2017\n", "journal/2026-12-01.md": journal}
    )
    assert [finding["message"] for finding in repo.get_findings()] == [f"No protocol cites {MECHANISM_ID}."]


def test_journal_role_accepts_suffix(repo):
    mechanism = f"{MECHANISM_HEADER}> sources: journal:2026-12-01#09:12\n"
    journal = "### 09:12 | Agent (evening review)\nNoted.\n"
    assert (
        repo.write_files(
            PROTOCOL_FILES | {"comprehensive_memory.md": mechanism, "journal/2026-12-01.md": journal}
        ).get_locations()
        == []
    )


def test_only_secret_rule_checks_user_entries(repo):
    words = f"### 09:12 | User\n{build_token()}\n[a](gone.md) due 2026-01-01\n<<<<<<< HEAD\n```\nopen\n"
    assert repo.write_files({"journal/2026-12-01.md": words}).get_locations(hints=True) == [
        "secret journal/2026-12-01.md:2"
    ]
