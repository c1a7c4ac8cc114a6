"""No note, formula or diagram ends a build, runs script or gets past the privacy filter."""

import base64
import re

import pytest

from site_plugin.markdown import figures
from site_plugin.markdown.parse_budget import MarkupLimitError
from site_plugin.markdown.parser import get_parser
from tests.support.charts import ORDERS, Chart

PDF = b"%PDF-1.4 "


@pytest.mark.parametrize("unit", ["[[", "[[a.x/y ", "![", "[^", "^[", "==a ["])
def test_unclosed_markup_exceeds_the_step_limit(unit):
    with pytest.raises(MarkupLimitError):
        get_parser().parse(unit * 3000 + "b==", {"docId": "1"})


def test_note_past_the_step_limit_is_shown_as_written(repo):
    chart = Chart(
        repo.commit_files(ORDERS | {"memory/a.md": "[[" * 3000 + "<b>end", "memory/b.md": "![[a]]\n\nIntact."})
    )
    assert "too much unclosed markup" in chart.read_page("files/memory/a.md.html").text
    assert "[[<b>end" in chart.read_page("files/memory/a.md.html").text
    assert "Intact." in chart.read_page("files/memory/b.md.html").text


def test_figure_past_the_timeout_fails_alone(monkeypatch):
    figures._stop_worker()
    monkeypatch.setattr(figures, "_TIMEOUT_SECONDS", 0.001)
    assert "too much time" in figures.FigureRenderer().render_diagram("flowchart LR\nSlow --> Timeout", "")
    monkeypatch.undo()
    assert "<mi>q</mi>" in figures.FigureRenderer().render_formula("q", is_block=False)


def test_formula_yields_only_mathml():
    source = r"\href{https://outside.invalid}{a}\style{background:url(//outside.invalid)}{b}\text{<script>c</script>}"
    html = figures.FigureRenderer().render_formula(source, is_block=True)
    assert "<math" in html
    assert not re.search("outside|<script", html)


def test_tags_backlinks_figures_listings_and_attachments_name_nothing_withheld(repo):
    files = {
        "memlint.toml": '[site]\nattachments = ["memory/**/*.pdf"]\nexclude = ["memory/closed/**"]\n',
        ".gitignore": "ignored.pdf\n",
        "memory/walrus-plan.md": "---\nprivate: true\ntags: [tusks]\n---\nThe #blubber is in [[open]].\n",
        "memory/open.md": "# Open\n\n## Visible <!-- kelp -->\n",
        "memory/a.md": "---\ntags: [walrus-plan, shown]\n---\n[[open]] and\n[a #floe ^[krill]](walrus-plan.md).\n",
        "memory/b.md": "Read<!-- #kelp --> [[open]] %%kelp%% today.\n\n| a | b |\n|-|-|\n| [[walrus-plan|floe]] |\n",
        "memory/c.md": "$memory/walrus-plan.md$\n\n```mermaid\nflowchart LR\nA[memory/walrus-plan.md] --> B\n```\n",
        "memory/d.md": "[a](listed.pdf) [b](closed/x.pdf) [c](ignored.pdf) [d](../other.pdf) [e](page.pdf)\n",
        "memory/sourdough.md": "See [[sourdouhg-notes]].\n",
        "memory/sourdough-notes.md": "See [[walrus-plna]].\n",
        "memory/e.md": "---\nsee: walrus-plan\nbad: [\n# kelp\n---\n",
        "memory/listed.pdf": PDF + b"listed",
        "memory/unlinked.pdf": PDF + b"krill",
        "memory/closed/x.pdf": PDF + b"krill",
        "memory/ignored.pdf": PDF + b"krill",
        "memory/page.pdf": b"<script>krill</script>",
        "other.pdf": PDF + b"krill",
    }
    repo.commit_files(ORDERS | files).run_git("add", "--force", "memory/ignored.pdf")
    chart = Chart(repo)
    [diagram] = re.findall(r"base64,([^\"]+)", chart.read_page("files/memory/c.md.html").html)
    published_text = chart.read_all_text() + base64.b64decode(diagram).decode()
    assert re.findall("walrus|tusks|blubber|kelp|floe|krill", re.sub(r"base64,[^\"]+", "", published_text)) == []
    assert "<math" not in chart.read_page("files/memory/c.md.html").html
    assert re.search("Read open +today.", chart.read_page("files/memory/open.md.html").text)
    assert "Did you mean memory/sourdough-notes.md?" in chart.read_page("health/index.html").text
    assert [path.name for path in chart.path.rglob("*.pdf")] == ["listed.pdf"]
    assert sorted(path.stem for path in chart.path.glob("tags/*")) == ["index", "shown"]
    assert chart.find_broken_links() == []
