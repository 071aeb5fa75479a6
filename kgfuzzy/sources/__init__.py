"""Sources: the record of what each one states, term for term, and its sorting into the dataset's parts."""
