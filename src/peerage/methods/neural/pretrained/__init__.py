"""A relation-sensitive network that needs no retraining."""
