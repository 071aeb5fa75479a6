"""A curator's verdicts: how they are recorded, what they change, and how they follow the sources."""
