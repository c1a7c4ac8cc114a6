"""Compares embeddings, which are unit vectors stored as 8-bit integers. It needs the semantic extra."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

type Vectors = NDArray[np.int8]

SCALE = 127
_BATCH_SIZE = 4096
_PROBED_CLUSTER_COUNT, _CLOSEST_COUNT = 20, 40
_MAX_CLUSTER_SIZE = 1000  # Thousands of equal lines fall into one cluster.


def compute_cosines(vectors: Vectors, vector: Vectors) -> NDArray[np.float32]:
    """Return the cosine between `vector` and each row of `vectors`, without a floating-point copy of them all."""
    return np.asarray(np.einsum("ij,j->i", vectors, vector.astype(np.float32) / SCALE**2), np.float32)


def select_largest(values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """Return the indexes of the `count` largest `values`, in no order."""
    return np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))


class VectorIndex:
    """An inverted file: each vector belongs to its closest centroid, and a lookup reads only the closest clusters."""

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._centroids = np.ascontiguousarray(vectors[:: max(math.isqrt(len(vectors)) // 2, 1)])

    @cached_property
    def _clusters(self) -> list[NDArray[np.intp]]:
        centroids = self._centroids.T.astype(np.float32)
        batches = (self._vectors[start : start + _BATCH_SIZE] for start in range(0, len(self._vectors), _BATCH_SIZE))
        labels = np.concatenate([(batch.astype(np.float32) @ centroids).argmax(axis=1) for batch in batches])
        boundaries = np.cumsum(np.bincount(labels, minlength=len(self._centroids)))[:-1]
        return [rows[:_MAX_CLUSTER_SIZE] for rows in np.split(np.argsort(labels, kind="stable"), boundaries)]

    def find_closest(self, index: int) -> list[int]:
        vector = self._vectors[index]
        labels = select_largest(compute_cosines(self._centroids, vector), _PROBED_CLUSTER_COUNT)
        rows = np.concatenate([self._clusters[label] for label in labels])
        return list(map(int, rows[select_largest(compute_cosines(self._vectors[rows], vector), _CLOSEST_COUNT)]))

    def compute_cosines(self, index: int, others: list[int]) -> list[float]:
        return list(map(float, compute_cosines(self._vectors[others], self._vectors[index])))
