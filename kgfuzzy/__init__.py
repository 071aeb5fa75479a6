"""kgfuzzy finds the facts that an RDF knowledge graph is missing, and those it has wrong, by using its ontology."""

from kgfuzzy.dataset import Dataset
from kgfuzzy.errors import KgfuzzyError, UsageError

open = Dataset

__all__ = ["Dataset", "KgfuzzyError", "UsageError", "open"]
