"""How fast the neural suite's `best` and `whisper-zero-shot` turn sound files into scores.

    python benchmarks/scoring_speed.py /path/to/folder-of-locales

Both run on one thread, and take turns on each tenth clip. The clock is the processor's, so that
other programs matter little. Each front-end reads the file for itself, as in a run.
"""

import itertools
import sys
import time
from pathlib import Path

import harness
from harness.config.suite import load_suite
from harness.stages.fitted import Training
from harness.stages.pipeline import FittedPipeline
from harness_corpora import CommonVoice


def scorer(pipeline, utterances):
    """A function from a sound to its scores, fitted on `utterances` at the grid's first point."""
    first, *later = (stage.points()[0] for stage in pipeline.stages)
    front_end = FittedPipeline(learnt_from=Training([])).fit(first, 0)
    batch = front_end.decode(utterances)
    spoken = list(itertools.compress(utterances, batch.has_speech))
    languages, speakers = [u.language for u in spoken], [u.speaker for u in spoken]
    rest = FittedPipeline(learnt_from=Training(batch.inputs, languages, speakers))
    for stage in later:
        rest = rest.fit(stage, 0)
    whole = FittedPipeline(front_end.steps + rest.steps)
    return lambda u: whole.score(whole.transform(whole.decode([u])), sorted(set(languages)))


def main(root):
    suite, utterances = load_suite("neural", [root]), CommonVoice(root).read().utterances
    train, clips = utterances[5::40], utterances[::10]
    scorers = {name: scorer(pipeline, train) for name, pipeline in suite.pipelines.items()}
    spent = dict.fromkeys(scorers, 0.0)
    for utterance in clips:
        for name, score in scorers.items():
            start = time.process_time()
            score(utterance)
            spent[name] += time.process_time() - start
    seconds = sum(len(harness.read_audio(u.audio, 8000)) for u in clips) / 8000
    print(f"{len(clips)} clips, {seconds:.0f} s")
    for name in suite.systems:
        total = sum(spent[leaf] for leaf in suite.leaves(name))
        ratio = spent["whisper-zero-shot"] / total
        print(f"{name:20}{seconds / total:6.0f} × real time{ratio:6.1f} × whisper-zero-shot")


if __name__ == "__main__":
    with harness.Workers(jobs=1).active():
        main(Path(sys.argv[1]).resolve())
