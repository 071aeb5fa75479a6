"""The evidence blend: what the graph states outright, added to the embedding with fitted weights."""
