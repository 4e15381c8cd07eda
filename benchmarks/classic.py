"""The classic stages beside peers, in CPU time on one thread: `python benchmarks/classic.py FOLDER`.

The clips of the folder are in memory. torchaudio is the peer for the front-ends. For i-vectors it is
a plain extractor on scikit-learn's GMM, and also Idiap's bob.learn.em if that can be imported.
"""

import sys
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from torchaudio import transforms
from torchaudio.compliance import kaldi

import harness
from harness_ivector import IVectors
from harness_spectral import Filterbank, Mfcc

CLIPS, SLOW_PEER_CLIPS, RATE = 300, 20, 8000
COMPONENTS, RANK = 128, 100
Method = Callable[[Sequence[np.ndarray]], Any]


def on_tensors(function: Callable[[torch.Tensor], torch.Tensor]) -> Method:
    return lambda signals: [function(torch.from_numpy(samples)[None]) for samples in signals]


def front_ends() -> dict[str, Method]:
    """Each is set to give the same kind of features: no deltas, and no normalisation."""
    raw = {"normalise": "none", "drop_below": None}
    framing = {"n_fft": 256, "win_length": 200, "hop_length": 80}
    mel = transforms.MelSpectrogram(RATE, n_mels=40, **framing)
    cepstra = transforms.MFCC(RATE, 13, log_mels=True, melkwargs={"n_mels": 23, **framing})
    return {
        "filterbank": Filterbank(**raw).transform,
        "  torchaudio, Kaldi's": on_tensors(
            lambda x: kaldi.fbank(x, sample_frequency=RATE, num_mel_bins=40)
        ),
        "  torchaudio, its own": on_tensors(lambda x: mel(x).log()),
        "mfcc": Mfcc(deltas=0, **raw).transform,
        "  torchaudio, Kaldi's ": on_tensors(lambda x: kaldi.mfcc(x, sample_frequency=RATE)),
        "  torchaudio, its own ": on_tensors(cepstra),
    }


def plain_extractor(model: IVectors) -> Method:
    """In float64, an utterance at a time, with TᵀΣ⁻¹T computed beforehand."""
    gmm = GaussianMixture(COMPONENTS, covariance_type="diag")
    gmm.weights_, gmm.means_ = model.weights_, model.means_
    gmm.precisions_cholesky_ = model.variances_**-0.5
    loadings = model.loadings_.astype(float)
    products = loadings.mT @ loadings

    def extract(frames: np.ndarray) -> np.ndarray:
        frames = (frames - model.mean_) @ model.projection_
        posteriors = gmm.predict_proba(frames)
        counts = posteriors.sum(axis=0)
        offsets = (posteriors.T @ frames - counts[:, None] * gmm.means_) * gmm.precisions_cholesky_
        precision = np.eye(RANK) + np.tensordot(counts, products, 1)
        return np.linalg.solve(precision, np.tensordot(offsets, loadings, 2))

    return lambda utterances: list(map(extract, utterances))


def bob_extractor(model: IVectors) -> Method:
    from bob.learn.em import GMMMachine, IVectorMachine

    ubm = GMMMachine(COMPONENTS, weights=model.weights_)
    ubm.means, ubm.variances = model.means_, model.variances_
    machine = IVectorMachine(ubm, RANK)
    machine.T = model.loadings_ * np.sqrt(model.variances_)[..., None]
    machine.sigma = model.variances_
    return lambda utterances: [
        machine.project(ubm.acc_stats((frames - model.mean_) @ model.projection_))
        for frames in utterances
    ]


def timed(method: Method, inputs: Sequence[np.ndarray]) -> tuple[Any, float]:
    """The outputs, and the least CPU time of three calls."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        outputs = method(inputs)
        seconds.append(time.process_time() - start)
    return outputs, min(seconds)


def main(root: Path) -> None:
    files = [file for file in harness.walk(root) if file.suffix in harness.SOUND_SUFFIXES]
    files = files[:: max(len(files) // CLIPS, 1)][:CLIPS]
    signals = [harness.read_audio(harness.Audio(file), RATE) for file in files]
    lengths = np.array([len(samples) / RATE for samples in signals])
    print(f"{len(signals)} clips; times real time")
    for name, method in front_ends().items():
        print(f"{name:24}{lengths.sum() / timed(method, signals)[1]:8,.0f}")

    frames = Mfcc(shifted_deltas="7-1-3-7").transform(signals)
    model = IVectors(COMPONENTS, RANK).fit(frames)
    ours, seconds = timed(model.transform, frames)
    print(f"{'i-vector':24}{lengths.sum() / seconds:8,.0f}")
    peers = {"  plain": (plain_extractor(model), CLIPS)}
    if find_spec("bob"):
        peers["  bob.learn.em"] = bob_extractor(model), SLOW_PEER_CLIPS
    for name, (method, count) in peers.items():
        theirs, seconds = timed(method, frames[:count])
        gap = abs(ours[:count] - theirs).max()
        print(f"{name:24}{lengths[:count].sum() / seconds:8,.0f}   differs by {gap:.0e} at most")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
