"""The tags of the published notes, from their front matter and their text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from memlint.model.records import Document
from memlint.parsing.markdown import Outline
from memlint.util.errors import UnreadableError
from memlint.workspace.memoization import memoized
from site_plugin.chart.exclusions import mask_raw_text
from site_plugin.chart.visibility import Publication
from site_plugin.markdown.obsidian import TAG

_MAX_TAGS_PER_NOTE = 100
_MAX_TAG_DEPTH = 6
_TAG_NAME = re.compile(r"\w[\w /.+-]{0,99}")
# An issue number or a color.
_NUMBER = re.compile(r"[\d/_-]+|(?=[a-f]*\d)(?:[\da-f]{3}){1,2}|(?:fff){1,2}")


def normalize_tag(name: str) -> str:
    return name.strip().removeprefix("#").rstrip("/").lower()


def _iter_front_matter_tags(document: Document) -> Iterator[str]:
    for value in map(document.front_matter.get, ("tags", "tag")):
        if isinstance(value, list):
            yield from (name for name in value if isinstance(name, str))
        elif isinstance(value, str) and not re.search(r"%%|<!--|\[", value):
            yield from value.split("," if "," in value else None)


def _iter_text_tags(publication: Publication, path: str) -> Iterator[str]:
    text = "\n".join(publication.lines[path])
    if path.lower().endswith(".json") or all(_NUMBER.fullmatch(name.lower()) for name in TAG.findall(text)):
        return
    with suppress(UnreadableError):
        for number, line in enumerate(Outline(text).prose, 1):
            if "#" in line and not publication.has_private_reference(path, number):
                yield from (name for name in TAG.findall(line) if not _NUMBER.fullmatch(name.lower()))


def _is_publishable(publication: Publication, path: str, name: str) -> bool:
    if not _TAG_NAME.fullmatch(normalize_tag(name)) or mask_raw_text(name) != name:
        return False
    return not publication.exclusions.matches_field_value(path, name.strip().removeprefix("#"))


@memoized
def get_tags_by_path(publication: Publication) -> dict[str, list[str]]:
    """Return the normalized tags of each published note that has any."""
    for path, document in publication.documents.items():
        if path not in publication.tags:
            names = [*dict.fromkeys([*_iter_front_matter_tags(document), *_iter_text_tags(publication, path)])]
            tags = (
                normalize_tag(name) for name in names[:_MAX_TAGS_PER_NOTE] if _is_publishable(publication, path, name)
            )
            publication.tags[path] = list(dict.fromkeys(tags))
    return {path: publication.tags[path] for path in publication.documents if publication.tags[path]}


@memoized
def get_paths_by_tag(publication: Publication) -> dict[str, list[str]]:
    """Return the notes of each tag. A note tagged `a/b` is also listed under `a`."""
    paths_by_tag = defaultdict(list)
    for path, tags in get_tags_by_path(publication).items():
        parents = ("/".join(tag.split("/")[:depth]) for tag in tags if "/" in tag for depth in range(1, _MAX_TAG_DEPTH))
        for tag in {*tags, *parents}:
            paths_by_tag[tag].append(path)
    return dict(paths_by_tag)
