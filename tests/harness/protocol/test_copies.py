"""Copies of one recording are linked, and nothing else is."""

import itertools
from collections import defaultdict

import numpy as np
import pytest
import soundfile
import soxr
from scipy.ndimage import uniform_filter1d

import harness
from builders import audio_rows, tones, write_rows
from harness.config.suite import load_suite
from harness.engine.cache import Cache
from harness.files import decoders
from harness.protocol.copies import link_copies
from harness.protocol.loading import load_corpus
from harness_phonetics import espeak

RATE = 16000
SENTENCES = (
    "The north wind and the sun were disputing which was the stronger.",
    "A traveller came along, wrapped in a warm cloak.",
    "They agreed that the one who first succeeded should be considered stronger.",
    "Then the wind blew as hard as he could.",
    "At last he gave up the attempt.",
    "And so he was obliged to confess.",
)
TRAINED_ELSEWHERE = """
import harness

class Elsewhere:
    def __init__(self, train_on: harness.Corpus | None = None):
        pass
    def transform(self, signals):
        return [samples[:8] for samples in signals]

@harness.hookimpl
def harness_front_ends():
    return {"elsewhere": Elsewhere}
"""


def say(*readings):
    """Each (text, words a minute, pitch), in one voice and in a quiet room."""
    rng, spoken = np.random.default_rng(0), []
    with espeak.fresh_espeak() as voice:
        voice.use_voice("en-us")
        for text, pace, pitch in readings:
            voice.use_manner(words_a_minute=pace, pitch=pitch)
            samples = soxr.resample(voice.speak(text)[0] / 65536, espeak.RATE, RATE)
            spoken.append(samples + rng.normal(0, 3e-4, len(samples)))
    return spoken


@pytest.fixture(scope="module")
def speech():
    return say(*((text, 170, 50) for text in SENTENCES))


def save(path, samples, rate=RATE, speed=1.0, **options):
    soundfile.write(path, soxr.resample(samples, RATE * speed, rate), rate, **options)
    return {"id": path.stem, "path": path.name}


def load(project, rows):
    project.write([{"language": "en", "speaker": row["id"]} | row for row in rows])
    return load_corpus(load_suite(project.suite).corpus, Cache(project.folder / "cache"))


def groups(project, *corpora):
    """The ids that share a source, for corpora given as manifest rows."""
    loaded = [load(project, rows) for rows in corpora]
    found = defaultdict(set)
    for corpus in link_copies(loaded, Cache(project.folder / "cache")):
        for utterance in corpus.utterances:
            found[utterance.source].add(utterance.id)
    return sorted((ids for source, ids in found.items() if source), key=sorted)


def with_hiss(samples):
    return samples + np.random.default_rng(1).normal(0, samples.std() / 10, len(samples))


def at_tempo(samples, tempo, hop=480, reach=120):
    """Overlapping pieces, each taken from where it best continues the last, as in WSOLA."""
    padded = np.pad(samples, (reach, 4 * hop))
    out, last = np.zeros(int(len(samples) / tempo) + 2 * hop), reach - hop
    for place in range(0, len(out) - 2 * hop, hop):
        start, wanted = round(place * tempo), padded[last + hop :][:hop]
        last = start + np.correlate(padded[start:][: hop + 2 * reach], wanted).argmax()
        out[place:][: 2 * hop] += padded[last:][: 2 * hop] * np.hanning(2 * hop)
    return out[: -2 * hop]


COPIES = {
    "mp3.mp3": save,
    "opus.ogg": lambda path, x: save(path, x, subtype="OPUS", compression_level=0.95),
    "gsm.wav": lambda path, x: save(path, x, 8000, subtype="GSM610"),
    "mu-law.wav": lambda path, x: save(path, x, 8000, subtype="ULAW"),
    "resampled.flac": lambda path, x: save(path, x, 44100),
    "quiet.wav": lambda path, x: save(path, x / 1000, subtype="FLOAT"),
    "integer-scale.wav": lambda path, x: save(path, x * 2**31, subtype="FLOAT"),
    "two-channels.wav": lambda path, x: save(path, np.column_stack([x, x])),
    "one-side.wav": lambda path, x: save(path, np.column_stack([0 * x, x])),
    "opposite-sides.wav": lambda path, x: save(path, np.column_stack([x, -x])),
    "delayed.wav": lambda path, x: save(path, np.pad(x, (1105, 0))),
    "padded.wav": lambda path, x: save(path, np.pad(x, (RATE, 25 * RATE))),
    "hiss.wav": lambda path, x: save(path, with_hiss(x)),
    "slow.wav": lambda path, x: save(path, x, speed=0.9),
    "fast.wav": lambda path, x: save(path, x, speed=1.1),
    "a-little-fast.wav": lambda path, x: save(path, x, speed=1.037),
    "slow-tempo.wav": lambda path, x: save(path, at_tempo(x, 0.9)),
    "fast-tempo.wav": lambda path, x: save(path, at_tempo(x, 1.1)),
    "all.wav": lambda path, x: save(path, np.pad(x, 3000), 8000, 1.1, subtype="GSM610"),
}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_in_another_corpus_is_linked_to_its_original_alone(project, speech, name):
    originals = [save(project.folder / f"{n}.wav", x) for n, x in enumerate(speech)]
    copies = [COPIES[name](project.folder / f"{n}-{name}", speech[n]) for n in (1, 4)]
    expected = [{"1", copies[0]["id"]}, {"4", copies[1]["id"]}]
    assert groups(project, originals, copies) == expected


def test_many_copies_of_one_recording_have_one_source(project, speech):
    """Each copy's nearest neighbours are all at its own speed."""
    rows = [
        save(project.folder / f"{speed}-{n}.wav", speech[4] / (n + 1), speed=speed)
        for speed in (0.9, 1, 1.1)
        for n in range(6)
    ]
    assert groups(project, rows) == [{row["id"] for row in rows}]


def test_a_long_recording_with_a_long_pause_in_its_middle_is_linked(project, speech):
    whole = np.concatenate([*speech, np.zeros(30 * RATE), *(x[::-1] for x in speech)])
    copy = save(project.folder / "b.wav", np.pad(whole, (RATE, 0)), 8000, 0.9, subtype="GSM610")
    assert groups(project, [save(project.folder / "a.wav", whole), copy]) == [{"a", "b"}]


def test_segments_of_one_recording_are_linked_only_to_their_own_copies(project, speech):
    whole = np.concatenate(speech)
    edges = np.cumsum([0, *map(len, speech)]) / RATE
    rows = [
        file | {"id": f"{file['id']}{n}", "start": start, "end": end}
        for file in (save(project.folder / "a.wav", whole), save(project.folder / "b.mp3", whole))
        for n, (start, end) in enumerate(itertools.pairwise(edges))
    ]
    clip = save(project.folder / "clip.wav", speech[5], 8000)
    assert groups(project, rows[:6]) == []
    assert groups(project, [*rows, clip]) == [
        *({f"a{n}", f"b{n}"} for n in range(5)),
        {"a5", "b5", "clip"},
    ]


def test_two_channels_are_linked_only_if_they_hold_the_same_speech(project, speech):
    a, b, c = (x[: 2 * RATE] for x in speech[:3])
    same = save(project.folder / "same.wav", np.column_stack([c, c]))
    call = save(project.folder / "call.wav", np.column_stack([a + b / 30, b + a / 30]))
    rows = [f | {"id": f"{f['id']}{n}", "channel": n} for f in (same, call) for n in (0, 1)]
    assert groups(project, rows) == [{"same0", "same1"}]


def test_a_sentence_read_again_is_no_copy(project):
    manners = [(170, 50), (160, 52), (170, 54), (187, 58)]
    readings = say(*((text, *manner) for text in ("Seven.", SENTENCES[1]) for manner in manners))
    rows = [save(project.folder / f"{n}.wav", x) for n, x in enumerate(readings)]
    assert groups(project, rows) == []


def test_a_shared_announcement_makes_no_copies(project, speech):
    calls = [np.concatenate([speech[0], x[: 2 * RATE] / 2]) for x in speech[1:]]
    rows = [save(project.folder / f"{n}.wav", x) for n, x in enumerate(calls)]
    assert groups(project, rows) == []


def test_silence_tones_clicks_and_noise_are_no_copies(project):
    rng, time = np.random.default_rng(0), np.arange(2 * RATE) / RATE
    beep, ring = np.sin(2 * np.pi * 440 * time) / 4, np.sin(2 * np.pi * 480 * time) / 4
    kinds = {
        "silence": lambda: 0 * time,
        "offset": lambda: 0 * time + 0.1,
        "click": lambda: 1.0 * (time == 1),
        "beep": lambda: beep,
        "ring": lambda: beep + ring,
        "buzz": lambda: time * 50 % 1 / 2,
        "siren": lambda: np.sin(2 * np.pi * 800 * time + 50 * np.sin(2 * np.pi * 4 * time)) / 4,
        "noise": lambda: rng.normal(0, 0.1, len(time)),
        "swell": lambda: rng.normal(0, 0.1, len(time)) * np.hanning(len(time)),
        "blip": lambda: rng.normal(0, 0.1, 50),
    }
    rows = [
        save(project.folder / f"{name}{n}.wav", np.pad(make(), 800 * n) / (n + 1))
        for name, make in kinds.items()
        for n in range(3)
    ]
    assert groups(project, rows) == []


@pytest.mark.parametrize("length", [3, 5, 30])
def test_one_tune_played_again_in_other_noise_is_no_copy(project, length):
    rng = np.random.default_rng(length)
    rows, tune = (
        audio_rows(project.folder, labelled=False, length=length),
        rng.integers(8, size=length),
    )
    for row in rows[::3]:
        soundfile.write(project.folder / row["path"], tones(tune, rng), 8000)
    assert groups(project, rows) == []


@pytest.mark.parametrize("rate", [1, 3999, 4000, 768_000, 2**31 - 1])
def test_a_file_at_any_sample_rate_loads(project, rate):
    soundfile.write(project.folder / "a.wav", np.random.default_rng(0).normal(0, 0.1, 9000), rate)
    assert groups(project, [{"id": "a", "path": "a.wav"}]) == []


def test_real_speech_is_linked_to_its_copies_and_to_nothing_else(project, shared):
    clips = sorted(shared.glob("speech/other-languages/*/clips/*.mp3"))[::4]
    rows, expected = [{"id": clip.stem, "path": clip} for clip in clips], []
    for clip, name in zip(clips[::4], itertools.cycle(COPIES)):
        samples = harness.read_audio(harness.Audio(clip), RATE)
        rows.append(COPIES[name](project.folder / f"{clip.stem}-{name}", samples))
        expected.append({clip.stem, rows[-1]["id"]})
    assert groups(project, rows) == sorted(expected, key=sorted)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda x: np.clip(8 * x / abs(x).max(), -1, 1), id="clipped"),
        pytest.param(lambda x: x / np.sqrt(uniform_filter1d(abs(x), 3200) + 1e-4) / 9, id="level"),
    ],
)
def test_real_speech_is_linked_to_copies_whose_loudness_is_flattened(project, shared, change):
    rows, expected = [], []
    for clip in sorted(shared.glob("speech/eval/*/clips/*.mp3"))[::60]:
        samples = change(harness.read_audio(harness.Audio(clip), RATE))
        copy = save(project.folder / f"{clip.stem}-copy.wav", samples)
        rows += [{"id": clip.stem, "path": clip}, copy]
        expected.append({clip.stem, copy["id"]})
    assert groups(project, rows) == sorted(expected, key=sorted)


def test_a_file_is_decoded_once_unless_it_has_a_copy_and_a_repeat_decodes_nothing(
    project, speech, monkeypatch
):
    decoded, decode = [], decoders._decode
    monkeypatch.setattr(decoders, "_decode", lambda p, *a: decoded.append(p.stem) or decode(p, *a))
    rows = [save(project.folder / f"{n}.wav", x) for n, x in enumerate(speech)]
    rows.append(save(project.folder / "copy.mp3", speech[0]))
    assert groups(project, rows) == [{"0", "copy"}]
    assert sorted(decoded) == ["0", "0", "1", "2", "3", "4", "5", "copy", "copy"]
    decoded.clear()
    assert groups(project, rows[::-1]) == [{"0", "copy"}] and not decoded
    save(project.folder / "copy.mp3", speech[3])
    assert groups(project, rows) == [{"3", "copy"}]


def test_a_dropped_front_ends_corpus_still_links_copies_when_the_run_is_repeated(project, speech):
    """The slow and the fast copy are too far apart to be linked, except through their original."""
    original = save(project.folder / "original.wav", speech[0]) | {"language": "en"}
    write_rows(project.folder / "other.tsv", [original])
    rows = [row | {"split": ""} for row in audio_rows(project.folder, False, each=1)]
    for name, speed in {"slow": 0.8, "fast": 1.25}.items():
        row = save(project.folder / f"{name}.wav", speech[0], speed=speed)
        rows.append(row | {"language": "en", "speaker": name})
    (project.folder / "mine.py").write_text(TRAINED_ELSEWHERE)
    other = {"use": "elsewhere", "train_on": {"use": "manifest", "root": "other.tsv"}}
    systems = {"kept": {"back_end": "ridge"}, "dropped": {"front_end": other, "back_end": "ridge"}}
    suite = {"plugins": ["mine.py"], "front_end": "elsewhere", "speech_detection": False}
    first = project.write(rows, systems=systems, **suite).run("--only", "kept")
    project.suite = first.folder / "suite.yaml"
    assert project.run().scores("kept") == first.scores("kept")
