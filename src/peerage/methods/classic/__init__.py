"""The plain averages, and the reputation and Bayesian methods of the literature."""
