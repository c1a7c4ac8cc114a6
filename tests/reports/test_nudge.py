import json
import shlex
from itertools import pairwise

import pytest

from tests.support.gate_fixtures import build_profile, build_protocol
from tests.support.repos import TODAY

pytestmark = pytest.mark.usefixtures("home_directory")

LOG = "memory/capture-log.md"
HOST = "- [ ] L1 2026-12-01 Pick a host, due 2026-12-20\n"


def get_questions(repo, today=TODAY):
    return json.loads(repo.run_memlint("nudge", "--format", "json", today=today).out)["questions"]


def answer_question(repo, question, words):
    """Runs its command, with these words in place of the capitals."""
    _, *arguments = shlex.split(question["command"], comments=True)
    result = repo.run_memlint(
        *(words if word.isupper() and word.replace(" ", "").replace(",", "").isalpha() else word for word in arguments)
    )
    assert result.code == 0, result.err


def test_three_daily_questions_rotate_with_top_priority_first(repo):
    log = "".join(f"- 2026-12-2{number} [hypothesis] Guess number {number} holds.\n" for number in range(4))
    rules = [build_protocol(f"Rule {number}.", 0.3, mechanism_ref="") for number in range(2)]
    repo.commit_files({"open-loops.md": HOST, LOG: log + "- 2027-01-04 [bias] I like tools.\n"} | build_profile(*rules))
    days = [
        [question["text"].split(" is ")[0] for question in get_questions(repo, f"2027-01-{day:02}")]
        for day in range(4, 12)
    ]
    assert {(len(day), day[0]) for day in days} == {(3, 'L1 "Pick a host"')}
    assert all(set(entry) != set(other) for entry, other in pairwise(days))
    assert len({text for day in days for text in day}) == 7
    assert get_questions(repo) == get_questions(repo)


@pytest.mark.parametrize(
    ("files", "kind", "words"),
    [
        ({"open-loops.md": HOST}, "overdue", "Chose the small one"),
        ({"open-loops.md": '- [ ] Pay Ada\'s $(bill) "now", due 2027-01-05\n'}, "due-soon", "Paid"),
        ({"open-loops.md": f"- [ ] {'Sort the seed drawers by family, ' * 4}due 2027-01-01\n"}, "overdue", "Sorted"),
        ({LOG: "- 2026-12-24 [hypothesis] Labels halve the shelving time.\n"}, "open-capture", "Labels saved no time."),
        ({LOG: "- 2026-12-24 [question] Who checks the backups?\n"}, "open-capture", "Ada checks the backups."),
        ({LOG: "- 2026-12-01 [bias] I like tools.\n"}, "no-captures", "Small steps work."),
    ],
)
def test_command_records_the_answer_and_ends_the_question(repo, files, kind, words):
    [question] = get_questions(repo.commit_files(files))
    assert question["kind"] == kind
    answer_question(repo, question, words)
    assert words in repo.read_file(next(iter(files)))
    assert repo.run_memlint("nudge").out == "Nothing needs asking today.\n"


def test_command_settles_a_pending_rule(repo):
    [question] = get_questions(
        repo.commit_files(
            build_profile(build_protocol(confidence=0.3, mechanism_ref="")) | {"journal/2027-01-03.md": ""}
        )
    )
    answer_question(repo, question, "Yes, it works.")
    assert '"confidence": 0.8' in repo.read_file("user_profile.json")
    assert get_questions(repo) == []


def test_incomplete_fact_raises_question(repo):
    daily = {"schema_version": "1.0", "date": "2027-01-03", "tz": "UTC", "log": {}}
    files = {
        "journal/2027-01-03.md": "### 08:00 | Dashboard\n[caffeine] 08:00 a coffee\n",
        "daily/2027-01-03.json": daily,
    }
    [question] = get_questions(repo.commit_files(files | build_profile()))
    answer_question(repo, question, "08:00 95mg coffee")
    assert json.loads(repo.read_file("daily/2027-01-03.json"))["log"]["caffeine"][0]["amount_mg"] == 95
    assert get_questions(repo) == []


def test_evening_sweep_comes_with_the_questions(repo):
    out = repo.commit_files({"open-loops.md": HOST}).run_memlint("nudge", "--evening").out
    assert "in place of the capitals" in out
    assert '1. L1 "Pick a host" is 15 days overdue. Is it done, dropped or moved? (open-loops.md:1)\n' in out
