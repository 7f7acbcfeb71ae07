"""The validated course: its model, scales, errors and their remedies."""
