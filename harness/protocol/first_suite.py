"""What `harness init` finds out about a corpus, and the suite that it drafts from that."""

import json
import math
import os
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from harness.config.shipped import Recommended, recommended
from harness.data.corpus import SIGNALS, Corpus, Utterance
from harness.data.errors import InputError
from harness.files.document import Document, Place, parse
from harness.files.features import read_features
from harness.stages.abilities import Abilities
from harness.stages.registry import Registry
from harness.stages.stage import Stage, read_stage, written_value

SMALL = 300
"""With fewer utterances a language than this, one split leaves too few to test on."""
FEWEST_IN_CONDITION = 10
"""Scored utterances a language."""
SYMBOL_FILES = ("symbols.txt", "phones.txt", "tokens.txt", "vocab.json")
PRETRAINED_SUITE, PLAIN_SUITE = "neural", "extended"
"""The shipped suites whose `best` is the strongest on sound: with a download, and with none."""
_ARRAYS_OPENED = 50
_LENGTHS = {"under-5s": (0, 5), "5-15s": (5, 15), "over-15s": (15, None)}


def find_reader(path: Path, name: str | None, settings: Sequence[str]) -> Stage:
    """The named reader, or the one whose optional `recognises(path)` gives the highest number."""
    registry = Registry()
    if name is None:
        readers = {t.name: Abilities(t.cls) for t in registry.types if t.kind == "corpus"}
        claims = {
            n: can.stage.recognises(path) for n, can in readers.items() if can.recognises_layout
        }
        best = [name for name, claim in claims.items() if 0 < claim == max(claims.values())]
        if len(best) != 1:
            raise InputError(
                f"{path}: {'several readers know' if best else 'no reader knows'} this layout."
                f" Give --reader and one of: {', '.join(sorted(best or claims))}"
            )
        name = best[0]
    document = Document({"use": name, "root": str(path)}, {(): Place("harness init", Path())})
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not (key and equals):
            raise InputError(f"--set {setting}: expected a reader's OPTION=VALUE")
        document = document.under(parse(value, "--set", Path(), (key.removeprefix("corpus."),)))
    reader = read_stage("corpus", document.data, (), document, registry)
    if reader.can.suggests_options:
        return replace(reader, options=reader.build().suggested_options() | dict(reader.options))
    return reader


def corpus_facts(corpus: Corpus, root: Path) -> dict[str, Any]:
    """The facts that the template chooses by."""
    utterances = [u for u in corpus.utterances if u.split != "recognizer"]
    sizes = Counter(u.language for u in utterances)
    speakers = Counter(language for language, _ in {(u.language, u.group) for u in utterances})
    fewest = min(speakers.values(), default=0)
    is_small = len(utterances) < SMALL * len(sizes)
    folds = (
        min(fewest, 5) if is_small and fewest >= 3 and not any(u.split for u in utterances) else 0
    )
    signals, incomplete = _signals(utterances, root)
    given = [u for u in utterances if u.split == "test"]
    can_cut = [signal["takes"] for signal in signals] == ["audio"]
    share = 1 if given or folds else 0.2
    return {
        "name": re.sub(r"[\x00-\x1f]", " ", corpus.name)[:60] or "corpus",
        "signals": signals,
        "incomplete": incomplete,
        "folds": folds,
        "named": all(u.speaker for u in utterances),
        "conditions": _conditions(given or utterances, len(sizes), share, can_cut),
    }


def strongest_for_sound(may_download: bool) -> Recommended:
    if may_download:
        with suppress(InputError):  # it needs a library that is not installed
            return recommended(PRETRAINED_SUITE)
    return recommended(PLAIN_SUITE)


def draft(reader: Stage, facts: dict[str, Any], folder: Path) -> str:
    """The suite, to be saved in `folder`."""
    import jinja2

    def as_yaml(value: Any) -> str:
        """JSON is YAML, but for the characters that YAML takes only as escapes."""
        if isinstance(value, Path):
            relative = os.path.relpath(value, folder.resolve())
            value = value if relative.startswith(("..", "~")) else relative
        text = json.dumps(written_value(value), ensure_ascii=False)
        return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)

    def on_one_line(value: Any) -> str:
        """For what a shipped suite holds, which needs no escapes."""
        text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=math.inf)
        return text.strip()[1:-1]

    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters.update(yaml=as_yaml, flow=on_one_line)
    template = (resources.files("harness.suites") / "init.yaml.jinja").read_text("utf-8")
    return environment.from_string(template).render(
        facts, corpus={"use": reader.name, **reader.options}
    )


def _signals(utterances: list[Utterance], root: Path) -> tuple[list[dict[str, Any]], list[str]]:
    """The facts of each signal that every utterance has; and the others, each with its count."""
    names = [None, *sorted({name for u in utterances for name in u.streams})]
    counts = {
        (takes, stream): sum(u.signal(takes, stream) is not None for u in utterances)
        for takes, stream in [("audio", None), *((kind, n) for kind in SIGNALS for n in names)]
    }
    whole = [signal for signal, count in counts.items() if count == len(utterances) > 0]
    signals: list[dict[str, Any]] = []
    # Labels that are all there is beside the sound are for training the recognizer.
    is_labelled_sound = whole == [("audio", None), ("labels", None)]
    for takes, stream in whole[:1] if is_labelled_sound else whole:
        facts: dict[str, Any] = {"takes": takes, "stream": stream}
        if takes == "audio":
            facts["hours"] = sum(u.seconds or 0 for u in utterances) / 3600
            if ("labels", None) in whole:
                facts["labels"] = _phones(utterances)
        elif takes == "labels":
            facts |= _phones([u.offered(takes, stream) for u in utterances])
        elif takes == "features":
            facts |= _arrays([u.offered(takes, stream) for u in utterances], root)
        signals.append(facts)
    incomplete = [
        f"{takes}{f':{stream}' if stream else ''} {count:,}"
        for (takes, stream), count in counts.items()
        if 0 < count < len(utterances)
    ]
    if not signals:
        raise InputError(
            f"{root}: a front-end needs the same kind of input from all {len(utterances):,} "
            f"utterances, but they have: {', '.join(incomplete)}"
        )
    return signals, incomplete


def _conditions(
    scored: list[Utterance], languages: int, share: float, can_cut: bool
) -> dict[str, Any]:
    """Ranges of length that hold enough utterances, and fixed cuts from long ones."""
    lengths = [u.seconds for u in scored if u.seconds is not None]
    if len(lengths) < len(scored):
        return {}
    conditions: dict[str, Any] = {}
    for name, (low, high) in _LENGTHS.items():
        count = sum(low <= length <= (high or length) for length in lengths)
        if count * share >= FEWEST_IN_CONDITION * languages and count < 0.9 * len(lengths):
            bounds = {"min_seconds": low, "max_seconds": high}
            conditions[name] = {key: bound for key, bound in bounds.items() if bound}
    if can_cut:
        usual = statistics.median(lengths)
        conditions |= {f"{s}s": {"cut_seconds": s} for s in (3, 10, 30) if usual >= max(2 * s, 15)}
    return conditions


def _phones(utterances: list[Utterance]) -> dict[str, Any]:
    labels = [u.labels for u in utterances if u.labels]
    alphabet = labels[0].alphabet
    counts = Counter(s for some in labels for s in some.symbols if s not in alphabet.non_speech)
    known = sum(count for symbol, count in counts.items() if symbol in alphabet.ipa)
    return {"symbols": len(counts), "share_in_ipa": known / max(counts.total(), 1)}


def _arrays(utterances: list[Utterance], root: Path) -> dict[str, Any]:
    """From a sample of the files, which holds none of a given test set if that can be helped."""
    from scipy.special import logsumexp

    ordered = sorted(utterances, key=lambda u: (u.split == "test", u.signal_fingerprint))
    arrays = [read_features(u.features) for u in ordered[:_ARRAYS_OPENED] if u.features]
    matrices = [np.atleast_2d(a).astype(float) for a in arrays if a.size]
    if len({m.shape[1:] for m in matrices}) != 1:
        shapes = ", ".join(map(str, list(dict.fromkeys(a.shape for a in arrays))[:5]))
        raise InputError(f"{root}: the arrays must have one number of columns; they are {shapes}")
    are_posteriors = any(len(m) > 1 for m in matrices) and all(
        np.allclose(m.sum(axis=1) if m.min() >= 0 else np.exp(logsumexp(m, axis=1)), 1, atol=0.05)
        for m in matrices
    )
    home = root if root.is_dir() else root.parent
    means = [] if are_posteriors else [m.mean(axis=0) for m in matrices]
    return {
        "columns": matrices[0].shape[1],
        "are_posteriors": are_posteriors,
        "symbol_file": next((home / n for n in SYMBOL_FILES if (home / n).is_file()), None),
        "squared_distance": float(2 * np.var(means, axis=0).sum() or 1) if means else 1,
    }
