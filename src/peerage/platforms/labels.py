"""Turn a platform's titles and comments into plain text and distinct names."""

import html
import re
from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

Key = TypeVar("Key")
_BREAK = re.compile(r"<br\s*/?>|</(?:p|div|li|tr|h\d)>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_LONGEST_NAME = 80


def plain(markup: str) -> str:
    """The text of a piece of HTML."""
    return html.unescape(_TAG.sub("", _BREAK.sub("\n", markup))).strip()


def named_apart(titles: Mapping[Key, str]) -> dict[Key, str]:
    """A short, one-line name for each key: its title, followed by the key where titles are the same."""
    names = {key: " ".join(title.split())[:_LONGEST_NAME].rstrip() or str(key) for key, title in titles.items()}
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}
