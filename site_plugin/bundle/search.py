"""A search index in small files, so that a query fetches only its own terms and results. search_index.js reads it.

The unit of the index is a passage, so that the excerpt of a long page costs no more than that of a short one.
"""

import hashlib
import re
from array import array
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import partial
from itertools import batched

from msgspec import Raw
from msgspec.json import encode

from memlint.util.parallel import BATCH_COUNT, WorkerPool
from site_plugin.bundle.search_terms import Tokenizer, extract_text
from site_plugin.bundle.static_files import Site
from site_plugin.chart.page_renderer import RenderedPage
from site_plugin.chart.page_store import PageStore
from site_plugin.chart.parallel import choose_process_count

SEARCH_DIRECTORY = "search/"
_SHARD_BYTES = 12_000
_PASSAGES_PER_FILE = 4
_MAX_PASSAGE_LENGTH = 3_200
# Consecutive passages share this many characters, so that a phrase lies whole in one of them.
_OVERLAP_LENGTH = 120
_CORRECTABLE_LENGTHS = range(3, 21)
_MAX_WORDS_PER_LENGTH = 4_000
# A posting is one number: the gap from the passage before, then the weight in the low bits.
_WEIGHT_RANGE, _MAX_MENTION_WEIGHT, _MIN_TITLE_WEIGHT = 16, 4, 8
_PART_SUFFIX = re.compile(r"~p\d+(?=\.html$)")
_NAME_SUFFIX = re.compile(r"(?:^index|\.md|\.json|~[0-9a-f]{8}|~p\d+)*\.html$")

type Postings = dict[str, array[int]]  # A list of integers takes ten times the memory.


def _split_into_passages(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _MAX_PASSAGE_LENGTH:
        limit = start + _MAX_PASSAGE_LENGTH
        end = text.rfind(" ", limit - _OVERLAP_LENGTH, limit) + 1 or limit
        yield text[start:end]
        start = text.find(" ", end - _OVERLAP_LENGTH, end - 1) + 1 or end - _OVERLAP_LENGTH
    yield text[start:]


def _weigh_title_terms(tokenizer: Tokenizer, title: str, address: str) -> dict[str, int]:
    """Weigh the terms of the title, and of the file name or id in `address`. They count for more in a short name."""
    weights: dict[str, int] = {}
    # A vault has many tags such as #graph-transformer, which would fill the results ahead of every note.
    if address.startswith("tags/") and len(terms := tokenizer.count_terms(title)) > 1:
        return dict.fromkeys(terms, 1)
    for name in (_NAME_SUFFIX.sub("", address.rpartition("/")[2]), title):
        terms = tokenizer.count_terms(name)
        weight = max(_WEIGHT_RANGE - len(terms), _MIN_TITLE_WEIGHT)
        weights |= {term: max(weight, weights.get(term, 0)) for term in terms}
    return weights


def _encode_shards(postings: Postings) -> Iterator[tuple[str, bytes]]:
    """Yield the first term and the JSON of each shard."""
    shard: dict[str, Raw] = {}
    size = 0
    for term in sorted(postings, key=lambda term: term.encode("utf-16-be")):  # as JavaScript compares
        entry = encode(postings[term].tolist())
        entry_size = len(term.encode()) + len(entry) + 4
        if shard and size + entry_size > _SHARD_BYTES:
            yield next(iter(shard)), encode(shard)
            shard, size = {}, 0
        shard[term] = Raw(entry)
        size += entry_size
    yield next(iter(shard), ""), encode(shard)


def _group_words_by_length(postings: Postings) -> dict[int, list[str]]:
    """Return the words that a mistyped term may be corrected to, most frequent first."""
    words_by_length = defaultdict(list)
    words = (term for term in postings if len(term) in _CORRECTABLE_LENGTHS and term.isalpha())
    for word in sorted(words, key=lambda word: (-len(postings[word]), word)):
        words_by_length[len(word)].append(word)
    return {length: words[:_MAX_WORDS_PER_LENGTH] for length, words in sorted(words_by_length.items())}


class _Index:
    """The index of consecutive pages."""

    def __init__(self) -> None:
        self.postings: Postings = defaultdict(partial(array, "I"))
        self.records: list[bytes] = []  # the address, title and text of each passage, as JSON
        self.passage_count = 0
        self.passage_counts: dict[int, int] = {}  # of each page that has several, by its first passage
        self._last_indexes: dict[str, int] = defaultdict(int)

    def _add_passage(self, counts: dict[str, int], title_weights: dict[str, int]) -> None:
        index, postings, last_indexes = self.passage_count, self.postings, self._last_indexes
        weights = {term: min(count.bit_length(), _MAX_MENTION_WEIGHT) for term, count in counts.items()}
        for term, weight in (weights | title_weights).items():
            postings[term].append((index - last_indexes[term]) * _WEIGHT_RANGE + weight)
            last_indexes[term] = index
        self.passage_count += 1

    def add_page(self, tokenizer: Tokenizer, page: RenderedPage, name: str) -> None:
        title = page.title.removesuffix(f" · {name}").encode(errors="replace").decode()
        text = extract_text(page.body).removeprefix(f"{title} ").encode(errors="replace").decode()
        passages = list(_split_into_passages(text))
        if len(passages) > 1:
            self.passage_counts[self.passage_count] = len(passages)
        title_weights = _weigh_title_terms(tokenizer, title, page.address)
        for index, passage in enumerate(passages):
            self._add_passage(tokenizer.count_terms(passage), {} if index else title_weights)
            self.records.append(encode((page.address, title, passage)))

    def append_index(self, other: _Index) -> None:
        """Append the passages of `other`, which must not be used afterwards."""
        offset = self.passage_count
        for term, postings in other.postings.items():
            postings[0] += (offset - self._last_indexes[term]) * _WEIGHT_RANGE
            self.postings[term] += postings
            self._last_indexes[term] = offset + other._last_indexes[term]
        self.passage_counts |= {offset + index: count for index, count in other.passage_counts.items()}
        self.records += other.records
        self.passage_count += other.passage_count

    def flush_passage_files(self) -> list[bytes]:
        """Move `records` into files. The last is padded, so that the next passage starts a file."""
        files = [b"[%b]" % b",".join(batch) for batch in batched(self.records, _PASSAGES_PER_FILE, strict=False)]
        self.records.clear()
        self.passage_count += -self.passage_count % _PASSAGES_PER_FILE
        return files


def _index_pages(pages: PageStore, name: str, archived_addresses: Container[str]) -> tuple[_Index, _Index]:
    """Return the index of the live pages and that of the archived ones, built on several cores."""
    tokenizer = Tokenizer()

    def index_batch(batch_index: int) -> tuple[_Index, _Index]:
        live, archived = _Index(), _Index()
        for page in pages.iter_partition(batch_index, BATCH_COUNT):
            if page.searchable:
                is_archived = _PART_SUFFIX.sub("", page.address) in archived_addresses
                (archived if is_archived else live).add_page(tokenizer, page, name)
        return live, archived

    live_index, archived_index, pending_batches, next_index = _Index(), _Index(), {}, 0
    for batch_index, batch in WorkerPool(index_batch, choose_process_count(len(pages))).iter_results():
        pending_batches[batch_index] = batch
        # Merged as early as possible, since each batch holds its own copy of most terms.
        while next_index in pending_batches:
            live_batch, archived_batch = pending_batches.pop(next_index)
            live_index.append_index(live_batch)
            archived_index.append_index(archived_batch)
            next_index += 1
    return live_index, archived_index


def build_search_index(pages: PageStore, name: str, archived_addresses: Container[str] = ()) -> Site:
    """Return the index files for `pages`, in the order in which a device should fetch them ahead.

    `name` is the chart's title, which is removed from each page title.
    """
    search_index, archived_index = _index_pages(pages, name, archived_addresses)
    passage_files = search_index.flush_passage_files()
    first_archived = search_index.passage_count
    search_index.append_index(archived_index)
    passage_files += search_index.flush_passage_files()
    shards, words_by_length = list(_encode_shards(search_index.postings)), _group_words_by_length(search_index.postings)
    files = {f"terms-{index}.json": data for index, (_, data) in enumerate(shards)}
    files |= {f"words-{length}.json": encode(words) for length, words in words_by_length.items()}
    files |= {f"passages-{index}.json": data for index, data in enumerate(passage_files)}
    # Passages are numbered afresh by each build, so files of two builds must never be mixed.
    digest = hashlib.sha256()
    for data in files.values():
        digest.update(data)
    manifest = {
        "edition": digest.hexdigest()[:12],
        "firstTerms": [first_term for first_term, _ in shards],
        "wordLengths": list(words_by_length),
        "passageCount": search_index.passage_count,
        "passageCounts": list(search_index.passage_counts.items()),
        "passagesPerFile": _PASSAGES_PER_FILE,
        "firstArchived": first_archived,
    }
    site = {f"{SEARCH_DIRECTORY}{manifest['edition']}/{file}": data for file, data in files.items()}
    return {f"{SEARCH_DIRECTORY}index.json": encode(manifest)} | site
