"""Small corpora and suites, and the command line as a user calls it."""

import csv
import json
import sys
import zlib
from bisect import bisect
from pathlib import Path

import numpy as np
import soundfile
import yaml
from click.testing import CliRunner

import harness
from harness.cli import main

REPOSITORY = Path(__file__).resolve().parents[1]
HARNESS = str(Path(sys.executable).with_name("harness"))
LANGUAGES = ("de", "en", "es")
SYMBOLS = ("a", "i", "u", "p", "t", "k", "s", "n")
LM = {"representation": "ngram-counts", "back_end": "backoff-lm"}
VSM = {"representation": "tfidf-lsi", "back_end": "svm"}
SUBSPACE = {"representation": {"use": "subspace", "rank": 5}, "back_end": "klda"}
ARTICULATORY = {"representation": "articulatory-trigrams", "back_end": "trigram-svm"}
FOUR = {"lm": LM, "vsm": VSM, "subspace": SUBSPACE, "articulatory": ARTICULATORY}


def speak(language, rng, length):
    """Symbol indices from the language's own Markov chain."""
    seeded = np.random.default_rng(zlib.crc32(language.encode()))
    chain, ids = seeded.dirichlet([1.5] * len(SYMBOLS), len(SYMBOLS)), [0]
    bounds = chain.cumsum(axis=1).tolist()
    for draw in rng.random(length).tolist():
        ids.append(bisect(bounds[ids[-1]], draw))
    return np.array(ids[1:], np.int32)


def phones(ids, symbols=SYMBOLS, log_likelihoods=None):
    alphabet = harness.Alphabet("ipa", {symbol: symbol for symbol in symbols})
    inventory = harness.Inventory(tuple(symbols), alphabet)
    return harness.Phones(inventory, np.array(ids, np.int32), None, log_likelihoods)


def phone_rows(languages=LANGUAGES, speakers=10, each=4, length=30, seed=0):
    """Manifest rows. Of every five speakers, three train, one is dev and one is test."""
    rng = np.random.default_rng(seed)
    return [
        {
            "id": f"{language}-{speaker}-{n}",
            "language": language,
            "speaker": f"{language}-{speaker}",
            "split": ("train", "train", "dev", "train", "test")[speaker % 5],
            "phones": " ".join(SYMBOLS[i] for i in speak(language, rng, length + 3 * n)),
        }
        for language in languages
        for speaker in range(speakers)
        for n in range(each)
    ]


def tones(ids, rng, rate=8000):
    """80 ms of its own pitch for each phone."""
    hertz = np.repeat(350 + 370 * np.asarray(ids), rate * 80 // 1000)
    return np.sin(2 * np.pi * hertz.cumsum() / rate) / 4 + rng.normal(0, 0.02, len(hertz))


def audio_rows(folder, labelled=True, **sizes):
    """`phone_rows`, with each utterance as a sound file and perhaps a file of timed labels."""
    rows, rng = phone_rows(**({"speakers": 5, "each": 3} | sizes)), np.random.default_rng(1)
    for row in rows:
        symbols = row.pop("phones").split()
        row["path"] = f"{row['id']}.wav"
        soundfile.write(folder / row["path"], tones(list(map(SYMBOLS.index, symbols)), rng), 8000)
        if labelled:
            row["labels"] = f"{row['id']}.ptlola"
            lines = "".join(f"{80 * n} {80 * n + 80} {s}\n" for n, s in enumerate(symbols))
            (folder / row["labels"]).write_text(
                f"MillisecondsPerFrame: 1.0\nEND OF HEADER\n{lines}"
            )
    return rows


def stream_rows(folder, rows=None):
    """Only `words`, `phones:hu` and `features:x-vector` tell the languages apart, and `text`."""
    rng = np.random.default_rng(2)
    rows = rows or phone_rows(speakers=5, each=6)

    def said(language, count, size):
        spoken = "".join(SYMBOLS[i] for i in speak(language, rng, count * size))
        return " ".join(spoken[at : at + size] for at in range(0, len(spoken), size))

    for row in rows:
        row.pop("phones", None)
        language, id = row["language"], row["id"]
        row["words"], row["words:noise"] = said(language, 20, 4), said("none", 20, 4)
        row["phones:hu"], row["phones:noise"] = said(language, 80, 1), said("none", 80, 1)
        row["text"] = f"{language} {language}"
        for name, lead in {"x-vector": 6, "noise": 0}.items():
            row[f"features:{name}"] = f"{id}-{name}.npy"
            vector = rng.normal(size=3) + lead * np.equal(LANGUAGES, language)
            np.save(folder / f"{id}-{name}.npy", vector)
    return rows


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({key: 0 for row in rows for key in row}), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def cli(*arguments, status=0):
    """Everything that the command printed. A traceback of its own fails the test."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


class Project:
    """A folder with a manifest, a suite and a cache."""

    def __init__(self, folder):
        self.folder, self.suite, self.runs = folder, folder / "suite.yaml", 0
        self.shared_options = ["--cache", folder / "cache", "--jobs", 1]

    def write(self, rows=None, **suite):
        write_rows(self.folder / "manifest.tsv", phone_rows() if rows is None else rows)
        defaults = {
            "corpus": {"use": "manifest", "root": "manifest.tsv"},
            "front_end": "transcripts",
            "systems": {"lm": LM},
        }
        self.suite.write_text(yaml.safe_dump(defaults | suite, sort_keys=False), encoding="utf-8")
        return self

    def command(self, name, *arguments, status=0):
        return cli(name, self.suite, *self.shared_options, *arguments, status=status)

    def run(self, *arguments, status=0):
        self.runs += 1
        out = self.folder / f"run{self.runs}"
        return Finished(out, self.command("run", "--out", out, *arguments, status=status).output)

    def refused(self, *arguments):
        """The message of a run that stops on bad input."""
        finished = self.run(*arguments, status=2)
        assert "Traceback" not in finished.output and not finished.folder.exists()
        return finished.output


class Finished:
    def __init__(self, folder, output=""):
        self.folder, self.output = folder, output

    @property
    def text(self):
        """The output, unwrapped."""
        return " ".join(self.output.split())

    @property
    def results(self):
        return json.loads((self.folder / "results.json").read_text(encoding="utf-8"))

    def row(self, system, condition="all"):
        rows = self.results["results"]
        (row,) = (r for r in rows if (r["system"], r["condition"]) == (system, condition))
        return row

    def system(self, name):
        (system,) = (system for system in self.results["systems"] if system["name"] == name)
        return system

    def scores(self, system):
        rows = read_rows(self.folder / "scores" / f"{system}.tsv")
        return {row.pop("id"): [float(score) for score in row.values()] for row in rows}

    @property
    def worked(self):
        """The stages that did not come from the cache."""
        stages = self.results["stages"]
        return {(s["name"], s["kind"]) for s in stages if not s["cached"] and s["kind"] != "read"}
