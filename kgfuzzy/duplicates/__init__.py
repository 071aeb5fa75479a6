"""Entities that are one thing under two names. It needs no model, and no labelled pairs."""
