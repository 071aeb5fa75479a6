"""The forms of constraint, declared and learned. `rules/checker.py` lists them."""
