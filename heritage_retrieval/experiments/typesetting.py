"""Write a study's tables as Markdown and LaTeX."""

from collections.abc import Mapping, Sequence

from tabulate import LATEX_ESCAPE_RULES, tabulate

from heritage_retrieval.experiments.tables import ResultTable
from heritage_retrieval.names import printable

_MARKDOWN = {ord(sign): f"\\{sign}" for sign in "\\`*_[]<>|&#~$"}
# After a line break, a bare bracket or star would be read as its option.
_BRACED = {"[": "{[}", "*": "{*}"}
_SIGNS = {"|": r"\textbar{}", "†": r"\dag{}", "‡": r"\ddag{}", "±": r"$\pm$"}
_LATEX = str.maketrans(LATEX_ESCAPE_RULES | _BRACED | _SIGNS)
_ROWS_A_PAGE = 50
_FLOAT = r"""\begin{table}[htp]\centering\scriptsize
\caption{%s}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%s}
\end{table}
"""


def markdown(dataset: str, table: ResultTable) -> str:
    title = printable(f"{dataset}: {table.title}").translate(_MARKDOWN)
    return f"## {title}\n\n{_laid_out(table, 'pipe', _MARKDOWN)}\n"


def latex(dataset: str, table: ResultTable) -> str:
    """Return `table` floats of at most a page each, which graphicx shrinks to the line's width."""
    caption = printable(f"{dataset}: {table.title}").translate(_LATEX)
    floats = []
    for first in range(0, len(table.rows), _ROWS_A_PAGE):
        page = table._replace(rows=table.rows[first : first + _ROWS_A_PAGE])
        floats.append(_FLOAT % (caption, _laid_out(page, "latex_raw", _LATEX)))
    return "\n".join(floats)


def _laid_out(table: ResultTable, layout: str, escapes: Mapping[int, str]) -> str:
    lines: list[Sequence[object]] = [table.header, *table.rows]
    header, *rows = ([printable(str(cell)).translate(escapes) for cell in line] for line in lines)
    sides = ["left"] + ["right"] * (len(header) - 1)
    return tabulate(rows, header, layout, disable_numparse=True, colalign=sides)
