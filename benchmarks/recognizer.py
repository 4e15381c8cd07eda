"""The phone recognizer beside hmmlearn and pocketsphinx."""

from dataclasses import replace

import numpy as np
import pocketsphinx
from hmmlearn.hmm import GMMHMM
from workbench import Workbench, best_of, report

import harness
from harness_acoustics import RATE
from harness_acoustics.mfcc import mfcc
from harness_upr.baum_welch import accumulate
from harness_upr.decoder import recognise
from harness_upr.model import PhoneModels, expand
from harness_upr.training import grow


def _features(utterances: list[harness.Utterance]) -> list[np.ndarray]:
    return [mfcc(harness.read_audio(u.audio, RATE)) for u in utterances if u.audio]


def _in_hmmlearn(models: PhoneModels, phones: slice, loop: bool) -> GMMHMM:
    stay, mixtures = models.stay[phones].ravel().astype(float), models.weights.shape[2]
    hmm, states = GMMHMM(len(stay), mixtures, covariance_type="diag"), np.arange(len(stay))
    weights = models.weights[phones].reshape(len(stay), -1).astype(float)
    hmm.weights_ = weights / weights.sum(axis=1, keepdims=True)
    hmm.means_ = models.means[phones].reshape(len(stay), mixtures, -1)
    hmm.covars_ = models.variances[phones].reshape(len(stay), mixtures, -1)
    hmm.startprob_ = (states % 3 == 0) * 3 / len(stay)
    hmm.transmat_ = np.diag(stay) + np.diag((1 - stay[:-1]) * (states[:-1] % 3 < 2), 1)
    hmm.transmat_[2::3] += np.outer(1 - stay[2::3], hmm.startprob_ if loop else states == 2)
    return hmm


def _every_gaussian_used(models: PhoneModels) -> PhoneModels:
    """Our decoder skips the Gaussians that a rare phone lacks, and hmmlearn does not."""
    weights = models.weights + 1e-6
    return replace(models, weights=weights / weights.sum(axis=2, keepdims=True))


def hmmlearn_decoding(workbench: Workbench) -> tuple[float, float]:
    """Its seconds for a second of sound, on a sample, and the share of frames on which we agree."""
    models, sample = (
        _every_gaussian_used(workbench.models),
        _features(workbench.protocol.folds[0].dev[:15]),
    )
    hmm = _in_hmmlearn(models, slice(None), loop=True)
    seconds, paths = best_of(1, lambda: [hmm.decode(features)[1] // 3 for features in sample])
    heard = [recognise(models, features, 0) for features in sample]
    ours = [np.repeat(p.ids, np.rint(np.diff(p.times).ravel() * 100).astype(int)) for p in heard]
    return seconds / sum(map(len, sample)) * 100, np.mean(
        np.concatenate(ours) == np.concatenate(paths)
    )


def features_to_phones(workbench: Workbench) -> None:
    models, features = (
        _every_gaussian_used(workbench.models),
        _features(workbench.protocol.folds[0].dev[:100]),
    )
    ours, _ = best_of(7, lambda: [recognise(models, frames, 0) for frames in features])
    frames, (rate, agreement) = expand(np.concatenate(features)), hmmlearn_decoding(workbench)
    work = f"Features to phones, {len(frames) / 100:.0f} s of sound"
    evidence = f"{agreement:.2%} of frames agree (hmmlearn need not end in a last state)"
    report(work, ours, "hmmlearn, scaled", rate * len(frames) / 100, evidence, agreement > 0.99)

    gaussians = models.gaussians.reshape(frames.shape[1], -1)

    def product(block: int) -> float:
        out, whole = (
            np.empty((block, gaussians.shape[1]), np.float32),
            frames[: len(frames) // block * block],
        )
        seconds, _ = best_of(
            3,
            lambda: [
                np.dot(x, gaussians, out=out) for x in whole.reshape(-1, block, len(gaussians))
            ],
        )
        return seconds * len(frames) / len(whole)

    report(
        work,
        ours,
        "the bare matrix product",
        min(map(product, (128, 256, 512))),
        "at its best block size",
    )


def file_to_phones(workbench: Workbench) -> None:
    utterances = workbench.protocol.folds[0].dev[:30]
    models = workbench.models
    ours, heard = best_of(
        3, lambda: [recognise(models, frames, 0) for frames in _features(utterances)]
    )
    # The settings that pocketsphinx's tutorial gives for phone recognition.
    phone_model = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
    sphinx = pocketsphinx.Decoder(
        allphone=phone_model, lm=None, lw=2.0, beam=1e-20, pbeam=1e-20, loglevel="FATAL"
    )

    def phones(utterance: harness.Utterance) -> int:
        samples = harness.read_audio(utterance.audio, 16000)
        sphinx.start_utt()
        sphinx.process_raw((samples * 32767).astype(np.int16).tobytes(), full_utt=True)
        sphinx.end_utt()
        return len(list(sphinx.seg()))

    theirs, counts = best_of(1, lambda: list(map(phones, utterances)))
    ratio = sum(map(len, heard)) / sum(counts)
    work = f"Sound files to phones, {sum(u.seconds for u in utterances):.0f} s of sound"
    evidence = f"the phone sets differ; we give {ratio:.2f} times as many phones"
    report(work, ours, "pocketsphinx allphone", theirs, evidence, 0.5 < ratio < 2)


def training(workbench: Workbench, symbols: tuple[str, ...] = ("n", "s", "a")) -> None:
    """Three common phones, since GMMHMM gives NaN on rare ones. It runs until it is as likely."""
    stories = [u for u in workbench.protocol.folds[0].train if u.trains_recognizer]
    pieces: list[list[np.ndarray]] = [[] for _ in symbols]
    for story, features in zip(stories, _features(stories), strict=True):
        for symbol, (start, end) in zip(
            story.labels.symbols, (story.labels.times * 100).astype(int), strict=True
        ):
            if symbol in symbols and len(features[start:end]) >= 3:
                pieces[symbols.index(symbol)].append(features[start:end])
    pieces = [some[:2500] for some in pieces]
    frames = np.concatenate([piece for some in pieces for piece in some])
    edges = np.cumsum([0, *(len(piece) for some in pieces for piece in some)])
    segments = np.column_stack(
        [np.repeat(range(len(symbols)), list(map(len, pieces))), edges[:-1], edges[1:]]
    )
    inventory = harness.Inventory(symbols, harness.Alphabet("ipa"))
    ours, models = best_of(
        3, lambda: grow(inventory, lambda m, _: accumulate(m, frames, segments), 32, 3, 1)
    )

    theirs, goals, reached, iterations = 0.0, 0.0, 0.0, []
    for phone, some in enumerate(pieces):
        data, lengths = np.concatenate(some).astype(float), list(map(len, some))
        with np.errstate(divide="ignore"):
            goal = _in_hmmlearn(models, slice(phone, phone + 1), loop=False).score(data, lengths)
        hmm = GMMHMM(3, 32, covariance_type="diag", n_iter=1, init_params="mcw", random_state=0)
        hmm.startprob_, hmm.transmat_ = (
            np.eye(3)[0],
            np.array([[0.6, 0.4, 0], [0, 0.6, 0.4], [0, 0, 1]]),
        )
        for iteration in range(1, 41):  # noqa: B007
            theirs += best_of(1, lambda: hmm.fit(data, lengths))[0]  # noqa: B023
            hmm.init_params = ""
            if not (score := hmm.score(data, lengths)) < goal:
                break
        goals, reached, iterations = goals + goal, reached + score, [*iterations, iteration]
    evidence = (
        f"log-likelihood a frame {goals / len(frames):.3f} against its {reached / len(frames):.3f},"
        f" after {iterations} iterations"
    )
    agrees = abs(goals - reached) < 0.01 * abs(goals)
    report(f"Training, {len(frames):,} frames", ours, "GMMHMM.fit", theirs, evidence, agrees)
