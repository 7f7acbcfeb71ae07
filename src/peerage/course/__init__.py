"""The validated course, the result type and errors."""
