"""The library's messages name command-line options. In the app they name its controls."""

import re

_CONTROLS = {
    r",? as in --column (\"[^\"]*\"|\S*[^\s.,])(, or repeat that option [^.]*)?": " below",
    r"--column (\"[^\"]*\"|\S*[^\s.,])|--column": "“Read as”",
    r"--assignment \"([^\"]*)\"": r"\1 as “Assignment”",
    r"--assignment( NAME)?": "“Assignment”",
    r"--layout (\S*[^\s.,])": r"the layout \1",
    r"--sheet( NAME)?": "“Sheet”",
    r"--decimal( comma or point)?": "“Decimal mark”",
    r"--dates": "“Dates”",
    r"--word (\S*[^\s.,])": r"\1 under “Words”",
    r"--staff-scale( MIN:MAX)?": "the assignment's “Staff's scale”",
    r"--moderate": "moderate = true in peerage.toml",
    r"add --include-held": "tick “Include held grades”",
    r"--scale( MIN:MAX)?": "the assignment's “Scale”",
    r"--replace": "“Replace”",
    r"--exclude-outside": "“Set aside scores out of range”",
    r"--count-self": "count_self = true in peerage.toml",
    r"--review-points( N)?": "“Reviewing out of”",
    r"--points( N)?": "“Work out of”",
    r"--review-weight": "“Reviewing's share”",
    r"--round-to": "“Round to”",
    r"--review-title": "“Reviewing's column”",
    r"--title": "“Work's column”",
    r"--template": "your gradebook's download",
    r"--to (moodle)": "Moodle as “Format”",
    r"--to": "“Format”",
}


def for_the_app(message: object) -> str:
    text = str(message)
    for option, control in _CONTROLS.items():
        text = re.sub(rf"(?:{option})(?![\w-])", control, text) if "--" in text else text
    return text
