"""Where a dataset's graphs live: an embedded Oxigraph database or a SPARQL endpoint, behind one interface."""
