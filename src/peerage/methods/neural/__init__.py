"""Graph neural networks. This is the only part of Peerage that imports JAX."""
