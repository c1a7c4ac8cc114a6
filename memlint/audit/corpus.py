"""The claims of the live memory, and the claims related to each."""

import os
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from memlint.analysis.claims import Claim, split_claims
from memlint.analysis.historical_text import LineKind, get_line_contexts
from memlint.analysis.load_frequency import get_load_frequency
from memlint.analysis.retirement import is_retired
from memlint.analysis.split_pointers import is_split_pointer
from memlint.analysis.verdicts import get_live_claims
from memlint.audit.suspicion import NO_SIGN, ConflictSign, Wording, find_conflict_sign, read_wording
from memlint.model.enums import LoadFrequency, Role
from memlint.model.records import Document, Protocol
from memlint.search.models import LANGUAGE_SAMPLE_SIZE, load_model
from memlint.search.neighbors import NeighborIndex
from memlint.search.passages import get_decision_states
from memlint.storage.cache import compute_digest
from memlint.util.globs import compile_globs
from memlint.workspace.auto_memory import mount_auto_memory
from memlint.workspace.snapshot import Snapshot

if TYPE_CHECKING:  # It needs the semantic extra.
    from memlint.search.embeddings import EmbeddingModel
    from memlint.search.vectors import VectorIndex

RELATED_COUNT = 5
_NEARBY_COUNT = 15
_LOAD_WEIGHTS = {LoadFrequency.ALWAYS: 1, LoadFrequency.ON_DEMAND: 0.55, LoadFrequency.NEVER: 0.45}
_RECORD_FACTOR = 0.8
_ANALYSIS_CACHE = "audit-claims"
_MAX_CACHED_CLAIMS = 12_000  # more than an audit without --all scores


class RelatedClaim(NamedTuple):
    claim: Claim
    similarity: float
    sign: ConflictSign = NO_SIGN
    relevance: float = 0  # `similarity`, weighted by `sign` and by how much the claim counts


class _Neighbor(NamedTuple):
    claim_index: int
    similarity: float
    sign: ConflictSign
    relevance: float


class ClaimFeatures(NamedTuple):
    wording: Wording
    is_record: bool
    weight: float  # how much it counts as a related claim


class _Analysis(NamedTuple):
    """What the memory alone says about its scored claims. Neither a verdict nor a change to the code alters it."""

    features: dict[int, ClaimFeatures]
    neighbors: dict[int, list[_Neighbor]]  # the closest first

    def count_entries(self) -> int:
        return len(self.features) + len(self.neighbors)


def is_external(claim: Claim) -> bool:
    """Return whether `claim` is in an agent's private memory, outside the repository."""
    return os.path.isabs(claim.path)


def is_audited(document: Document) -> bool:
    return document.readable and (document.live or document.role == Role.DECISION)


def list_audited_claims(snapshot: Snapshot, document: Document) -> list[Claim]:
    """Return the claims of `document`, without pointers and those of a decision that is no longer in force."""
    spans = get_decision_states(snapshot).get(document.path, ()) if document.decisions else ()
    lines = snapshot.read_text(document.path).split("\n")
    claims = [
        claim for claim in get_live_claims(snapshot, document.path) if not is_split_pointer(lines[claim.line - 1])
    ]
    return [claim for claim in claims if not any(first <= claim.line <= last for first, last, _, _ in spans)]


def is_record(snapshot: Snapshot, claim: Claim) -> bool:
    """Return whether `claim` only records the past. A record is evidence against other claims, and gets no task."""
    if is_external(claim):
        return False
    document = snapshot.documents[claim.path]
    if document.role == Role.DECISION or any(claim.text.startswith(rule.rule) for rule in document.protocols):
        return False
    if snapshot.config.append_only and compile_globs(snapshot.config.append_only)(claim.path):
        return True
    return get_line_contexts(snapshot, document)[1][claim.line - 1].kind == LineKind.RECORD


def _get_or_store[T](values: dict[int, T], index: int, compute_value: Callable[[int], T]) -> T:
    if index in values:
        return values[index]
    value = compute_value(index)
    if len(values) < _MAX_CACHED_CLAIMS:
        values[index] = value
    return value


class ClaimCorpus:
    """All claims in `documents`, and in `external_files`, which holds each file's masked text too."""

    def __init__(
        self,
        snapshot: Snapshot,
        documents: list[Document],
        external_files: list[tuple[Document, str]],
        use_model: bool = True,
    ) -> None:
        self.snapshot, self._use_model = snapshot, use_model
        self.documents = {document.path: document for document in documents}
        self.claims_by_path = {document.path: list_audited_claims(snapshot, document) for document in documents}
        for document, text in external_files:
            self.documents[document.path] = document
            self.claims_by_path[document.path] = split_claims(document, text)
        self.claims = [claim for claims in self.claims_by_path.values() for claim in claims]
        self.warnings: list[str] = []
        self.model_warnings: list[str] = []  # set once the model is needed
        self._external_paths = {document.path for document, _ in external_files}
        self.get_load_weight = cache(self._compute_load_weight)
        self._get_recent_features = lru_cache(maxsize=30_000)(self._compute_features)
        self._analysis, self._cached_count = _Analysis({}, {}), 0

    @cached_property
    def keys(self) -> list[str]:
        return [claim.key for claim in self.claims]

    @cached_property
    def index(self) -> NeighborIndex:
        return NeighborIndex(((claim.text, self._get_context(claim)) for claim in self.claims), self._load_vectors())

    def get_sample_texts(self) -> list[str]:
        return [claim.text for claim in self.claims[:: len(self.claims) // LANGUAGE_SAMPLE_SIZE + 1]]

    @cached_property
    def _model(self) -> EmbeddingModel | None:
        if not self._use_model:
            return None
        model, self.model_warnings = load_model(self.snapshot.tree.root, self.snapshot.config, self.get_sample_texts())
        return model

    @cached_property
    def _cache_key(self) -> str:
        """A digest of everything that `_Analysis` depends on. A term's weight depends on every claim."""
        snapshot = self.snapshot
        parts = [snapshot.config.text, str(snapshot.today), self._model.fingerprint if self._model else ""]
        for path, claims in self.claims_by_path.items():
            document = self.documents[path]
            content = repr(claims) if path in self._external_paths else snapshot.read_text(path)
            lines = [claim.line for claim in claims]
            parts.append(
                compute_digest(
                    repr((path, document.role, document.layout, document.title, self.get_load_weight(path), lines)),
                    content,
                )
            )
        return compute_digest(*parts)

    def load_analysis(self) -> None:
        """Reuse the analysis of an earlier audit, if the memory is the same."""
        # `Cache` keeps only a CRC of a key, and a collision would give the indexes of other claims.
        key, analysis = self.snapshot.cache.load_value(_ANALYSIS_CACHE, tuple[str, _Analysis]) or ("", self._analysis)
        if self.claims and key and key == self._cache_key:
            self._analysis, self._cached_count = analysis, analysis.count_entries()

    def save_analysis(self) -> None:
        if self._analysis.count_entries() > self._cached_count:
            self.snapshot.cache.save_value(_ANALYSIS_CACHE, (self._cache_key, self._analysis))

    def _load_vectors(self) -> VectorIndex | None:
        if (model := self._model) is None:
            return None
        from memlint.search.embeddings import load_vectors
        from memlint.search.vectors import VectorIndex

        def read_texts() -> dict[int, str]:
            return {index: claim.text for index, claim in enumerate(self.claims)}

        version = compute_digest(*self.keys)
        return VectorIndex(load_vectors(model, self.snapshot.cache, "claim-vectors", version, read_texts)[1])

    def _get_context(self, claim: Claim) -> str:
        return f"{self.documents[claim.path].title} {claim.heading}"

    def get_protocol(self, claim: Claim) -> Protocol | None:
        protocols = self.documents[claim.path].protocols
        return next((rule for rule in protocols if rule.get_position("why_brief")[0] == claim.line), None)

    def find_mechanism_claim(self, claim: Claim) -> Claim | None:
        """Return the claim of the mechanism that `claim` cites, if it is a protocol."""
        protocol = self.get_protocol(claim)
        if not protocol or not (mechanism := self.snapshot.mechanisms.get(protocol.mechanism)):
            return None
        claims = self.claims_by_path.get(mechanism.path, ())
        section = [other for other in claims if mechanism.line <= other.line <= mechanism.end_line]
        opening = mechanism.claim.split()[:3]
        return next((other for other in section if all(word in other.text for word in opening)), None)

    def _compute_load_weight(self, path: str) -> float:
        """Return a factor of at most 1 for how often agents load `path`."""
        return _LOAD_WEIGHTS[get_load_frequency(self.snapshot, path)]

    def _compute_features(self, index: int) -> ClaimFeatures:
        claim = self.claims[index]
        wording, is_past = read_wording(claim), is_record(self.snapshot, claim)
        record_factor = _RECORD_FACTOR if is_past else 1
        return ClaimFeatures(wording, is_past, wording.substance * record_factor * self.get_load_weight(claim.path))

    def get_features(self, index: int) -> ClaimFeatures:
        return _get_or_store(self._analysis.features, index, self._get_recent_features)

    def _iter_neighbors(self, index: int) -> Iterator[_Neighbor]:
        """Yield the claims that resemble claim `index`. One that agents load, or that seems to differ, is closer."""
        keys, wording = self.keys, self._get_recent_features(index)[0]
        seen_keys = {keys[index]}
        # A task on the repository's memory is the same on every machine, and its verdict is committed.
        skipped_paths = () if is_external(self.claims[index]) else self._external_paths
        for similarity, other_index in self.index.find_neighbors(index):
            if keys[other_index] in seen_keys or self.claims[other_index].path in skipped_paths:
                continue
            seen_keys.add(keys[other_index])
            other_wording, _, weight = self._get_recent_features(other_index)
            sign = find_conflict_sign(wording, other_wording)
            yield _Neighbor(other_index, similarity, sign, similarity * weight * sign.factor)

    def _find_neighbors(self, index: int) -> list[_Neighbor]:
        return sorted(self._iter_neighbors(index), key=attrgetter("relevance"), reverse=True)[:_NEARBY_COUNT]

    def find_related(self, index: int) -> list[RelatedClaim]:
        """Return the claims closest to claim `index`. A task shows the first `RELATED_COUNT`."""
        neighbors = _get_or_store(self._analysis.neighbors, index, self._find_neighbors)
        related = [
            RelatedClaim(self.claims[entry.claim_index], entry.similarity, entry.sign, entry.relevance)
            for entry in neighbors
        ]
        if mechanism_claim := self.find_mechanism_claim(self.claims[index]):
            return [RelatedClaim(mechanism_claim, 1), *(entry for entry in related if entry.claim != mechanism_claim)]
        return related


def _read_auto_memory(snapshot: Snapshot) -> Iterator[tuple[Document, str]]:
    if not (mounted := mount_auto_memory(snapshot)):
        return
    for document in mounted.snapshot.documents.get_documents(mounted.paths):
        if is_audited(document) and not is_retired(mounted.snapshot, document.path):
            yield document._replace(path=mounted.expand_paths(document.path)), mounted.snapshot.read_text(document.path)


def load_corpus(snapshot: Snapshot) -> ClaimCorpus:
    """Return the claims of the repository's live memory, and of the agent's auto-memory outside it."""
    documents = list(filter(is_audited, snapshot.documents.values()))
    return ClaimCorpus(snapshot, documents, list(_read_auto_memory(snapshot)))
