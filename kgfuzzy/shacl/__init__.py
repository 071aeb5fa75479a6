"""SHACL Core and sh:sparql constraints, on the record: stated terms, with no closure and no merged names."""
