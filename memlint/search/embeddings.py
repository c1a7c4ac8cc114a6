"""Embeds texts with a static model in the Model2Vec format, and caches the vectors. It needs the semantic extra.

A text's vector is the mean of its tokens' rows. The `model2vec` package is not used, because it reads the whole matrix
into memory, which takes longer than a search. A query needs only a few rows.
"""

import os
from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from memlint.parsing.encoding import replace_surrogates
from memlint.search.vectors import SCALE, Vectors, compute_cosines, select_largest
from memlint.storage.cache import Cache
from memlint.util.progress import track_progress

_MAX_DIMENSION_COUNT = 256  # The format orders dimensions by variance, so the later ones add little.
_MAX_TEXT_LENGTH = 2000
_BATCH_SIZE = 1024
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")  # of WordPiece and SentencePiece; their rows do not count


class EmbeddingModel:
    def __init__(self, tokenizer_path: str, weights_path: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer_path).compile()
        tensors: Any = safe_open(weights_path, "numpy")
        names = tensors.keys()
        # Sentence Transformers saves the same matrix under another name.
        self._matrix = tensors.get_slice("embedding.weight" if "embedding.weight" in names else "embeddings")
        row_count, column_count = self._matrix.get_shape()
        # A model with a quantized vocabulary maps several tokens to one row, each with its own weight.
        self._row_indexes = tensors.get_tensor("mapping") if "mapping" in names else range(row_count)
        self._weights = tensors.get_tensor("weights") if "weights" in names else None
        if len(self._row_indexes) < self._tokenizer.get_vocab_size(with_added_tokens=False):
            raise ValueError("the tokenizer has more tokens than the weights")
        self.dimension_count: int = min(column_count, _MAX_DIMENSION_COUNT)
        unknown_ids = map(self._tokenizer.token_to_id, _UNKNOWN_TOKENS)
        self._token_vectors = np.zeros((self._tokenizer.get_vocab_size(), self.dimension_count), np.float32)
        self._loaded_ids = {*unknown_ids, *range(len(self._row_indexes), len(self._token_vectors))}
        status = os.stat(weights_path)
        self.fingerprint = f"{os.path.realpath(weights_path)} {status.st_size} {status.st_mtime_ns}"

    def _embed_tokens(self, token_ids: list[int]) -> NDArray[np.float32]:
        for token_id in set(token_ids) - self._loaded_ids:
            row_index = int(self._row_indexes[token_id])
            weight = 1 if self._weights is None else self._weights[token_id]
            self._token_vectors[token_id] = self._matrix[row_index : row_index + 1][0, : self.dimension_count] * weight
            self._loaded_ids.add(token_id)
        return np.asarray(self._token_vectors[token_ids].sum(axis=0))

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        inputs = [replace_surrogates(text[:_MAX_TEXT_LENGTH]) for text in texts]
        encodings = self._tokenizer.encode_batch(inputs, add_special_tokens=False, padding=None, truncation=None)
        sums = np.nan_to_num(np.stack([self._embed_tokens(encoding.ids) for encoding in encodings]))
        unit_vectors = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
        return np.asarray(np.rint(unit_vectors * SCALE), np.int8)


class _StoredVectors(NamedTuple):
    version: str
    ids: memoryview  # int64, ascending
    digests: memoryview  # int64, of each text
    vectors: memoryview


def _hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _update_vectors(model: EmbeddingModel, old: _StoredVectors, version: str, texts: dict[int, str]) -> _StoredVectors:
    old_rows = {digest: row for row, digest in enumerate(np.frombuffer(old.digests, np.int64).tolist())}
    old_vectors = np.frombuffer(old.vectors, np.int8).reshape(-1, model.dimension_count)
    text_list = list(texts.values())
    digests = np.fromiter(map(_hash_text, text_list), np.int64)
    source_rows = np.array([old_rows.get(digest, -1) for digest in digests.tolist()], np.intp)
    vectors = np.empty((len(texts), model.dimension_count), np.int8)
    vectors[source_rows >= 0] = old_vectors[source_rows[source_rows >= 0]]
    batches = list(batched(np.flatnonzero(source_rows < 0).tolist(), _BATCH_SIZE, strict=False))
    for rows in track_progress(batches, len(batches), "Embedding"):
        vectors[list(rows)] = model.embed_texts([text_list[row] for row in rows])
    return _StoredVectors(version, np.fromiter(texts, np.int64).data, digests.data, vectors.reshape(-1).data)


def load_vectors(
    model: EmbeddingModel, cache: Cache, name: str, version: str, read_texts: Callable[[], dict[int, str]]
) -> tuple[NDArray[np.int64], Vectors]:
    """Return the ids and the vectors of `read_texts()`, which is called only if the cache has another `version`.

    Only the texts that the cache file `name` lacks are embedded.
    """
    empty = memoryview(b"")
    stored = cache.load_value(name, _StoredVectors, model.fingerprint) or _StoredVectors("", empty, empty, empty)
    if stored.version != version:
        stored = _update_vectors(model, stored, version, read_texts())
        cache.save_value(name, stored, model.fingerprint)
    return np.frombuffer(stored.ids, np.int64), np.frombuffer(stored.vectors, np.int8).reshape(
        -1, model.dimension_count
    )


class QuerySimilarity:
    """The cosine between `query_vector` and each of `vectors`, by their ascending `row_ids`."""

    def __init__(self, row_ids: NDArray[np.int64], vectors: Vectors, query_vector: Vectors) -> None:
        self._row_ids, self._cosines = row_ids, compute_cosines(vectors, query_vector)

    def find_closest(self, count: int) -> list[int]:
        return list(map(int, self._row_ids[select_largest(self._cosines, count)]))

    def get_score(self, row_id: int) -> float:
        return float(self._cosines[self._row_ids.searchsorted(row_id)])
