"""Merge an export's pairwise choices into a course's. A judge may meet a pair twice, so repeats are counted."""

import polars as pl

from ...course.errors import PeerageError, counted
from ...course.remedies import Option
from ...course.tables import Remarks, Table
from .rows import GONE, among, columns_beyond, paired, side_by_side, stacked

_CHOICE = ["grader", "winner", "loser"]
_COPY = 0.9  # the share of choices that a copy has in common. The same pairs judged on other work share about half


def copied_assignment(export: Table, folder: Table) -> str | None:
    """The assignment of which the export is a copy, or a part, whatever its file is called."""
    for (name,), rows in folder.rows.group_by("assignment", maintain_order=True):
        shared = rows.height - paired(rows, export.rows, _CHOICE)[1].height
        if shared >= _COPY * min(rows.height, export.rows.height):
            return str(name)
    return None


def merged_comparisons(old: Table, new: Table, add: bool, replace: bool, remarks: Remarks) -> pl.DataFrame:
    """The folder's choices, with their exclusions and own columns, and those that only the export has."""
    parts = [old.rows.filter(~among(old.rows, new.rows, ["assignment"]))]
    for name, given, stored in side_by_side(new.rows, old.rows):
        partner, spare = paired(stored, given, _CHOICE)
        if add:
            if known := partner["grader"].count() == given.height:
                remarks.say(f"{name} has every choice of {new.file} already, so none is added.")
            parts += [stored, given.clear() if known else given]
            continue
        if lost := spare["excluded"].null_count():
            if not replace:
                raise PeerageError(
                    f"{new.file} lacks {counted(lost, 'choice')} that the folder has for {name}. If these are late "
                    f"choices, use {Option('add')}. If this is another assignment, name it with "
                    f"{Option('assignment')}. If it is the whole of {name}, use {Option('replace')}, which excludes "
                    "the choices that it lacks."
                )
            remarks.say(f"No longer in the export, so kept but excluded: {counted(lost, 'choice')}.")
        by_hand = partner["excluded"].replace(GONE, None)
        own = (partner[column] for column in columns_beyond(old, new))
        parts.append(given.with_columns(*own, excluded=pl.coalesce(by_hand, "excluded")))
        parts.append(spare.with_columns(pl.col("excluded").fill_null(GONE)))
    return stacked(*parts)
