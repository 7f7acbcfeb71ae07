"""Proof of what a page showed. Its form carries this, and nothing is saved if it has come to differ."""

import hashlib

import polars as pl


def fingerprint(*shown: object) -> str:
    """Differs whenever any of these tables or values does."""
    texts = [each.write_csv() if isinstance(each, pl.DataFrame) else repr(each) for each in shown]
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:32]
