"""Builds the review tasks, and ranks them by how likely each claim is to be wrong and how often agents load it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import batched
from typing import NamedTuple

from memlint.analysis.claims import Claim
from memlint.analysis.verdicts import Verdict, VerdictKind, iter_standing_verdicts
from memlint.audit.code_evidence import CodeEvidence
from memlint.audit.corpus import RELATED_COUNT, ClaimCorpus, RelatedClaim, is_external
from memlint.parsing.secrets import mask_secrets
from memlint.storage.cache import compute_digest
from memlint.util.formatting import format_count, quote_text

_MIN_TASK_SCORE = 0.52
_MIN_SIGN_SIMILARITY = 0.45
_ABSENT_NAME_SCORE = 0.2
_OWN_NAME_SCORE = 0.8  # enough for a task by itself
_BATCH_SIZE = 3000  # claims, most loaded first. The next batch is scored only if too few tasks were found.
_MAX_SCORED_COUNT = 9000
_SMALL_MEMORY_CLAIM_COUNT = 60  # Up to this size, every claim with any sign against it is worth a task.
_RELATED_KEY_LENGTH = 6


class AuditTask(NamedTuple):
    id: str
    claim: Claim
    related: list[Claim]
    evidence: list[str]


class AuditResult(NamedTuple):
    tasks: list[AuditTask]
    remaining_count: int  # further tasks that were found
    warnings: list[str]


class _ScoredClaim(NamedTuple):
    score: float
    claim_index: int
    related: list[RelatedClaim]


def _score_pair(entry: RelatedClaim) -> float:
    """Score a related claim as a contradiction. Past some similarity, it is more likely a copy."""
    return min(entry.similarity, 0.6) * math.sqrt(entry.sign.factor)


def shorten_keys(related: list[RelatedClaim]) -> tuple[str, ...]:
    return tuple(entry.claim.key[:_RELATED_KEY_LENGTH] for entry in related)


class Auditor:
    """Makes tasks for the claims of `corpus` that have no current verdict among `verdicts`, given oldest first."""

    def __init__(self, corpus: ClaimCorpus, verdicts: list[Verdict]) -> None:
        self.corpus, self.code, self._snapshot = corpus, CodeEvidence(corpus.snapshot), corpus.snapshot
        self._verdicts_by_key: dict[str, list[Verdict]] = defaultdict(list)
        for verdict in verdicts:
            self._verdicts_by_key[verdict.claim].append(verdict)
        self.standing = list(
            iter_standing_verdicts(self._snapshot, verdicts, lambda path: corpus.claims_by_path.get(path, ()))
        )
        self._flagged_keys = {(claim.path, claim.key) for entry in self.standing for claim in entry.claims}
        self._outdated_claims = {entry.claims[0] for entry in self.standing if len(entry.claims) == 1}

    @cached_property
    def _short_keys(self) -> set[str]:
        return {key[:_RELATED_KEY_LENGTH] for key in self.corpus.keys}

    def _is_consistent(self, index: int, related: list[RelatedClaim]) -> bool:
        """Return whether claim `index` was judged consistent, with the related claims and the code as they are now."""
        return any(
            verdict.verdict == VerdictKind.CONSISTENT
            and self._short_keys.issuperset(verdict.related)
            and {*verdict.related, *verdict.nearby}.issuperset(shorten_keys(related[:RELATED_COUNT]))
            and verdict.code == self.code.compute_code_digest(self.corpus.claims[index])
            for verdict in self._verdicts_by_key.get(self.corpus.keys[index], ())
        )

    def _was_compared(self, claim: Claim, other: Claim) -> bool:
        """Return whether a task on `other` has shown `claim`, and found the two consistent."""
        return any(
            verdict.verdict == VerdictKind.CONSISTENT and claim.key[:_RELATED_KEY_LENGTH] in verdict.related
            for verdict in self._verdicts_by_key.get(other.key, ())
        )

    def _is_unshared_project_fact(self, claim: Claim, related: list[RelatedClaim]) -> bool:
        """Return whether `claim` is a project fact that only an agent's private memory has."""
        if not is_external(claim) or claim.text.startswith(("#", "description:")):
            return False
        memory_type = self.corpus.documents[claim.path].get_field("type")
        is_shared = any(entry.similarity > 0.6 and not is_external(entry.claim) for entry in related)
        return not is_shared and (memory_type == "project" or bool(self.code.find_named_files(claim)))

    def _score_claim(self, index: int, related: list[RelatedClaim], listed_pairs: set[tuple[Claim, Claim]]) -> float:
        claim, wording = self.corpus.claims[index], self.corpus.get_features(index).wording
        pair_scores = (
            _score_pair(entry)
            for entry in related[:RELATED_COUNT]
            if (entry.claim, claim) not in listed_pairs and not self._was_compared(claim, entry.claim)
        )
        score = max(pair_scores, default=0) + 1.7 * wording.expiry_score
        if commit_count := sum(map(len, self.code.find_later_commits(claim).values())):
            score += min(0.05 + 0.03 * math.log2(commit_count), 0.2)
        if self.code.get_absent_names(claim):
            score += _ABSENT_NAME_SCORE
        score *= math.sqrt(wording.substance)
        if self.code.has_unreported_own_name(claim):
            score += _OWN_NAME_SCORE
        score *= self.corpus.get_load_weight(claim.path)
        if self.corpus.find_mechanism_claim(claim) or self._is_unshared_project_fact(claim, related):
            return max(score, _MIN_TASK_SCORE)
        return score

    def _iter_unjudged(self, indexes: tuple[int, ...]) -> Iterator[_ScoredClaim]:
        for index in indexes:
            claim = self.corpus.claims[index]
            is_flagged = (claim.path, self.corpus.keys[index]) in self._flagged_keys
            if is_flagged or self.corpus.get_features(index).is_record:
                continue
            related = self.corpus.find_related(index)
            if not self._is_consistent(index, related):
                score = self._score_claim(index, related, set())
                # A verdict that a change has outdated is renewed, even where the wording raises no suspicion.
                is_renewal = self.corpus.keys[index] in self._verdicts_by_key
                yield _ScoredClaim(max(score, _MIN_TASK_SCORE) if is_renewal else score, index, related[:RELATED_COUNT])

    def _rescore_mutual_pairs(self, candidates: list[_ScoredClaim]) -> list[_ScoredClaim]:
        """Rank `candidates`, with each pair of claims counting only for the claim with the higher score."""
        listed_pairs: set[tuple[Claim, Claim]] = set()
        rescored = []
        for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
            claim = self.corpus.claims[candidate.claim_index]
            is_listed = any((other, claim) in listed_pairs for other, *_ in candidate.related)
            if is_listed and claim.key not in self._verdicts_by_key:
                candidate = candidate._replace(
                    score=self._score_claim(candidate.claim_index, candidate.related, listed_pairs)
                )
            if self._needs_task(candidate):
                listed_pairs.update((claim, other) for other, *_ in candidate.related)
            rescored.append(candidate)
        return sorted(rescored, key=lambda candidate: -candidate.score)

    def _needs_task(self, candidate: _ScoredClaim) -> bool:
        if len(self.corpus.claims) <= _SMALL_MEMORY_CLAIM_COUNT:
            return candidate.score > 0
        # A file that is seldom loaded ranks lower, but a clear sign in it must still get a task.
        load_weight = self.corpus.get_load_weight(self.corpus.claims[candidate.claim_index].path)
        return candidate.score >= _MIN_TASK_SCORE * math.pow(load_weight, 0.75)

    def _order_claims(self) -> Iterator[int]:
        """Yield the indexes of all claims: the most loaded first, and in a large memory then the newest."""
        corpus, file_ranges, start = self.corpus, [], 0
        for path, claims in corpus.claims_by_path.items():
            edit_time = self.code.get_file_time(claims[0]) if claims and len(corpus.claims) > _BATCH_SIZE else 0
            priority = -corpus.get_load_weight(path), -(math.inf if edit_time is None else edit_time)
            file_ranges.append((priority, start, start + len(claims)))
            start += len(claims)
        for _, start, end in sorted(file_ranges):
            yield from range(start, end)

    def list_tasks(self, include_all: bool, limit: int | None) -> AuditResult:
        claims, scored_count = self.corpus.claims, 0
        candidates: list[_ScoredClaim] = []
        for batch in batched(self._order_claims(), _BATCH_SIZE, strict=False):
            if scored_count >= _MAX_SCORED_COUNT and not include_all:
                self.corpus.warnings.append(
                    f"Of {len(claims):,} claims, the {scored_count:,} most loaded and newest were ranked. "
                    "--all has the others."
                )
                break
            self.code.load_absent_names({claims[index].path for index in batch})
            ranked = self._rescore_mutual_pairs(list(self._iter_unjudged(batch)))
            scored_count += len(ranked)
            candidates += [candidate for candidate in ranked if include_all or self._needs_task(candidate)]
            if limit is not None and len(candidates) >= limit:
                break
        selected = sorted(candidates, key=lambda candidate: -candidate.score)[:limit]
        tasks = {task.id: task for task in (self.build_task(index, related) for _, index, related in selected)}
        warnings = [*self.corpus.model_warnings, *self.corpus.warnings]
        return AuditResult(list(tasks.values()), len(candidates) - len(selected), warnings)

    def compute_task_id(self, claim: Claim, related: list[RelatedClaim]) -> str:
        """Return the claim's key, followed by a digest of everything else that a verdict depends on."""
        related_keys = sorted(shorten_keys(related[:RELATED_COUNT]))
        return f"{claim.key}-{compute_digest(claim.path, self.code.compute_code_digest(claim), *related_keys)[:4]}"

    def _iter_evidence(self, claim: Claim, related: list[RelatedClaim]) -> Iterator[str]:
        claim_time = self.code.get_claim_time(claim)
        if claim_time is not None:
            yield f"The claim was written on {self.code.get_day(claim_time)}."
            times = {other.location: self.code.get_claim_time(other) for other, *_ in related}
            newer = [f"{key} ({self.code.get_day(time)})" for key, time in times.items() if time and time > claim_time]
            if newer:
                yield f"Newer than the claim: {', '.join(newer)}."
        if mechanism_claim := self.corpus.find_mechanism_claim(claim):
            yield f"Its why_brief must follow from its mechanism's claim, {mechanism_claim.location}."
        for other, similarity, sign, _ in related:
            if other in self._outdated_claims:
                yield f"{other.location} was already judged outdated."
            elif sign.description and similarity >= _MIN_SIGN_SIMILARITY:
                yield f"{other.location} {sign.description}."
        yield from list(dict.fromkeys(mention.evidence for mention in self.code.get_absent_names(claim)))[:3]
        for path, commits in list(self.code.find_later_commits(claim).items())[:3]:
            subjects = (f"{commit.id} {quote_text(mask_secrets(commit.subject), 70)}" for commit in commits[:2])
            yield f"{path} has since changed in {format_count(len(commits), 'commit')}: {', '.join(subjects)}."
        if self._is_unshared_project_fact(claim, related):
            yield "This project fact is only in an agent's private memory. If it holds, copy it into the repository."

    def build_task(self, index: int, related: list[RelatedClaim]) -> AuditTask:
        claim, related = self.corpus.claims[index], related[:RELATED_COUNT]
        evidence = list(self._iter_evidence(claim, related))
        return AuditTask(self.compute_task_id(claim, related), claim, [entry.claim for entry in related], evidence)
