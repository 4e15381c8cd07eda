import itertools
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import InputError, Utterance
from harness.data.saving import from_npz, to_npz
from harness_imported import Embeddings, Posteriors


def fitted(stage, folder, *shapes):
    """As saved and loaded again."""
    for number, shape in enumerate(shapes):
        np.save(folder / f"{number}.npy", np.zeros(shape))
    stage.fit([Utterance(p.name, "en", features=p) for p in sorted(folder.glob("*.npy"))])
    loaded = replace(stage)
    loaded.load(from_npz(to_npz(stage.save())))
    return loaded


def test_a_matrix_is_averaged(tmp_path):
    stage = fitted(Embeddings(), tmp_path, (2,), (5, 2))
    arrays = [np.array([1, 2]), np.array([[1, 2], [3, 6]], np.float16), np.zeros((0, 2))]
    np.testing.assert_array_equal(stage.transform(arrays), [[1, 2], [2, 4], [0, 0]])
    with pytest.raises(InputError, match=r"rows of 2 numbers, not the shape \(2, 4\)"):
        stage.transform([np.zeros((2, 4))])
    with pytest.raises(InputError, match=r"2 columns, but 1 do not: .*2.npy \(2, 7\)"):
        fitted(Embeddings(), tmp_path, (2,), (5, 2), (2, 7))


@given(st.lists(st.integers(0, 2), max_size=12), st.sampled_from(["plain", "log", "logit"]))
def test_runs_of_frames_become_phones(tmp_path_factory, best, form):
    folder = tmp_path_factory.mktemp("arrays")
    (folder / "s.txt").write_text("<blank>\nʃ\na\n", "utf-8")
    stage = fitted(Posteriors(folder / "s.txt", frame_seconds=0.5), folder, (1, 3))
    plain = np.random.default_rng(0).dirichlet([1] * 3, len(best)) * 0.4 + np.eye(3)[best] * 0.6
    (phones,) = stage.transform(
        [{"plain": plain, "log": np.log(plain), "logit": np.log(plain) + 9}[form]]
    )

    runs = [list(rows) for id, rows in itertools.groupby(range(len(best)), best.__getitem__) if id]
    assert phones.symbols == [" ʃa"[best[rows[0]]] for rows in runs]
    assert phones.times.tolist() == [[rows[0] / 2, (rows[-1] + 1) / 2] for rows in runs]
    means = [np.log(plain[rows, 1:]).mean(axis=0) for rows in runs]
    np.testing.assert_allclose(phones.log_likelihoods, np.reshape(means, (-1, 2)), rtol=1e-5)
    assert phones.inventory.alphabet.ipa == {"ʃ": "ʃ", "a": "a"}


def test_segments_stay_apart_and_a_posterior_of_zero_stays_finite(tmp_path):
    stage = fitted(Posteriors(segments=True), tmp_path, (1, 2))
    for phones in stage.transform([np.array([[0, 1], [0, 1]]), np.array([[-np.inf, 0]] * 2)]):
        assert phones.symbols == ["1", "1"]
        assert np.isfinite(phones.log_likelihoods).all()


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("s.txt", "b 1\r\na 0\r\n", None),
        ("s.json", '{"b": 1, "a": 0}', None),
        ("s.txt", "a 1\nb 2\n", "from 0 with no gap"),
        ("s.txt", "a\na\n", "'a' is there more than once"),
        ("s.txt", "a\nb\nc\n", "3 symbols, but the arrays have 2 columns"),
    ],
)
def test_symbol_files(tmp_path, name, text, fault):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=fault) if fault else nullcontext():
        assert fitted(Posteriors(tmp_path / name), tmp_path, (1, 2)).inventory_.symbols == (
            "a",
            "b",
        )
