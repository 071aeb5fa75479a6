"""A trained model: how it is made, measured, saved, and carried over to changed data."""
