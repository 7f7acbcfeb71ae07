"""What to do next: checks, reviewer grades and flags."""
