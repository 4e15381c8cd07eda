"""Small made-up OGI-TS trees, in the layout of each release.

    write_1994(folder, languages=("english", "german", "tamil"), calls=9)
    write_v12(folder, languages=("english", "german", "tamil", "hindi"), calls=9)

A recording is the same in both. Its phones are chords, and each language favours its own, so a
whole run on a tree can tell the languages apart. Pass `speak` for any other sound.
"""

import zlib
from pathlib import Path

import numpy as np
import soundfile

RATE = 8000
LANGUAGES = (
    *("english", "farsi", "french", "german", "japanese"),
    *("korean", "mandarin", "spanish", "tamil", "vietnamese"),
)
LABELLED = ("english", "german", "hindi", "japanese", "mandarin", "spanish")
PHONES = ("i:", "E", "A", "u", "&", "s", "S", "m", "n", "l", "th", "k", "b", "aI")
CLOSURES = {"th": "tc", "k": "kc", "b": "bc"}
V12_KINDS = {"nlg": "nlang", "clg": "clang", "roo": "room", "mea": "meal"}
V12_KINDS |= {"stb": "story-bt", "sta": "story-at"}


def chords(language, call, kind):
    """int16 samples and (start, end, Worldbet label) in ms: a story of 5-9 s, or else 2-4 s."""
    rng = np.random.default_rng(zlib.crc32(f"{language} {call} {kind}".encode()))
    habits = np.random.default_rng(zlib.crc32(language.encode())).dirichlet([1] * len(PHONES))
    length = rng.integers(5000, 9000) if kind == "stb" else rng.integers(2000, 3700)
    labels, now = [(2, 120, ".pau")], 120
    samples = rng.normal(0, 40, (length + 300) * 8)
    while now < length:
        index = rng.choice(len(PHONES), p=habits)
        if closure := CLOSURES.get(PHONES[index]):
            labels.append((now, now := now + 20, closure))
        start, now = now, now + int(rng.integers(60, 130))
        time = np.arange((now - start) * 8) / RATE
        for hertz in (300 + 90 * index, 3300 - 430 * (index % 4)):
            samples[start * 8 : now * 8] += 3000 * np.sin(2 * np.pi * hertz * time)
        labels.append((start, now, PHONES[index]))
    labels.append((now, len(samples) // 8, ".pau"))
    return samples.astype(np.int16), labels


def write_1994(root, languages=LANGUAGES, calls=9, kinds=("nlg", "stb"), speak=chords):
    """LDC94S17: shortened SPHERE, and lists in which, of every nine calls, five train."""
    lists = {"train": [], "devtest": [], "evaltest": []}
    for language in languages:
        for call in range(1, calls + 1):
            name = f"{language[:2]}{call:03d}"
            folder = language.replace("vietnamese", "vietnam")
            for kind in kinds:
                path = Path(root, "calls", folder, f"{call // 10:02d}", f"{name}{kind}.wav")
                _made(path).write_bytes(shortened_sphere(speak(language, call, kind)[0]))
            if language != "hindi":
                turn = {2: "devtest", 3: "evaltest", 7: "devtest", 8: "evaltest"}
                lists[turn.get(call % 9, "train")].append(f"{call} {name} {' '.join(kinds)} m 1\n")
    for name, lines in lists.items():
        _made(Path(root, "trn_test", f"{name}.lst")).write_text("".join(lines))
    return Path(root)


def write_v12(
    root, languages=(*LANGUAGES, "hindi"), calls=9, kinds=("nlg", "stb"), speak=chords, cds=False
):
    """LDC2006S35: RIFF, and labels for the stories in six languages. `cds` spreads it over four."""
    for language in languages:
        for call in range(1, calls + 1):
            for kind in kinds:
                samples, labels = speak(language, call, kind)
                name = f"{language[:2].upper()}call-{call}-G.{V12_KINDS.get(kind, kind)}"
                place = Path(language, str(call // 10))
                sound = Path(root, f"cd0{call % 4 + 1}" * cds, "speech", place, f"{name}.wav")
                soundfile.write(_made(sound), samples, RATE)
                if kind == "stb" and language in LABELLED:
                    path = Path(root, "cd01" * cds, "labels", place, f"{name}.ptlola")
                    _made(path).write_text(ptlola(labels))
    return Path(root)


def as_iso9660(root):
    """Rename a tree as a bare ISO 9660 copy has it: `ENCALL_1_G_NLANG.WAV;1`."""
    for path in sorted(Path(root).rglob("*"), reverse=True):
        stem = path.stem.replace("-", "_").replace(".", "_")
        path.rename(path.with_name(f"{stem}{path.suffix}{';1' * path.is_file()}".upper()))
    return Path(root)


def ptlola(labels):
    lines = "".join(f"{start} {end} {symbol}\n" for start, end, symbol in labels)
    return f"MillisecondsPerFrame: 1.000000\nEND OF HEADER\n{lines}"


def sphere_header(**fields):
    lines = [
        f"{name} {'-i' if isinstance(value, int) else f'-s{len(value)}'} {value}\n"
        for name, value in ({"channel_count": 1, "sample_rate": RATE} | fields).items()
    ]
    return f"NIST_1A\n   1024\n{''.join(lines)}end_head\n".encode().ljust(1024)


def shortened_sphere(samples):
    """Shorten version 1, as on the 1994 disc, with first differences as its only predictor."""
    codes = []  # Rice codes, as (value, number of low bits).

    def number(value):
        codes.extend([(value.bit_length(), 2), (value, value.bit_length())])

    for value in (3, 1, 256, 0, 0, 0):  # Big-endian 16-bit, mono, block size, no LPC, mean or skip.
        number(value)
    steps = np.diff(samples.astype(int), prepend=0)
    folded = np.where(steps < 0, ~steps * 2 + 1, steps * 2)
    for block in np.split(folded, range(256, len(folded), 256)):
        if len(block) < 256:
            codes.append((5, 2))
            number(len(block))
        energy = max(int(block.mean()).bit_length() - 1, 0)
        codes += [(1, 2), (energy, 3), *((value, energy + 1) for value in block.tolist())]
    values, widths = np.array([*codes, (4, 2)]).T
    ends = np.cumsum((values >> widths) + 1 + widths)
    bits = np.zeros(-(-ends[-1] // 32) * 32, np.uint8)
    bits[ends - widths - 1] = 1
    for place in range(widths.max()):
        bits[(ends - 1 - place)[widths > place]] = (values >> place & 1)[widths > place]
    header = sphere_header(
        sample_count=len(samples),
        sample_n_bytes=2,
        sample_byte_format="10",
        sample_coding="pcm,embedded-shorten-v1.09",
        sample_checksum=int(samples.sum(dtype=int)) % 65536,
    )
    return header + b"ajkg\x01" + np.packbits(bits).tobytes()


def _made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
