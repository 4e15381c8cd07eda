"""The one error that means "the input is wrong", and the wording that its messages share."""

import difflib
from collections.abc import Iterable, Sequence

MOST_LISTED = 30


class InputError(Exception):
    """Bad input. The command line prints the message alone and exits with status 2."""


def listing(heading: str, items: Sequence[str]) -> str:
    """A heading and an indented line per item, cut off after `MOST_LISTED` of them."""
    lines = [f"  {item}" for item in items[:MOST_LISTED]]
    if len(items) > MOST_LISTED:
        lines.append(f"  ... and {len(items) - MOST_LISTED} more")
    return "\n".join([heading, *lines])


def suggest(name: str, choices: Iterable[str]) -> str:
    """The sentence that follows "unknown name": the nearest right one, and all the right ones."""
    known = sorted(choices)
    nearest = difflib.get_close_matches(name, known, n=1)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{guess}Choose from: {', '.join(known)}." if known else "There are none to choose from."
