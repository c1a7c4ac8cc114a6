"""A capture log that is parsed in cached chunks equals the same log parsed whole."""

import random

import pytest

from memlint.model.enums import Role
from memlint.model.records import FileClassification
from memlint.parsing import capture_chunks
from memlint.parsing.document import parse_document
from memlint.storage.cache import Cache

PATH = "memory/capture-log.md"
CLASSIFICATION = FileClassification(Role.CAPTURES, "loop")
PASSWORD = "Wd4" + "hx8Tn2pq"
HEADERS = [
    "",
    "# Log\n\n",
    "\ufeff# Log\n",
    "---\ntitle: T\n---\n",
    "---\ntitle: T\n",
    "---\nstatus: replaced_by a.md\n---\n",
]
CAPTURE_TEXTS = ["Plain é.", "(work) See [a](a.md) and [[b]].", "`a/b.md`", "[label] $x{", "}y$ **a", f"a, {PASSWORD}"]
FRAGMENTS = [
    *("", "## 2027-01-02", "# Title", "## How to use", "---", "===", "Prose", "  continued", "    code", "> quote"),
    *(
        "```",
        "```py",
        "~~~",
        "$$",
        "<!--",
        "-->",
        "<div>",
        "<pre>",
        "</pre>",
        "<a id=x></a>",
        "%%",
        "\ufffd",
        "a\u200bb",
    ),
    *(
        "[label]: a.md",
        "- [label]:\n  b.md",
        "[^1]: note",
        "<!-- memlint: ignore link-dead why -->",
        "12|# pasted",
        "13|x",
    ),
    *("- [bias] Undated", "- 2027-01-02 [typo] x", "- 2027-02-30 [bias] x", "  - 2027-01-02 [bias] Nested", "a\rb"),
    *(
        "| a | b |\n|---|---|",
        "| 2027-01-02 | bias | x |",
        "user,password",
        "password:",
        PASSWORD,
        "<<<<<<< a",
        "supersedes",
    ),
]


class MemoryCache(Cache):
    """Serializes like the real cache, without a repository."""

    def __init__(self):
        super().__init__(None)
        self.entries = {}

    def read_bytes(self, name, key=""):
        return self.entries.get(name)

    def save_value(self, name, value, key=""):
        from msgspec import msgpack

        self.entries[name] = msgpack.encode(value)


@pytest.fixture
def parsed_sizes(monkeypatch):
    """The size of each input of the parser, with chunks of a few lines."""
    sizes = []

    def record_parse(path, classification, data):
        sizes.append(len(data))
        return parse_document(path, classification, data)

    monkeypatch.setattr(capture_chunks, "CHUNK_BYTES", 80)
    monkeypatch.setattr(capture_chunks, "parse_document", record_parse)
    return sizes


def generate_line(generator):
    if generator.random() < 0.1:
        return generator.choice(FRAGMENTS)
    return f"- 2027-01-{generator.randint(10, 28)} [bias] {generator.choice(CAPTURE_TEXTS)}"


def test_chunked_parse_equals_whole_parse(parsed_sizes):
    merged_count = 0
    for seed in range(300):
        generator, cache = random.Random(seed), MemoryCache()
        header, newline = generator.choice(HEADERS), generator.choice(["\n", "\r\n"])
        lines = [generate_line(generator) for _ in range(12)]
        for _ in range(3):
            lines.insert(generator.choice([len(lines), generator.randrange(len(lines))]), generate_line(generator))
            data = (header + "\n".join(lines) + generator.choice(["\n", ""])).replace("\n", newline).encode()
            parsed_sizes.clear()
            actual = capture_chunks.parse_with_chunk_cache(PATH, CLASSIFICATION, data, cache)
            assert actual == parse_document(PATH, CLASSIFICATION, data), data
            merged_count += len(data) not in parsed_sizes
    assert merged_count > 200


def test_append_parses_only_last_chunks(parsed_sizes):
    cache, line = MemoryCache(), b"- 2027-01-02 [bias] Short briefs get read.\n"
    capture_chunks.parse_with_chunk_cache(PATH, CLASSIFICATION, line * 100, cache)
    parsed_sizes.clear()
    assert len(capture_chunks.parse_with_chunk_cache(PATH, CLASSIFICATION, line * 101, cache).captures) == 101
    assert sum(parsed_sizes) < 6 * len(line)


def test_markup_limit_applies_to_whole_log(parsed_sizes, monkeypatch):
    monkeypatch.setattr(capture_chunks, "MAX_MARKUP_CHARACTERS", 100)
    monkeypatch.setattr("memlint.parsing.markdown.MAX_MARKUP_CHARACTERS", 100)
    data = b"- 2027-01-02 [bias] Short briefs get read.\n" * 100
    assert not capture_chunks.parse_with_chunk_cache(PATH, CLASSIFICATION, data, MemoryCache()).readable
