"""Reads tables: delimited text and spreadsheets, of edges or of nodes."""

from kgfuzzy.reading.tables.grids import Grid, cells, grids, grids_at
from kgfuzzy.reading.tables.statements import has_header, read

__all__ = ["Grid", "cells", "grids", "grids_at", "has_header", "read"]
