"""The front ends that speak HTTP: the local app, and the stateless service for platforms."""
