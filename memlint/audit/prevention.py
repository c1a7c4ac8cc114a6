"""Finds the live claims that a newly written claim closely resembles, within the time that a hook has."""

import re
from collections.abc import Iterator

from memlint.analysis.claims import Claim, split_claims
from memlint.audit.corpus import ClaimCorpus, is_audited, is_record
from memlint.git.tree import read_revision_tree
from memlint.model.enums import Role
from memlint.model.records import LIVE_ROLES
from memlint.parsing.tokenizer import extract_terms
from memlint.workspace.snapshot import Snapshot

_MAX_NEW_CLAIMS = 30
_MAX_FILE_COUNT = 60  # In a larger memory, only the entry files and the files that share the most words are read.
_MAX_SEARCHED_FILE_COUNT = 3000  # Past this, searching the notes would double the hook's time.
_MIN_SIMILARITY, _MIN_SHARED_TERMS = 0.5, 2


def _find_new_keys(snapshot: Snapshot, paths: list[str]) -> set[str]:
    """Return the keys of the claims in `paths` that HEAD lacks."""
    git, committed = snapshot.tree.git, dict.fromkeys(paths)
    if git:
        head = read_revision_tree(git, git.repository.head, *(f":(literal){path}" for path in paths))
        committed |= {path: head.read_file(path) for path in paths if path in head.files}

    def collect_keys(side: Snapshot) -> set[str]:
        documents = side.documents.get_documents(paths)
        return {claim.key for document in documents for claim in split_claims(document, side.read_text(document.path))}

    old_keys = collect_keys(snapshot.with_overlays(committed)) if any(committed.values()) else set()
    return collect_keys(snapshot) - old_keys


def _select_paths(snapshot: Snapshot, new_text: str) -> list[str]:
    paths = snapshot.get_paths_by_role(Role.ORDERS, Role.HOT, Role.INDEX, Role.CANON)[:_MAX_FILE_COUNT]
    live_paths = snapshot.get_paths_by_role(*sorted(LIVE_ROLES), Role.DECISION)
    if len(live_paths) <= _MAX_FILE_COUNT:
        return live_paths
    if len(live_paths) > _MAX_SEARCHED_FILE_COUNT:
        return paths
    words = sorted(set(re.findall(r"\w{4,}", new_text.lower())), key=lambda word: (-len(word), word))[:40]
    counts = {path: sum(map(snapshot.read_raw_text(path).lower().__contains__, words)) for path in live_paths}
    return paths + sorted(live_paths, key=lambda path: -counts[path])[: _MAX_FILE_COUNT // 4]


def _may_conflict(claim: Claim, other: Claim) -> bool:
    """Return False for a pointer to the other's file, and for neighbours that only follow one template."""
    if claim.path == other.path:
        return not (claim.text.startswith("|") and other.text.startswith("|"))
    return not any(first.path.rpartition("/")[2] in second.text for first, second in ((claim, other), (other, claim)))


def find_resembled_claims(snapshot: Snapshot, edited_paths: list[str]) -> Iterator[tuple[Claim, Claim]]:
    """Yield (new claim, older claim) for each uncommitted claim in `edited_paths` that may replace an older one."""
    documents = list(filter(is_audited, snapshot.documents.get_documents(edited_paths)))
    paths = [document.path for document in documents]
    if not paths or not (new_keys := _find_new_keys(snapshot, paths)):
        return
    edited_claims = ClaimCorpus(snapshot, documents, []).claims
    new_text = " ".join(claim.text for claim in edited_claims if claim.key in new_keys)
    selected = snapshot.documents.get_documents(list(dict.fromkeys([*paths, *_select_paths(snapshot, new_text)])))
    corpus = ClaimCorpus(snapshot, list(filter(is_audited, selected)), [], use_model=False)

    def is_statement(claim: Claim) -> bool:
        return not claim.is_code and not claim.text.startswith("#") and not is_record(snapshot, claim)

    def is_new(claim: Claim) -> bool:
        return claim.path in paths and claim.key in new_keys

    new_indexes = [index for index, claim in enumerate(corpus.claims) if is_new(claim) and is_statement(claim)]
    for index in new_indexes[:_MAX_NEW_CLAIMS]:
        claim, terms = corpus.claims[index], extract_terms(corpus.claims[index].text)
        # In a small memory every shared word is frequent, so the share of common terms counts too.
        for similarity, other_index in corpus.index.find_neighbors(index)[:5]:
            other = corpus.claims[other_index]
            other_terms = extract_terms(other.text)
            shared_count = len(terms & other_terms)
            is_close = max(similarity, shared_count / max(len(terms), len(other_terms), 1)) >= _MIN_SIMILARITY
            if not is_close or shared_count < _MIN_SHARED_TERMS or is_new(other):
                continue
            if is_statement(other) and _may_conflict(claim, other):
                yield claim, other
                break
