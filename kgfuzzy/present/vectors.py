"""A model's vectors with their terms, as NumPy arrays or word2vec text."""

import re
from collections.abc import Container
from pathlib import Path

import numpy as np

from kgfuzzy.arrays import Array
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.present.files import STDOUT, extension, whole
from kgfuzzy.training.trained import Trained

EXTENSIONS = ("npz", "txt", "vec", "w2v")
TERMS_SIZE = 4 << 30  # bytes


def write(trained: Trained, path: Path, only: Container[str] | None = None) -> None:
    """The vectors that give the answers, which have seen every fact unless the model was not refitted."""
    graph, learnt = trained.graph, trained.complete
    entities, vectors = _chosen(graph.terms[: graph.entities], learnt.entities, only)
    by_predicate = learnt.relations.reshape(len(graph.predicates), 2, learnt.relations.shape[1])
    predicates, predicate_vectors = _chosen(graph.predicates, by_predicate, only)
    as_arrays = path != STDOUT and extension(path, "vectors", EXTENSIONS) == "npz"
    if as_arrays and (size := 4 * len(entities) * max(map(len, entities), default=0)) > TERMS_SIZE:
        raise KgfuzzyError(
            f"NumPy pads every term to the longest, which would take {size >> 30} GiB; the limit is "
            f"{TERMS_SIZE >> 30}. Export to .txt, or leave the predicate with the long values out with --ignore."
        )
    with whole(path) as stream:
        if as_arrays:
            np.savez_compressed(
                stream,
                terms=np.array(entities, str),
                vectors=vectors,
                predicates=np.array(predicates, str),
                predicate_vectors=predicate_vectors,
            )
            return
        stream.write(f"{len(entities)} {vectors.shape[1]}\n".encode())
        numbers = " %.9g" * vectors.shape[1]  # nine digits give a float32 back exactly
        for term, vector in zip(entities, vectors):
            stream.write(f"{_word(term)}{numbers % tuple(vector.tolist())}\n".encode())


def _chosen(terms: list[str], vectors: Array, only: Container[str] | None) -> tuple[list[str], Array]:
    positions = [i for i, term in enumerate(terms) if only is None or term in only]
    return [terms[i] for i in positions], vectors[positions]


def _word(term: str) -> str:
    """The same N-Triples term without white space, at which word2vec ends a word."""
    return re.sub(r"\s", lambda space: f"\\u{ord(space[0]):04X}", term)
