"""The graph as arrays: its terms, facts, classes and statistics, and views of what one user may see."""
