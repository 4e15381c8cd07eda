"""The header of a NIST SPHERE file: `NIST_1A`, its size, `name -type value` lines, `end_head`."""

import re
from dataclasses import dataclass
from typing import BinaryIO

MAGIC = b"NIST_1A"
_LONGEST_HEADER = 1 << 16


@dataclass(frozen=True)
class Header:
    shortened: bool
    sample_count: int | None
    """Per channel."""
    checksum: int | None
    """The sum of the 16-bit samples, modulo 65536."""


def read_header(file: BinaryIO) -> Header:
    """Raises ValueError for a header that is cut off, or names a coding that cannot be decoded."""
    text, closed, _ = file.read(_LONGEST_HEADER).decode("latin-1").partition("end_head")
    if not closed:
        raise ValueError("truncated: the SPHERE header has no end")
    fields = dict(re.findall(r"^(\w+) +-\w+ +(\S+)", text, re.MULTILINE))
    coding = fields.get("sample_coding", "pcm")
    samples, _, compression = coding.lower().partition(",")
    shortened = compression.startswith("embedded-shorten")
    if shortened and samples != "pcm":
        raise ValueError(
            f"SPHERE coding '{coding}' (shortened mu-law or A-law) cannot be decoded; "
            "convert the file with `sph2pipe -p -f wav`"
        )
    if compression and not shortened:
        raise ValueError(f"SPHERE coding '{coding}' cannot be decoded; convert the file to WAV")
    count, checksum = fields.get("sample_count"), fields.get("sample_checksum")
    return Header(shortened, int(count) if count else None, int(checksum) if checksum else None)
