"""Speakers as people write them in a table, be it a manifest or a key."""

import re
import unicodedata

from harness.files.tables import Table

_ID = "(u?u?id|ident|identifier|identity|name|no|nr|num|number|code|label|key|idx|index|hash)"
_SPEAKER = re.compile(rf"(id)?(speaker|spkr?|spker|talker)s?{_ID}?|client{_ID}|utt2spk")
_PERSON = re.compile(
    rf"(subject|subj|participant|informant|person|user|reader|caller|client|voice|actor){_ID}?"
)
# `Na` and `Nan` are people's names.
_PLACEHOLDER = re.compile(
    r"\W*(NA|na|NaN|nan|NAN|(?i:n[/.]a|unk|none|null|nil|missing|undefined|unspecified"
    r"|not.?(known|available)|anon(ymous)?|(speaker.?)?unknown(.?speaker)?))\W*|[\W_]*|-1(\.0)?"
)


def speaker_column(table: Table, advice: str, exact: bool = False) -> int | None:
    """Its position. A name such as `subject` counts only where no name is surely a speaker's.

    `advice` ends the error for two columns that disagree. With `exact`, no name is a placeholder.
    """

    def grouping(column: int) -> list[int | None]:
        """Names and numbers agree if they group the rows alike."""
        names = [unicodedata.normalize("NFC", row[column]) for row in table.rows]
        known = [
            name for name in dict.fromkeys(names) if name and (exact or not is_placeholder(name))
        ]
        numbers = {name: number for number, name in enumerate(known)}
        return [numbers.get(name) for name in names]

    found = table.filled_columns(_SPEAKER) or table.filled_columns(_PERSON)
    return table.agreed_column(found, grouping, "speaker", advice)


def is_placeholder(speaker: str) -> bool:
    """It is empty, or says only that the speaker is unknown."""
    return bool(_PLACEHOLDER.fullmatch(speaker))


def plain_name(name: str) -> str:
    """A name less its letter case, stray punctuation, and the zeros that spreadsheets add or drop.

    Separators stay, as spaces, since `s1_11` is not `s11_1`.
    """
    name = unicodedata.normalize("NFKC", name).casefold()
    name = re.sub(r"^(\d+)[.,]0+$", r"\1", name)
    name = "".join(sign for sign in name if unicodedata.category(sign) != "Cf")
    name = re.sub(r"""[\x00-\x1f\s_.,;:*'"-]+""", " ", name).strip()
    return re.sub(r"(?<!\d)0+(?=\d+$)", "", name)
