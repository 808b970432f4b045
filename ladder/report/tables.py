"""Small tables as Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from wmladder.ladder.report.text import figure, flag_name, words
from wmladder.ladder.results.public import Results, ladder_of
from wmladder.scenarios.runtime.files import write_text

Table = Sequence[Sequence[str]]  # the first row is the header
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
}


def _one_line(cell: str) -> str:
    return " ".join(cell.split())


def markdown(table: Table) -> str:
    rows = [[re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", _one_line(cell)) for cell in row] for row in table]
    return "".join(f"| {' | '.join(row)} |\n" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def latex(table: Table) -> str:
    """A tabular that needs no package."""
    head, *body = (
        " & ".join(_one_line(cell).translate(str.maketrans(LATEX)) for cell in row) + r" \\" for row in table
    )
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{'l' * len(table[0])}}}",
            r"\hline",
            head,
            r"\hline",
            *body,
            r"\hline",
            "\\end{tabular}\n",
        ]
    )


def spreadsheet(table: Table) -> str:
    """CSV in which text that a spreadsheet would run as a formula gets an apostrophe in front."""
    risky, number = re.compile(r"\s*[=+\-@]"), re.compile(r"-?[0-9.]+(e[+-]?[0-9]+)?")
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(
        ["'" + cell if risky.match(cell) and not number.fullmatch(cell) else cell for cell in row] for row in table
    )
    return file.getvalue()


def write_tables(stem: Path, table: Table) -> None:
    write_text(stem.with_suffix(".md"), markdown(table))
    write_text(stem.with_suffix(".tex"), latex(table))


def summary(results: Results) -> Iterator[list[str]]:
    """A line for each headline figure."""
    yield [results.conditions["model"]["name"], "Verdict", "Figure", "Value", "95% interval", "Flags"]
    for number, rung in results.rungs.items():
        start, flags = [f"{number} {rung['title']}", words(rung["verdict"])], ", ".join(map(flag_name, rung["flags"]))
        names = [name for name in ladder_of(results)[int(number)].headline if name in rung["metrics"]]
        for cells in [[words(name), *figure(rung["metrics"][name])] for name in names] or [["", "", ""]]:
            yield [*start, *cells, flags]
            start, flags = ["", ""], ""
