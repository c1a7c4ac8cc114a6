"""What is on the pages."""

import re
from urllib.parse import unquote

import pytest

from tests.support.charts import ORDERS, PIXEL, Chart

EXPECTED_HTML = {
    "Text\n- one\n  - two": "<li>one\n<ul>\n<li>two</li>",
    "Text\n| a |\n|---|\n| b |": "<td>b</td>",
    "- [x] done": 'type="checkbox" disabled checked',
    "- [/] started": 'data-state="/" aria-label="In progress">started',
    "- [1] Smith": "<li>[1] Smith</li>",
    "#tag, #12, #fff and `#code`": 'tags/tag.html">#tag</a>, #12, #fff and <code>',
    "## 수면 기록": '<h2 id="수면-기록">',
    "7~8h, then 9~10h, ~~not 6~~": "7~8h, then 9~10h, <s>not 6</s>",
    "Read README.md at https://example.com": 'Read README.md at <a href="https://example.com"',
    "journal/<date>.md": "journal/&lt;date&gt;.md",
    "<!-- aside --> Plain": "<p>Plain</p>",
    "<details><summary>More</summary>\n\nText": "<p>Text</p>\n</details>",
    "> [!warning] Mind\n> the gap": 'callout-warning">\n<div class="callout-title">Mind</div>',
    "[[Other#Deep Part|there]]": 'other.md.html#deep-part">there</a>',
    "[[other#^key]]": 'other.md.html#%5Ekey">',
    "[[unwritten]]": '<a class="dead" title="This link leads nowhere">unwritten</a>',
    "![[dot.gif]]": '<img src="../../images/memory/dot.gif"',
    "![Remote](https://example.com/a.png)": 'rel="noreferrer">Remote</a>',
    "![[other#Deep part]]": '"source"><a data-title="other" href="../../files/memory/other.md.html#deep-part">',
    "![[other#^key]]": "</div><p>A fact</p>",
    "As in ![[other]].": '<p>As in <a data-title="other" href="../../files/memory/other.md.html">other</a>.</p>',
    "> [!tip]- More\n> inside": '<summary class="callout-title">More</summary>\n<p>inside</p>\n</details>',
    "```python\nif a < 1: pass\n```": '<span class="k">if</span> a &lt; <span class="m">1</span>',
    "```unheard-of\na < 1\n```": ">a &lt; 1\n</code>",
    "A claim[^1]\n\n[^1]: Its source": 'class="footnote-ref"',
    "| a |\n|---|\n| [[other|there]] |": '">there</a></td>',
    "A claim^[Its *source*]": "<p>Its <em>source</em> <a",
    "==very **important**== if a==b or c == d": "<mark>very <strong>important</strong></mark> if a==b or c == d",
    "$5 or $6, $5-$6, $HOME/$USER": "<p>$5 or $6, $5-$6, $HOME/$USER</p>",
    "So $x^2$": 'So <math display="inline"><mrow><msup><mi>x</mi><mn>2</mn>',
    "So\n$$\n\\begin{aligned}a&=b\\\\c&=d\\end{aligned}\n$$": '<mtd columnalign="right"><mi>c</mi>',
    "$\\nope x$": '<code>\\nope x</code> <span class="render-error">Formula not drawn: unknown command \\nope',
    "$\\frac{a$": "Formula not drawn: its braces do not match",
    "![[dot.gif|30x20]]": 'alt="dot.gif" width="30" height="20"',
    "![A dot|30](dot.gif)": 'alt="A dot" width="30"',
    '<img src="dot.gif" width="50%">': 'width="50%"',
}


def test_notes_render_as_their_authors_saw_them(repo):
    notes = {f"memory/n{number}.md": text for number, text in enumerate(EXPECTED_HTML)}
    others = {"memory/other.md": "## Deep part\n\nA fact ^key\n", "memory/dot.gif": PIXEL}
    chart = Chart(repo.commit_files(ORDERS | notes | others))
    for path, expected in zip(notes, EXPECTED_HTML.values(), strict=True):
        assert expected in chart.read_page(f"files/{path}.html").html
    assert "../../files/memory/n13.md.html" in chart.read_page("files/memory/other.md.html").urls
    assert chart.find_broken_links() == []


@pytest.mark.parametrize("example", ["healthy", "rotten"])
def test_every_memory_file_of_an_example_is_a_page_and_no_link_is_broken(repo, example):
    chart = Chart(repo.copy_example(example).commit_files())
    paths = [line.split()[-1] for line in repo.run_memlint("status", "--files").out.splitlines()]
    assert len([page for page in (chart.path / "files").rglob("*.html") if page.name != "index.html"]) == len(paths)
    assert "could not be rendered" not in chart.read_all_text()
    assert chart.find_broken_links() == []


def test_bad_input_gets_a_page_and_the_rest_is_built(repo):
    files = {
        "memory/latin.md": b"caf\xe9",
        "memlint.toml": '[roles]\nstate = ["state.json"]\nprofile = ["*_profile.json"]\n',
        "state.json": '{"a": ',
        "odd_profile.json": {"rules": [{"rule": "<b>\ud800\0", "topic": "\ud800", "why_brief": "<i>\ud800"}, {}]},
        "user_profile.json": "[" * 5000,
        "memory/theme.md": "---\ntemplate: daily\nsearch: yes\nhide: true\nicon: 🙂\n---\n{{ 7 * 7 }} {% x %}",
        "memory/yaml.md": "---\na: [\n---\nStill read",
        "memory/deep.md": "> " * 3000 + "a",
        "memory/empty.md": "",
    }
    chart = Chart(repo.commit_files(ORDERS | files))
    assert "is not UTF-8" in chart.read_page("files/memory/latin.md.html").text
    assert "not valid JSON" in chart.read_page("files/state.json.html").text
    assert "{{ 7 * 7 }} {% x %}" in chart.read_page("files/memory/theme.md.html").text
    assert "Still read" in chart.read_page("files/memory/yaml.md.html").text


def test_views_render_records_with_unusual_text(repo):
    markup = "[" * 300 + "*a " * 300 + "![" * 150 + "a" + "](b)" * 150 + " [[]] [[#]] [a](%00) [b](//[) <a href=\\> $$"
    files = {
        "open-loops.md": f"- [ ] L1 {markup}, due 2027-01-01\n- [x] L2 {markup} — rejected 2027-01-02: {markup}\n",
        "memory/capture-log.md": f"- 2027-01-02 [principle] (work) {markup}\n",
        "memory/MEMORY.md": f"- {markup}\n",
        "DECISIONS.md": f"## D-1 {markup}\n",
        "user_profile.json": {"rules": [{"rule": markup, "why_brief": markup, "confidence": 0.1}]},
        "comprehensive_memory.md": f'<a id="mech.sleep.a"></a>\n### {markup}\n{markup}\n\n> sources: {markup}\n',
    }
    chart = Chart(repo.commit_files(ORDERS | files))
    assert "1 open, 1 closed" in chart.read_page("loops/index.html").text
    assert chart.find_broken_links() == []


def test_any_file_name_gets_its_own_address_that_a_host_will_serve(repo):
    names = ["index", "README", "a b", "a-b", "100%#?", "_draft", ".dot/a", "수면", "가" * 80, "a\udcff", 'a"<b>\\']
    chart = Chart(repo.commit_files(ORDERS | {f"memory/{name}.md": "Text" for name in names}))
    pages = list((chart.path / "files/memory").rglob("*"))
    assert len([page for page in pages if page.is_file() and page.name != "index.html"]) == len(names)
    assert [page for page in pages if page.name.startswith((".", "_"))] == []
    assert chart.find_broken_links() == []


def test_fence_left_open_by_a_user_ends_with_their_entry(repo):
    journal = "### 09:00 | User\n```\nmy words\n\n### 09:01 | Agent\n**Noted**\n"
    chart = Chart(repo.commit_files({"user_profile.json": {"rules": []}, "journal/2027-01-03.md": journal}))
    page = chart.read_page("files/journal/2027-01-03.md.html")
    assert "my words" in page.text and "<strong>Noted</strong>" in page.html


def test_links_reach_correct_part_of_paginated_pages(repo):
    captures = "".join(f"- 2027-01-02 [bias] Number{number} {'word ' * 60}\n" for number in range(700))
    files = {
        "memory/capture-log.md": f'# Log\n\n{captures}\n## End\n\nA fact ^key\n\n<a id="spot"></a>Here\n',
        "memory/a.md": "[[capture-log#End]] [[capture-log#^key]] [b](capture-log.md#spot) [[capture-log#Log]]",
    }
    chart = Chart(repo.commit_files(ORDERS | files))
    for pattern in ("files/memory/capture-log*", "captures/type-bias*"):
        pages = [re.findall(r"Number(\d+)", chart.read_page(path).text) for path in chart.path.glob(pattern)]
        assert len(pages) == 3 and sorted(int(number) for page in pages for number in page) == list(range(700))
    targets = [url.rpartition("/")[2] for url in chart.read_page("files/memory/a.md.html").urls if "log.md" in url]
    last = "capture-log.md~p3.html"
    assert targets == [f"{last}#end", f"{last}#%5Ekey", f"{last}#spot", "capture-log.md.html#log"]
    assert chart.find_broken_links() == []


def test_long_journal_has_a_calendar_for_each_year(repo):
    days = [f"{year}-{month:02}-01" for year in (2025, 2026) for month in range(1, 13)]
    journals = {f"journal/{day}.md": "### 09:00 | User\nHi\n" for day in days}
    chart = Chart(repo.commit_files({"user_profile.json": {"rules": []}} | journals))
    assert "index~p2.html" in unquote(chart.read_page("journal/index.html").html)
    assert re.findall(r"journal/([\d-]+)\.md", chart.read_page("journal/index~p2.html").html) == days[11::-1]


def test_page_size_is_independent_of_note_count(repo):
    small = Chart(repo.commit_files(ORDERS)).read_page("files/CLAUDE.md.html").html
    repo.commit_files({f"memory/{number}/note.md": "Text" for number in range(30)})
    assert Chart(repo).read_page("files/CLAUDE.md.html").html == small
