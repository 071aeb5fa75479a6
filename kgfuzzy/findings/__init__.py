"""Findings: the searches for missing and wrong triples. They know no format."""
