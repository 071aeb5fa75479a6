"""Rules, declared and learned, as data: what they say, how often they hold, and which triples break them."""
