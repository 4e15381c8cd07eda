"""What a table's cells hold, so that every view aligns and highlights them alike."""

import re

from harness.data.exhibits import ReportTable

BEST = " *"
"""Follows the best figure of a column."""
_FIGURE = re.compile(r"(< |-)?\d[\d.,]*%?( [\[(t].*)?|–|failed|no utterances|unbounded|")


def numeric_columns(table: ReportTable) -> list[bool]:
    """Which columns hold figures. The first names the rows."""
    return [
        i > 0 and all(_FIGURE.fullmatch(str(row[i])) for row in table.rows)
        for i in range(len(table.columns))
    ]
