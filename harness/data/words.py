"""Counts and lists, as sentences give them."""


def counted(number: int, one: str, several: str = "") -> str:
    """The number with the words that agree with it. By default, the plural adds an s."""
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def some(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
