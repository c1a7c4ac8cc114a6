"""Builds a chart through the command line, and reads its output."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

from tests.support.repos import TODAY

ORDERS = {"CLAUDE.md": "# Orders\n"}
PIXEL = bytes.fromhex("47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.html, self.ids, self.urls, self.text = path.read_text(encoding="utf-8"), set(), [], ""
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.ids |= {value for key, value in attrs if key == "id"}
        self.urls += [value for key, value in attrs if key in ("href", "src")]

    def handle_data(self, data):
        self.text += data


class Chart:
    def __init__(self, repo, today=TODAY):
        self.path = repo.path.parent / "out" / "chart"
        self.run = repo.run_memlint("site", "build", "--out", self.path, today=today)
        assert self.run.code == 0, self.run.err

    def read_page(self, address):
        return Page(self.path / address)

    def read_all_text(self):
        """Return every file's path and content as one lowercase string."""
        files = [path for path in self.path.rglob("*") if path.is_file()]
        texts = (f"{path.relative_to(self.path)}\n{path.read_bytes().decode(errors='replace')}" for path in files)
        return "\n".join(texts).lower()

    def find_broken_links(self):
        pages, broken_links = {path: Page(path) for path in self.path.rglob("*.html")}, []
        for path, page in pages.items():
            for url in map(urlsplit, page.urls):
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                is_resolved = target.is_file() and (not url.fragment or unquote(url.fragment) in pages[target].ids)
                if not url.scheme and not is_resolved:
                    broken_links.append((path.name, url.geturl()))
        return broken_links
