"""Make the lists of names and words by which comments are screened: `word_lists.py [USR_SHARE]`.

It needs `pip install faker`, and Debian's wamerican-small and wbritish-small, which are made from SCOWL.
"""

import pkgutil
import sys
from importlib import import_module, metadata
from pathlib import Path

import polars as pl
from faker.providers import lorem, person

from peerage.gradebook.anonymity import lexicon

NO_REAL_WORDS = ("la", "en_PH", "az_AZ")


def entries(package, wanted):
    for locale in (each.name for each in pkgutil.iter_modules(package.__path__)):
        provider = import_module(f"{package.__name__}.{locale}").Provider
        for field, values in vars(provider).items():
            if wanted(locale, field) and isinstance(values, tuple | list | dict):
                groups = values.values() if field == "parts_of_speech" else [values]
                yield from (each for group in groups for each in group if isinstance(each, str))


def write(name, found, source, licence):
    words = pl.DataFrame({"word": list(found)}).select(lexicon.folded(pl.col("word"))).to_series()
    words = words.filter(words.str.contains(r"^[\pL\pM]{2,}$")).unique().sort()
    notice = [f"From {source}, by benchmarks/word_lists.py.", *licence.splitlines()]
    lines = words.to_frame().group_by(pl.col("word").str.head(2).alias("start"), maintain_order=True).agg("word")
    text = [*(f"# {line}".strip() for line in notice), *lines["word"].list.join(" ")]
    Path(lexicon.__file__).with_name(name).write_text("\n".join(text) + "\n", encoding="utf-8")


def is_a_name(locale, field):
    """Japanese students go by their family names."""
    return field.startswith(("first_name", "first_roman")) or (locale == "ja_JP" and field.startswith("last_"))


if __name__ == "__main__":
    fields = ("word_list", "parts_of_speech")
    english = set(entries(lorem, lambda locale, field: field in fields and locale == "en_US"))
    licence = next(file for file in metadata.files("faker") if "LICENSE" in file.name).read_text()
    faker = f"Faker {metadata.version('faker')}", licence
    write("names.txt", (name for name in entries(person, is_a_name) if name.lower() not in english), *faker)
    write("words.txt", entries(lorem, lambda locale, field: field in fields and locale not in NO_REAL_WORDS), *faker)
    share = Path(sys.argv[1] if sys.argv[1:] else "/usr/share")
    spelled = (word for file in share.glob("dict/*-english-small") for word in file.read_text("utf-8").split())
    licence = (share / "doc/wamerican-small/copyright").read_text("utf-8")
    write("dictionary.txt", (word for word in spelled if word.islower()), "SCOWL", licence)
