"""The shipped schemas and a user's own: an error points to its line, in plain words."""

import json

import jsonschema
import pytest

from tests.support.repos import PROJECT

DAILY = "daily/2027-01-03.json"


def build_profile(**changes):
    rule = {"topic": "sleep", "rule": "Get light.", "confidence": 1, "why_brief": "It moves the clock."} | changes
    return {"user_profile.json": {"schema_version": "1.1", "user_id": "ada", "name": "Ada", "rules": [rule]}}


def build_daily_log(**log):
    return {DAILY: {"schema_version": "1.1", "date": "2027-01-03", "tz": "UTC", "log": log}}


def get_schema_finding(repo):
    """The one schema finding, as the source text at its position, and its message with its help."""
    (finding,) = [finding for finding in repo.get_findings() if finding["rule"] == "schema-invalid"]
    line = repo.read_file(finding["path"]).split("\n")[finding["line"] - 1]
    return line[finding["column"] - 1 :], f"{finding['message']} {finding['help']}"


@pytest.mark.parametrize("name", sorted(path.name for path in (PROJECT / "schemas").glob("*.json")))
def test_each_shipped_schema_is_valid(name):
    schema = json.loads((PROJECT / "schemas" / name).read_text(encoding="utf-8"))
    checker = jsonschema.Draft202012Validator
    assert [error.message for error in checker(checker.META_SCHEMA).iter_errors(schema)] == []


@pytest.mark.parametrize(
    ("files", "source_text", "words"),
    [
        (build_profile(confidence=1.5), '"confidence"', "at most 1"),
        (build_profile(confidence="high"), '"confidence"', "a number"),
        (build_profile(last_reviewed="2026-02-30"), '"last_reviewed"', "a date such as"),
        (build_profile(mechanism_ref="light"), '"mechanism_ref"', "an id such as mech."),
        (build_profile(mechansim_ref="mech.a.b"), '"mechansim_ref"', "Did you mean mechanism_ref?"),
        (build_daily_log(caffeine=[{"time": "07:00"}]), "{", "amount_mg"),
        (build_daily_log(sleep={"bedtime": "24:00"}), '"bedtime"', "a 24-hour time"),
        (build_daily_log(routine={"walk": {"status": "missed"}}), '"status"', "not_reported"),
        ({"state.json": {"system_mode": "A", "active_constraints": "none"}}, '"active_constraints"', "a list"),
        ({"state.json": '{"system_mode": "A",\n"system_mode": "B"}'}, '"system_mode": "B"', "is repeated"),
        ({"debriefs/2027-01-03-a.md": "---\nsession: a\ndate: yesterday\n---\n"}, "date", "a date such as"),
    ],
)
def test_violation_points_to_its_position(repo, files, source_text, words):
    source, said = get_schema_finding(repo.write_files(files))
    assert source.startswith(source_text)
    assert words in said


WALKED = {"journal/2027-01-03.md": "### 08:00 | Dashboard\n[routine.walk] done\n"}


@pytest.mark.parametrize(
    "files",
    [build_profile(topic="beekeeping"), build_daily_log(), build_daily_log(routine={"walk": {"done": True}}) | WALKED],
)
def test_valid_records_pass(repo, files):
    assert repo.write_files(files).get_locations() == []


def test_config_restricts_topics(repo):
    repo.write_files(build_profile(topic="slep") | {"memlint.toml": '[chart]\ntopics = ["sleep", "work"]\n'})
    assert (
        get_schema_finding(repo)[1] == "slep is not one of the config's topics. Did you mean sleep? Use sleep or work."
    )


@pytest.mark.parametrize(
    ("path", "content"), [("memory/a.md", "---\nname: a\nkind: %s\n---\n"), ("memory/a.json", '{\n"kind": "%s"}')]
)
def test_custom_schema_is_enforced(repo, path, content):
    config = f'[schemas]\n"{path}" = "note.schema.json"\n'
    schema = {"properties": {"kind": {"enum": ["fact", "plan"]}}}
    repo.write_files({"CLAUDE.md": "Be brief.\n", "memlint.toml": config, "note.schema.json": schema})
    assert repo.write_files({path: content % "fact"}).get_locations() == []
    source, said = get_schema_finding(repo.write_files({path: content % "rumour"}))
    assert "kind" in source
    assert "plan" in said


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "nothing"},
        {"$ref": "#/$defs/none"},
        {"$ref": "#"},
        {"$schema": ["x"]},
        '{"not":' * 70 + "{}" + "}" * 70,
    ],
)
def test_invalid_schema_is_config_error(repo, schema):
    repo.write_files({"CLAUDE.md": "Be brief.\n", "memlint.toml": '[schemas]\n"*.md" = "s.json"\n', "s.json": schema})
    run = repo.run_memlint("check")
    assert run.code == 2
    assert "s.json is not a usable JSON Schema" in run.err


def test_draft_3_required_property_is_reported(repo):
    schema = {"$schema": "http://json-schema.org/draft-03/schema#", "properties": {"kind": {"required": True}}}
    repo.write_files({"CLAUDE.md": "Be brief.\n", "memlint.toml": '[schemas]\n"*.md" = "s.json"\n', "s.json": schema})
    assert repo.get_locations() == ["schema-invalid CLAUDE.md:1"]
