"""How fast a suite's systems turn sound files into scores, beside faster-whisper's language detection.

    python benchmarks/scoring_speed.py /path/to/folder-of-locales

All run on one thread, with their models loaded, and take turns on groups of clips. The clock is the
processor's, so that other programs matter little. Each front-end reads the files for itself.
"""

import itertools
import tempfile
import time
from pathlib import Path

import click
import ctranslate2
import faster_whisper

import harness
from harness.config.suite import load_suite
from harness.stages.detection import Detector
from harness.stages.fitted import Training
from harness.stages.labels import with_labels
from harness.stages.pipeline import FittedPipeline
from harness_corpora import CommonVoice

CLIPS_A_TURN = 16
READING, DETECTION = "reading the files alone", "speech detection"


def faster_whispers(model):
    """Its own features and detection, on the checkpoint converted to int8."""
    with tempfile.TemporaryDirectory() as folder:
        converter = ctranslate2.converters.TransformersConverter(
            model, copy_files=["tokenizer.json"]
        )
        converter.convert(folder, quantization="int8", force=True)
        loaded = faster_whisper.WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=1)
    return lambda clips: [loaded.detect_language(_read(clip)) for clip in clips]


def _read(clip):
    """faster-whisper's own reader also collects Python's garbage, which is slow beside torch."""
    return harness.read_audio(clip.audio, 16000)


def ours(pipeline, utterances):
    """A function from sounds to their scores, fitted on `utterances` at the grid's first point."""
    first, *later = (stage.points()[0] for stage in pipeline.stages)
    front_end = FittedPipeline(learnt_from=Training([])).fit(first, 0)
    batch = front_end.decode(utterances)
    spoken = list(itertools.compress(utterances, batch.has_speech))
    languages, speakers = [u.language for u in spoken], [u.speaker for u in spoken]
    rest = FittedPipeline(learnt_from=Training(batch.inputs, languages, speakers))
    for before, stage in itertools.pairwise([first, *later]):
        rest = rest.fit(with_labels(stage, before), 0)
    whole = FittedPipeline(front_end.steps + rest.steps)
    return lambda clips: whole.score(whole.transform(whole.decode(clips)), sorted(set(languages)))


def seconds_spent(works, clips):
    spent = dict.fromkeys(works, 0.0)
    for work in works.values():
        work(clips[:1])
    for some in itertools.batched(clips, CLIPS_A_TURN, strict=False):
        for name, work in works.items():
            start = time.process_time()
            work(some)
            spent[name] += time.process_time() - start
    return spent


@click.command(help=__doc__)
@click.argument("root", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--suite", "name", default="neural", show_default=True)
@click.option("--set", "settings", multiple=True, help="As in `harness run`.")
@click.option("--peer", default="openai/whisper-tiny", show_default=True)
@click.option("--clips", "count", type=click.IntRange(1), default=96, show_default=True)
def main(root, name, settings, peer, count):
    suite = load_suite(name, [root], settings=settings)
    utterances = CommonVoice(root).read().utterances
    # The peer's time does not depend on a clip's length and ours does, so take all lengths alike.
    by_size = sorted(utterances, key=lambda u: u.audio.path.stat().st_size)
    clips = [by_size[int((n + 0.5) * len(by_size) / count)] for n in range(count)]
    train = list({u.language: u for u in utterances}.values())
    detector = Detector(suite.detector)
    with harness.Workers(jobs=1).active():
        works = {
            peer: faster_whispers(peer),
            READING: lambda some: [harness.read_audio(u.audio, 8000) for u in some],
            DETECTION: lambda some: [detector.marked(u) for u in some],
        }
        works |= {leaf: ours(pipeline, train) for leaf, pipeline in suite.pipelines.items()}
        spent = seconds_spent(works, clips)
    sound = sum(len(harness.read_audio(u.audio, 8000)) for u in clips) / 8000
    print(f"{len(clips)} clips, {sound:.0f} s. The peer is {peer} in faster-whisper, with int8.")
    for work in (peer, READING, DETECTION):
        print(f"{work:24}{sound / spent[work]:8.1f} × real time")
    for system in suite.systems:
        own = sum(spent[leaf] for leaf in suite.leaves(system))
        ratio, detecting = spent[peer] / own, spent[peer] / (own + spent[DETECTION])
        print(
            f"{system:24}{sound / own:8.1f} × real time{ratio:7.2f} × the peer"
            f"{detecting:7.2f} × with speech detection"
        )


if __name__ == "__main__":
    main()
