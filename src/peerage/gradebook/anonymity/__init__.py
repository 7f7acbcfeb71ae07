"""What must be kept from a student so that their reviewers stay unknown."""

from .comments import comments_for_students, screened_comments, waiting_comments

__all__ = ["comments_for_students", "screened_comments", "waiting_comments"]
