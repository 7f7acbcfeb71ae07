"""What a form led to, kept under a key for the page that it redirects to, so that Back and reload send nothing."""

import secrets
from typing import Annotated, TypeVar

from fastapi import Depends, Request

from ....course.errors import PeerageError

_MOST_KEPT = 50
Draft = TypeVar("Draft")


class Drafts:
    def __init__(self) -> None:
        self._kept: dict[str, object] = {}

    def keep(self, draft: object) -> str:
        key = secrets.token_hex(8)
        self._kept = dict([*self._kept.items(), (key, draft)][-_MOST_KEPT:])
        return key

    def get(self, key: str, kind: type[Draft]) -> Draft:
        if not isinstance(draft := self._kept.get(key), kind):
            raise PeerageError("That preview is no longer here. Start again.")
        return draft


def _drafts(request: Request) -> Drafts:
    return request.app.state.drafts


Kept = Annotated[Drafts, Depends(_drafts)]
