"""Decides what is published. Pages are rendered only from a `Publication`, so what it omits cannot reach them."""

import re
from collections import defaultdict
from collections.abc import Iterator

from memlint.analysis.brief import iter_briefs
from memlint.analysis.graph import get_journal_entries, normalize_pointer
from memlint.analysis.link_resolver import LinkTarget, get_link_targets, get_resolver, resolve_document_links
from memlint.analysis.schedule import get_schedule
from memlint.analysis.supersession import get_superseded_decisions
from memlint.model.enums import LinkKind, Role
from memlint.model.records import Document, Item, Link, Mechanism
from memlint.parsing.links import parse_url, parse_wikilink
from memlint.util.dependencies import DependencyTracker
from memlint.util.globs import compile_globs
from memlint.util.paths import get_parent_directories, get_stem
from memlint.workspace.snapshot import Snapshot
from site_plugin.chart.exclusions import IMAGE_SUFFIXES, Exclusions, mask_raw_text
from site_plugin.chart.path_mentions import find_reference_column
from site_plugin.chart.titles import choose_title
from site_plugin.chart.urls import Address
from site_plugin.markdown.comments import strip_comments
from site_plugin.markdown.pagination import find_part_starts
from site_plugin.markdown.private_references import strip_private_references

_LINK = re.compile(r"\[\[([^\[\]|]+)[|\]]|\]\(<?([^()<>]+)")
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"(?!\s*:)')
_HIDDEN_TEXT_MARKUP = re.compile(r"<!--|%%|\[\[")


class Publication:
    """The publishable part of a snapshot."""

    def __init__(self, snapshot: Snapshot, is_locked: bool = False) -> None:
        self.snapshot, self.exclusions = snapshot, Exclusions(snapshot, is_locked)
        self.tracker = DependencyTracker()
        # A committed brief or report may quote a note that is private, or that has since been deleted.
        self.documents = {
            path: record
            for path, record in snapshot.documents.items()
            if path not in self.exclusions.files and record.role != Role.GENERATED
        }
        self.briefs = {brief.path for brief, _ in iter_briefs(snapshot)} - self.exclusions.files
        self._titles: dict[str, str] = {}
        self.tags: dict[str, list[str]] = {}  # filled by tag_index.py, and kept across edits of other files
        self.images: dict[Address, bytes] = {}  # with PDFs; filled by `LinkRenderer` as pages are rendered
        self._is_title_private: dict[str, bool] = {}
        self._matches_attachment_glob = compile_globs(snapshot.config.site.attachments)
        self.directories = get_parent_directories(self.documents)
        self.lines: dict[str, list[str]] = {}  # with secrets masked, and without comments and front matter
        self.part_starts: dict[str, list[int]] = {}  # the first line of each page that a file is shown on
        self.backlinks: dict[str, list[tuple[str, Link]]] = defaultdict(list)  # each source, with its first link
        self._reference_lines: dict[str, set[int]] = {}  # lines that link to what is withheld
        self._stripped_lines: dict[str, set[int]] = {}  # lines from which text was removed
        for path, document in self.documents.items():
            self._add_document(path, document, get_link_targets(snapshot)[path])
        self._select_records()

    def _select_records(self) -> None:
        snapshot = self.snapshot
        self.protocols = [protocol for protocol in snapshot.protocols if protocol.path in self.documents]
        self.mechanisms = {
            name: record._replace(title=record.title if self._has_publishable_title(record) else name)
            for name, record in snapshot.mechanisms.items()
            if self.is_visible(record.path, record.line)
        }
        self.notices = [
            notice._replace(item=notice.item and self.get_visible_item(notice.document, notice.item))
            for notice in get_schedule(snapshot)
            if self.is_visible(notice.document.path, notice.item.line if notice.item else 0)
        ]
        self.successors = {
            old.path: new.path
            for old, new in get_superseded_decisions(snapshot).values()
            if old.whole_file and old.path in self.documents and new.path in self.documents
        }

    def apply_edits(self, snapshot: Snapshot, paths: set[str]) -> None:
        """Move to `snapshot`, in which only `paths` differ. `edits.are_local_edits` says when that is valid."""
        self.snapshot, self.tracker, self.images = snapshot, DependencyTracker(), {}
        for links in self.backlinks.values():
            links[:] = [pair for pair in links if pair[0] not in paths]
        for path in paths:
            for results in (self._titles, self._is_title_private, self.tags):
                results.pop(path, None)
            self.documents[path] = snapshot.documents[path]
            self._add_document(path, self.documents[path], resolve_document_links(snapshot, self.documents[path]))
        indexes = {path: index for index, path in enumerate(self.documents)}
        for links in self.backlinks.values():
            links.sort(key=lambda pair: indexes[pair[0]])
        self._select_records()

    def _add_document(self, path: str, document: Document, links: list[tuple[Link, LinkTarget]]) -> None:
        self.lines[path], self._stripped_lines[path] = strip_comments(document, self.snapshot.read_text(path))
        private_links = [link for link, target in links if self.exclusions.is_link_target(path, link, target)]
        private_links += self._find_unlinked_references(path, {link.line for link in private_links})
        self._reference_lines[path] = {link.line for link in private_links} | self._find_front_matter_references(
            document
        )
        if path.lower().endswith(".json"):
            self._reference_lines[path] = {
                number for number, line in enumerate(self.lines[path], 1) if self._has_private_json_text(document, line)
            }
        for number, line in strip_private_references(document, self.lines[path], private_links).items():
            self.lines[path][number - 1] = line
            self._stripped_lines[path].add(number)
        self.part_starts[path] = find_part_starts(document, self.lines[path])
        # A link in the text has a sentence to show, so it takes precedence over one in the front matter.
        ordered_links = sorted(links, key=lambda pair: pair[0].line < document.body_line)
        first_links = {
            target.path: link for link, target in reversed(ordered_links) if self.is_visible(path, link.line)
        }
        for target_path, link in first_links.items():
            if target_path != path and target_path in self.documents:
                self.backlinks[target_path].append((path, link))

    def _find_unlinked_references(self, path: str, linked_lines: set[int]) -> Iterator[Link]:
        """Yield a link for each line outside `linked_lines` that refers to a withheld file in plain text or code."""
        for number, line in enumerate(self.lines[path], 1):
            if line and number not in linked_lines and (column := find_reference_column(self.exclusions, path, line)):
                yield Link(LinkKind.PATH, "", "", number, column)

    def _has_reference(self, path: str, text: str) -> bool:
        return find_reference_column(self.exclusions, path, text) is not None

    def _find_front_matter_references(self, document: Document) -> set[int]:
        """Return the numbers of the front matter lines whose value refers to a withheld file."""
        if not document.front_matter or self.exclusions.is_empty:
            return set()
        path, lines = document.path, self.snapshot.read_text(document.path).split("\n")[: document.body_line - 1]
        values = (re.sub(r"""^\s*(?:[\w -]+:(?=\s)|-)|["']""", "", line).strip() for line in lines)
        return {
            number
            for number, value in enumerate(values, 1)
            if self.exclusions.matches_field_value(path, value) or self._has_reference(path, value)
        }

    def _has_private_json_text(self, document: Document, line: str) -> bool:
        """Return whether the JSON `line` has a comment or a withheld reference. Its values are rendered as Markdown."""
        parsed_links = (
            parse_url(url, False) if url else parse_wikilink(name, False) for name, url in _LINK.findall(line)
        )
        links = get_resolver(self.snapshot).resolve_links(
            document, [Link(*parts, 0, 0) for parts in parsed_links if parts]
        )
        if any(self.exclusions.matches_field_value(document.path, value) for value in _JSON_STRING.findall(line)):
            return True
        if self._has_reference(document.path, line):
            return True
        return (
            "<!--" in line
            or "%%" in line
            or any(self.exclusions.is_link_target(document.path, *pair) for pair in links)
        )

    def is_visible(self, path: str, line: int) -> bool:
        """Return whether `path` is published, and `line` was not removed entirely."""
        return path in self.documents and (
            line not in self._stripped_lines[path] or bool(self.lines[path][line - 1].strip())
        )

    def has_private_reference(self, path: str, line: int | None = None) -> bool:
        """Return whether `line` of `path`, or any line if it is None, refers to a withheld file."""
        return bool(self._reference_lines[path]) if line is None else line in self._reference_lines[path]

    def is_redacted_line(self, path: str, line: int) -> bool:
        return line in self._reference_lines[path] or line in self._stripped_lines[path]

    def _has_publishable_title(self, mechanism: Mechanism) -> bool:
        headings = self.documents[mechanism.path].headings
        heading_lines = (heading.line for heading in headings if mechanism.title in heading.text)
        return not _HIDDEN_TEXT_MARKUP.search(mechanism.title) and not any(
            self.is_redacted_line(mechanism.path, line) for line in heading_lines
        )

    def get_visible_item(self, document: Document, item: Item) -> Item:
        """Return `item` without private text. Its fields are plain text, in which a withheld link is unrecognizable."""
        path, lines = document.path, range(item.line, item.end_line + 1)
        item = item._replace(
            reason="" if any(self.is_redacted_line(path, line) for line in lines) else mask_raw_text(item.reason)
        )
        if item.title == document.title:
            return item._replace(title=self.get_title(path))
        if not self._reference_lines[path].isdisjoint(lines) or re.search("<!--|%%", item.title):
            return item._replace(title="An item with withheld details")
        return item._replace(title=mask_raw_text(item.title))

    def is_quotable(self, path: str, line: int) -> bool:
        """Return whether text parsed from `line`, and from any item that contains it, may be published unchanged."""
        if path not in self.documents:
            return False
        if not self.has_hidden_text(path):
            return True
        if path.lower().endswith(".json"):
            return False  # A record's values lie on other lines than its own.
        document = self.documents[path]
        items = [item for item in document.items if item.line <= line <= item.end_line]
        if self.has_private_title(path) and (line == 1 or any(item.title == document.title for item in items)):
            return False
        lines = [line, *(number for item in items for number in range(item.line, item.end_line + 1))]
        return not any(self.is_redacted_line(path, number) for number in lines)

    def has_hidden_text(self, path: str) -> bool:
        """Return whether the published file `path` has a comment or a reference to a withheld file."""
        return bool(self._reference_lines[path] or self._stripped_lines[path] or self.has_private_title(path))

    def is_image(self, path: str) -> bool:
        """Return whether `path` is an image that may be published."""
        tree = self.snapshot.tree
        regular = path in tree.files and path not in tree.symlinks
        return regular and path.lower().endswith(IMAGE_SUFFIXES) and path not in self.exclusions

    def is_attachment(self, path: str) -> bool:
        """Return whether `path` is a PDF that the config lists for publishing, and that nothing withholds."""
        if not path.lower().endswith(".pdf") or not self._matches_attachment_glob(path):
            return False
        return path not in self.snapshot.tree.symlinks and path not in self.exclusions

    def get_title(self, path: str) -> str:
        if path not in self._titles:
            is_private = self.has_private_title(path)
            self._titles[path] = get_stem(path) if is_private else choose_title(self.documents[path], self.lines[path])
        return self._titles[path]

    def has_private_title(self, path: str) -> bool:
        if path not in self._is_title_private:
            self._is_title_private[path] = self._check_title(self.documents[path])
        return self._is_title_private[path]

    def _check_title(self, document: Document) -> bool:
        """Return whether the title of `document` has a comment, a secret or a reference to a withheld file."""
        path, title = document.path, document.title
        if title == get_stem(path):
            return False
        if _HIDDEN_TEXT_MARKUP.search(title) or self._has_reference(path, title):
            return True
        if (
            document.headings
            and document.headings[0].level == 1
            and self.is_redacted_line(path, document.headings[0].line)
        ):
            return True
        return bool(document.front_matter) and mask_raw_text(title) != title

    def find_journal_entry(self, source: str) -> tuple[Document, int, int] | None:
        """Return the published journal that `source` points to, with the entry's first and last line."""
        for document, entry in get_journal_entries(self.snapshot).get(normalize_pointer(source) or "", []):
            if self.is_visible(document.path, entry.line):
                return document, entry.line, entry.end_line
        return None
