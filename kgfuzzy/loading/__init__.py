"""Loading: each source's triples go into a graph of their own, and are then sorted into the dataset's parts."""
