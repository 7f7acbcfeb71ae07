"""What the app calls the options that a remedy names."""

from ....course.errors import PeerageError
from ....course.remedies import Option, worded

_CONTROLS = {
    "add": "“Add”",
    "applies_to": "“Adjusts the grades of”",
    "assignment": "“Assignment”",
    "assignments": "“Assignments”",
    "authors": "“Who wrote what”",
    "columns": "“Read as”",
    "contribution_rule": "“Rule”",
    "contribution_weight": "“Share at stake”",
    "count_self": "“Count self-ratings” in Settings",
    "criterion_scales": "“Each criterion's scale”",
    "dates": "“Dates”",
    "decimal": "“Decimal mark”",
    "exclude_outside": "“Set aside scores out of range”",
    "include_held": "“Include held grades”",
    "kind": "“The answers are”",
    "layout": "“Layout”",
    "moderate": "“Moderate markers” in Settings",
    "points": "“Work out of”",
    "reason": "“Reason”",
    "released": "“Also its released grades”",
    "replace": "“Replace”",
    "review_points": "“Reviewing out of”",
    "review_titles": "“Reviewing's column”",
    "review_weight": "“Reviewing's share”",
    "reviews": "“Reviews by each student”",
    "round_to": "“Round to”",
    "scale": "the assignment's “Scale”",
    "sheet": "“Sheet”",
    "staff": "“Staff grades” in the import's preview",
    "staff_scale": "the assignment's “Staff's scale”",
    "students": "“Class list” on the Class page",
    "template": "your gradebook's download",
    "titles": "“Work's column”",
    "to": "“Format”",
    "within_sections": "“Keep reviews within sections”",
    "words": "“Words”",
}
_VALUES = {Option("applies_to", "none"): "“Nothing”"}


def as_control(option: Option) -> str:
    control = _CONTROLS.get(option.name, f"the command line's option “{option.name}”")
    return (
        f"{_VALUES.get(option, option.value)} under {control}" if option.value and option.name != "columns" else control
    )


def for_the_app(said: str | PeerageError) -> str:
    return worded(said.message if isinstance(said, PeerageError) else said, as_control)


def why_of(hold: str) -> str:
    """A hold's first sentence. The rest says how to settle it in the folder."""
    return hold.partition(". ")[0]
