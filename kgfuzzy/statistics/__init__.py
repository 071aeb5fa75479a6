"""Statistics: the rows of the queries in `queries/`, as tables for people and as arrays for the model."""
