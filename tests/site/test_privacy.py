"""A marker is planted in every kind of private location, and none may reach the output."""

import pytest

from tests.support.charts import ORDERS, PIXEL, Chart
from tests.support.repos import Repo, build_token

PRIVATE = "---\nprivate: true\n---\n"
HIDDEN = "# Walrus title\n\nSee [[open]].\n\n- [ ] Walrus task, due 2026-01-01\n"
EXCLUDE = '[site]\nexclude = ["journal/**", "memory/walrus/**"]\n'
MECHANISM = '<a id="mech.sleep.dark"></a>\n### {0}\n{0} helps.\n\n> sources: journal:2027-01-03#09:00\n'
RULES = {"rules": [{"topic": "sleep", "rule": "Sleep in the dark.", "mechanism_ref": "mech.sleep.dark"}]}
LOG = {"schema_version": "1.1", "date": "2027-01-03", "tz": "UTC", "log": {"routine": {"walrus": {"done": True}}}}
CAPTURE = "- 2027-01-03 [principle] ({}) {}\n"
DECISION = "---\n{}\n---\n# {}\n"
ESSAY = "Apple berry cherry damson elder fennel grape hazel juniper kale lemon mango nutmeg olive.\n"


def create_exclude_config(glob):
    return {"memlint.toml": f'[site]\nexclude = ["{glob}"]\n'}


def create_files_with_private_note(text):
    return {"memory/walrus.md": PRIVATE + HIDDEN, "memory/other.md": text}


PLANTED = {
    "private note": {"memory/walrus.md": PRIVATE + HIDDEN},
    "broken front matter": {"memory/walrus.md": "---\na: b: c\nprivate: Yes\n---\n" + HIDDEN},
    "mistyped key": {"memory/walrus.md": "---\nprivte: true\n---\n" + HIDDEN},
    "mistyped value": {"memory/walrus.md": "---\nprivate: ture\n---\n" + HIDDEN},
    "mistyped fence": {"memory/walrus.md": "--\nprivate:true\n--\n" + HIDDEN},
    "TOML front matter": {"memory/walrus.md": "+++\nprivate = true\n+++\n" + HIDDEN},
    "private in UTF-16": {"memory/walrus.md": (PRIVATE + HIDDEN).encode("utf-16")},
    "private JSON": {
        "memlint.toml": '[roles]\nstate = ["state.json"]\n',
        "state.json": {"private": True, "current_focus": {"title": "Walrus", "deadline": "2026-01-01"}},
    },
    "excluded": {"memlint.toml": EXCLUDE, "memory/walrus/a.md": HIDDEN, "memory/b.md": "[Walrus](walrus/a.md)"},
    "ignored": {".gitignore": "walrus*\n", "memory/walrus.md": HIDDEN},
    "environment": {".env": "A=walrus", "memory/a.env": "A=walrus", "memlint.toml": '[roles]\nnote = ["**/*"]\n'},
    "not memory": {"src/walrus.py": "walrus", "memory/a.md": "[code](../src/walrus.py) ![x](../src/walrus.py)"},
    "unshown image": {"memory/walrus.gif": PIXEL},
    "private note's image": {"memory/walrus.gif": PIXEL, "memory/a.md": PRIVATE + "![](walrus.gif)"},
    "excluded image": {"memlint.toml": EXCLUDE, "memory/walrus/a.gif": PIXEL, "memory/a.md": "![walrus](walrus/a.gif)"},
    "links": create_files_with_private_note(
        '[[walrus]] [Walrus *title*](walrus.md) `walrus.md` <a href="walrus.md">Walrus</a>'
    ),
    "embed": create_files_with_private_note("![[walrus]] [![Walrus](walrus.md)](open.md)"),
    "link in a title": create_files_with_private_note(
        "# On [Walrus](walrus.md)\n\n## More [[walrus]]\n\n[[#More walrus|up]]"
    ),
    "link in an item": create_files_with_private_note("- [ ] Read [Walrus](walrus.md), due 2026-01-01\n"),
    "link in front matter": create_files_with_private_note('---\ntitle: "On [[walrus]]"\nup: "[[walrus]]"\n---\n'),
    "comments": {"memory/a.md": "---\na: b # walrus\n---\n# A %%walrus%%\n\n<!-- walrus -->\n\nb <!-- walrus --> c"},
    "commented item": {"open-loops.md": "## Open\n\n%%\n\n- [ ] L1 Walrus, due 2026-01-01\n\n%%\n"},
    "comment in an item": {"open-loops.md": "## Open\n\n- [ ] L1 Call %%walrus%% <!-- walrus -->, due 2026-01-01\n"},
    "user's comment": {"user_profile.json": RULES, "journal/2027-01-03.md": "### 09:00 | User\nHi <!-- walrus -->\n"},
    "generated brief": create_files_with_private_note("")
    | {"BRIEF.md": "<!-- memlint: generated -->\n# Brief\n\nWalrus task\n"},
    "private mechanism": {"user_profile.json": RULES, "comprehensive_memory.md": PRIVATE + MECHANISM.format("Walrus")},
    "excluded source": {
        "memlint.toml": EXCLUDE,
        "user_profile.json": RULES,
        "comprehensive_memory.md": MECHANISM.format("Darkness"),
        "journal/2027-01-03.md": "### 09:00 | User\nWalrus\n",
    },
    "stale brief": {"BRIEF.md": "<!-- memlint: generated -->\n# Brief\n\nWalrus, from a deleted note\n"},
    "embedded note's private link": create_files_with_private_note("![[third]]")
    | {"memory/third.md": "![[walrus]] %%walrus%%"},
    "quoted comment": {"user_profile.json": RULES, "journal/2027-01-03.md": "### 09:00 | User\n\\<!-- walrus -->\n"},
    "finding in a private note": {"memory/walrus.md": PRIVATE + "[a](walrus-gone.md)"},
    "finding's suggestion": {"memory/a-walrus-note.md": PRIVATE, "memory/b.md": "[[a-walrs-note]]"},
    "finding on a private anchor": create_files_with_private_note("[a](walrus.md#walrus-titl)"),
    "finding on a YAML comment": {"memory/a.md": "---\ndescription: See issue #walrus and more\n---\n"},
    "finding on an ignore comment": {"memory/a.md": "<!-- memlint: ignore walrus because -->\nText\n"},
    "finding on a rule": create_files_with_private_note("")
    | {"user_profile.json": {"rules": [{"rule": "Read [Walrus](memory/walrus.md)"}]}},
    "finding on a private twin": {
        "comprehensive_memory.md": MECHANISM.format("Darkness"),
        "a-walrus/comprehensive_memory.md": PRIVATE + MECHANISM.format("Walrus"),
    },
    "budget": {"memory/walrus.md": PRIVATE + HIDDEN, "memlint.toml": '[budgets."memory/*.md"]\nlines = 2\n'},
    "graph's protocol": {
        "comprehensive_memory.md": MECHANISM.format("Darkness"),
        "memory/a.md": "---\nprivate: true\nmechanism_ref: mech.sleep.dark\nwhy_brief: Walrus\n---\n# Walrus\n",
    },
    "graph's source": create_files_with_private_note("")
    | {"comprehensive_memory.md": MECHANISM.format("Dark").replace("journal:", "[[walrus]]; journal:")},
    "pending rule": {"user_profile.json": {"private": True, "rules": [{"rule": "Walrus", "confidence": 0.2}]}},
    "plot and day's log": create_exclude_config("daily/**")
    | {"user_profile.json": RULES, "daily/2027-01-03.json": LOG, "journal/2027-01-03.md": "### 09:00 | User\nHi\n"},
    "dual write": create_exclude_config("journal/**")
    | {
        "user_profile.json": RULES,
        "daily/2027-01-03.json": LOG | {"log": {}},
        "journal/2027-01-03.md": "### 09:00 | Dashboard\n[routine.walrus] done\n",
    },
    "commented fact": {
        "user_profile.json": RULES,
        "daily/2027-01-03.json": LOG | {"log": {}},
        "journal/2027-01-03.md": "### 09:00 | Dashboard\n%%\n[routine.walrus] done\n%%\n",
    },
    "private loops": {"open-loops.md": PRIVATE + "- [ ] L1 Walrus\n- [x] L2 Walrus — rejected 2027-01-02: walrus\n"},
    "loop's reason": create_files_with_private_note("")
    | {
        "open-loops.md": "- [x] L1 A — rejected 2027-01-02: [Walrus](memory/walrus.md)\n"
        "- [x] L2 B — resolved: %%walrus%%"
    },
    "private captures": {"memory/capture-log.md": PRIVATE + CAPTURE.format("walrus", "Walrus")},
    "capture's link": create_files_with_private_note("")
    | {"memory/capture-log.md": CAPTURE.format("work", "See [Walrus][w]") + "\n[w]: walrus.md\n"},
    "capture's comment": {"memory/capture-log.md": CAPTURE.format("work", "A %%walrus%% <!-- walrus -->")},
    "private successor": {
        "docs/decisions/2026-01-01-old.md": DECISION.format('status: "Superseded by [[2026-02-01-walrus]]"', "Old"),
        "docs/decisions/2026-02-01-walrus.md": DECISION.format("private: true\nsupersedes: 2026-01-01-old", "Walrus"),
    },
    "link in a decision": create_files_with_private_note("")
    | {"DECISIONS.md": "## D-1 Use [Walrus](memory/walrus.md)\n"},
    "index entry": create_files_with_private_note("")
    | {
        "memory/MEMORY.md": "- [A](walrus.md) — on the walrus,\n  and a walrus\n- [Open](open.md)\n\n"
        "|a|b|\n|-|-|\n|[[walrus]]|walrus|\n"
    },
    "import": create_files_with_private_note("") | {"CLAUDE.md": "# Orders\n\n@memory/walrus.md\n"},
    "link to an ignored note": {
        ".gitignore": "walrus*\n",
        "memory/walrus.md": HIDDEN,
        "memory/a.md": "[Walrus](walrus.md) [[walrus]] ![Walrus](walrus.png)",
    },
    "excluded from the linter": {
        "memlint.toml": 'exclude = ["memory/walrus/**"]\n',
        "memory/walrus/a.gif": PIXEL,
        "memory/walrus/b.md": HIDDEN,
        "memory/a.md": "![](walrus/a.gif) [Walrus](walrus/b.md)",
    },
    "private folder": {"memory/walrus/a.md": PRIVATE, "memory/b.md": "[Walrus](walrus/)"},
    "name in front matter": create_files_with_private_note("---\nsuperseded_by: walrus\nrelated: [walrus.md]\n---\n"),
    "link cut short": create_files_with_private_note("")
    | {"user_profile.json": {"rules": [{"rule": f"[Walrus {'word ' * 30}](memory/walrus.md)", "confidence": 0.2}]}},
    "link in a state file": create_files_with_private_note("")
    | {
        "memlint.toml": '[roles]\nstate = ["state.json"]\n',
        "open-loops.md": "- [ ] L1 A\n",
        "state.json": {"current_focus": {"title": "On [Walrus](memory/walrus.md)", "deadline": "2026-01-01"}},
    },
    "mechanism's claim": create_files_with_private_note("")
    | {
        "user_profile.json": RULES,
        "comprehensive_memory.md": MECHANISM.format("Dark").replace(
            "helps.", "[Walrus](memory/walrus.md) <!-- a\nwalrus --> %% a\nwalrus %% helps."
        ),
    },
    "reference link away from its definition": create_files_with_private_note("![[third#Part]]")
    | {
        "memory/third.md": "## Part\n\n[Walrus][w]\n\n## Links\n\n[w]: walrus.md\n",
        "journal/2027-01-03.md": "### 09:00 | Agent\n[Walrus][w]\n\n### 09:01 | Agent\n[w]: ../memory/walrus.md\n",
        "comprehensive_memory.md": MECHANISM.format("Dark").replace("helps", "[Walrus][w]")
        + "\n[w]: memory/walrus.md\n",
    },
    "report's likenesses": {
        "open-loops.md": "- [ ] L1 Sell the old boat\n",
        "a/open-loops.md": PRIVATE + "- [x] L2 Sell the old boat — rejected 2027-01-02: walrus\n",
        "memory/a.md": ESSAY,
        "memory/walrus.md": PRIVATE + ESSAY,
        "docs/decisions/2026-01-01-a.md": DECISION.format("status: accepted", "Host on one small server"),
        "docs/decisions/2026-01-02-b.md": DECISION.format("private: true", "Host on one small walrus server"),
    },
    "brief's cards": create_files_with_private_note("")
    | {
        "memory/cards/2027-01-03-walrus.md": PRIVATE + "# Walrus\n",
        "memory/cards/2027-01-03-a.md": "# On [Walrus](../walrus.md)\n## Ruled out\n- [Walrus](../walrus.md)\n",
    },
}


@pytest.mark.parametrize("scenario", PLANTED)
def test_planted_marker_is_not_published(repo, scenario):
    chart = Chart(repo.commit_files(ORDERS | {"memory/open.md": "# Open\n"} | PLANTED[scenario]))
    assert "Open" in chart.read_page("files/memory/open.md.html").text
    assert [line for line in chart.read_all_text().split("\n") if "walrus" in line] == []
    assert "could not be rendered" not in chart.read_all_text()
    assert chart.find_broken_links() == []


def test_ignored_file_is_withheld_even_when_tracked(repo):
    repo.commit_files(ORDERS | {"memory/walrus.md": HIDDEN}).commit_files({".gitignore": "walrus.md\n"})
    assert "walrus" not in Chart(repo).read_all_text()


def test_ignore_files_hold_outside_git(tmp_path):
    files = {"memory/.gitignore": "/walrus*\n!\n", "memory/walrus.md": HIDDEN, "memory/a/walrus-not.md": "# Shown\n"}
    chart = Chart(Repo(tmp_path / "plain", False).write_files(ORDERS | files))
    assert "walrus t" not in chart.read_all_text()
    assert "Shown" in chart.read_page("files/memory/a/walrus-not.md.html").text


def test_index_keeps_its_other_entries(repo):
    chart = Chart(repo.commit_files(ORDERS | {"memory/open.md": "# Open\n"} | PLANTED["index entry"]))
    html = chart.read_page("files/memory/MEMORY.md.html").html
    assert html.count('<span class="withheld">not in this chart</span>') == 2 and ">Open</a></li>" in html


def test_finding_does_not_say_that_a_note_moved_to_a_private_place(repo):
    repo.commit_files(ORDERS | {"memlint.toml": EXCLUDE, "memory/a.md": "[b](b.md)", "memory/b.md": ESSAY})
    (repo.path / "memory/walrus").mkdir()
    repo.run_git("mv", "memory/b.md", "memory/walrus/c.md")
    assert "walrus" in repo.commit_files().run_memlint("check").out
    assert "walrus" not in Chart(repo).read_all_text()


def test_report_quotes_no_deleted_text_and_no_other_branch(repo):
    rule = {"rule": "Walrus", "mechanism_ref": "mech.sleep.dark"}
    files = {"comprehensive_memory.md": MECHANISM.format("Dark"), "memory/a.md": "[a](walrus-gone.md)"}
    repo.commit_files(ORDERS | files | {"user_profile.json": {"rules": [rule]}}, day="2026-12-01")
    repo.run_git("switch", "-c", "walrus-branch")
    repo.commit_files({"memory/b.md": "Never merged"}, day="2026-12-02").run_git("switch", "main")
    repo.commit_files({"user_profile.json": {"rules": []}, "memory/a.md": "Mended"})
    whole = repo.run_memlint("report").out
    assert "walrus-gone" in whole and '"Walrus"' in whole and "walrus-branch" in whole
    chart = Chart(repo)
    assert "walrus" not in chart.read_all_text()
    text = chart.read_page("report/index.html").text
    assert "Mended: A link leads to no file." in text and "No rule cites mech.sleep.dark." in text


def test_private_rule_counts_in_no_figure_of_the_chart(repo):
    def create_rule(title, *extra_lines):
        return "\n".join(
            ["---", *extra_lines, "mechanism_ref: mech.sleep.dark", "why_brief: It helps.", "---", f"# {title}"]
        )

    def read_pages():
        chart = Chart(repo)
        return {
            path.relative_to(chart.path).as_posix(): chart.read_page(path).text for path in chart.path.rglob("*.html")
        }

    reason = {"comprehensive_memory.md": MECHANISM.format("Dark"), "journal/2027-01-03.md": "### 09:00 | User\nHi\n"}
    repo.commit_files(
        ORDERS | reason | {"memory/a.md": create_rule("Close the blinds"), "memory/b.md": create_rule("Wear a mask")}
    )
    before = read_pages()
    assert "Most cited: mech.sleep.dark (2 of 2 rules)." in before["report/index.html"]
    repo.commit_files({"memory/c.md": create_rule("Walrus", "private: true")})
    assert "mech.sleep.dark (3 of 3 rules)" in repo.run_memlint("report").out
    assert read_pages() == before


def test_symlinks_that_leave_the_repo_are_not_followed(repo, tmp_path):
    (tmp_path / "outside.md").write_text("walrus")
    (tmp_path / "outside.gif").write_text("walrus")
    repo.write_files(ORDERS | {"memory/a.md": "![](b.gif) [[c]]"})
    for name, target in {"b.gif": "outside.gif", "c.md": "outside.md", "d.md": "nowhere.md"}.items():
        (repo.path / "memory" / name).symlink_to(tmp_path / target)
    assert "walrus" not in Chart(repo.commit_files()).read_all_text()


def test_secrets_are_masked_wherever_they_stand(repo):
    secret = build_token()
    files = {
        "memory/a.md": f"---\ntitle: {secret}\n---\n```\n{secret}\n```\n[x](https://example.com/{secret})\n",
        f"memory/{secret}.md": "",
        "user_profile.json": {"rules": [{"rule": f"Use {secret}"}]},
        "journal/2027-01-03.md": f"### 09:00 | User\nMy key is {secret}\n",
    }
    chart = Chart(repo.commit_files(ORDERS | files))
    assert secret[4:].lower() not in chart.read_all_text()
    assert "My key is ••••" in chart.read_page("files/journal/2027-01-03.md.html").text


def test_note_that_says_it_is_not_private_is_published(repo):
    chart = Chart(repo.commit_files(ORDERS | {"memory/a.md": "---\nprivate: false\nprivacy: matters\n---\n# Shown\n"}))
    assert "Shown" in chart.read_page("files/memory/a.md.html").text


def test_mistyped_exclusion_stops_the_build(repo, tmp_path):
    repo.commit_files(
        ORDERS | create_exclude_config("jornal/**") | {"journal/2027-01-03.md": "### 09:00 | User\nWalrus\n"}
    )
    run = repo.run_memlint("site", "build", "--out", tmp_path / "built")
    assert (run.code, "Did you mean journal?" in run.err, list(tmp_path.glob("built/*"))) == (2, True, [])
    assert (
        "Walrus"
        in Chart(repo.commit_files(create_exclude_config("journal/2027-01-04.md")))
        .read_page("files/journal/2027-01-03.md.html")
        .text
    )
