"""The embedding: membership, the sampler, the models and their training, on torch, on any device."""
