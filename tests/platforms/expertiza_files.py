"""Details exports, laid out as Expertiza writes them."""

import csv
from itertools import count

HEADER = (
    "Team ID / Author ID",
    "Reviewee (Team / Student Name)",
    "Reviewer",
    "Question / Criterion",
    "Question ID",
    "Answer / Comment ID",
    "Answer / Comment",
    "Score",
)
ROUND_1, ROUND_2 = "Round 1 - ReviewResponseMap", "Round 2 - ReviewResponseMap"


def details(path, sections, without=(), delimiter=",", encoding="utf-8"):
    """Each section lists (reviewer, team, marks), with the marks in order of question or by question id."""
    answer, teams = count(9001), {}
    kept = [index for index, title in enumerate(HEADER) if title not in without]
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(["Assignment Name: Essay", "Assignment Instructor: teacher"])
        writer.writerow(HEADER[index] for index in kept)
        for title, reviews in sections.items():
            writer.writerow([title, *["---"] * 7])
            for reviewer, team, marks in reviews:
                team_id = teams.setdefault(team, len(teams) + 1)
                for question, mark in marks.items() if isinstance(marks, dict) else enumerate(marks, 1):
                    row = [team_id, team, reviewer, f"c{question}", question, next(answer), "<p>Café &amp; more</p>"]
                    row.append(" " if mark is None else mark)
                    writer.writerow(row[index] for index in kept)
    return path
