"""What to do next: checks, reviewers' accuracy and flags, and allocation."""
