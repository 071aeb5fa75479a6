"""Reads RDF files and tables of triples. Nothing is fetched from the network."""

from kgfuzzy.reading.document import Document, read, received
from kgfuzzy.reading.folders import expand

__all__ = ["Document", "expand", "read", "received"]
