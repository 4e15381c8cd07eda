"""Crops cover the corpus in a random order, with only a part of it in memory."""

import weakref
from collections.abc import Sequence

import numpy as np
import pytest

from harness_networks import crops
from harness_networks.crops import Crops, Statistics


class Streamed(Sequence):
    """Frame t of utterance n is (n, t). It counts how many utterances are in memory at once."""

    def __init__(self, lengths):
        self.lengths, self.held, self.most, self.reads = (
            lengths,
            weakref.WeakValueDictionary(),
            0,
            0,
        )

    def __len__(self):
        return len(self.lengths)

    def __getitem__(self, n):
        frames = np.column_stack([np.full(self.lengths[n], n), np.arange(self.lengths[n])])
        self.reads += 1
        self.held[self.reads] = frames
        self.most = max(self.most, len(self.held))
        return frames


def crops_of(lengths, masking=0.0):
    utterances = Streamed(lengths)
    return Crops(utterances, Statistics.of(utterances), 10, 4, masking, seed=1)


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(crops, "BLOCK_BYTES", 2 * 30 * 8)


def test_each_crop_is_a_run_of_one_utterance_and_long_ones_give_more():
    lengths, seen = [3, 10, 41, 100] * 9, []
    made = crops_of(lengths)
    for batch, rows in made.batches(0):
        assert len(rows) >= 4
        restored = np.rint(batch * made.statistics.spread + made.statistics.mean)
        for crop, row in zip(restored, rows, strict=True):
            times = crop[0, 1] + np.arange(10)
            assert (crop[:, 0] == row).all()
            assert (crop[:, 1] == (times % 3 if lengths[row] == 3 else times)).all()
        seen += rows.tolist()
    assert np.bincount(seen).tolist() == [1, 1, 4, 10] * 9


def test_memory_does_not_grow_with_the_corpus_and_an_epoch_reads_it_once():
    for count in (32, 320):
        made = crops_of([30] * count)
        made.utterances.reads = 0
        assert sum(len(rows) for _, rows in made.batches(0)) == 3 * count
        assert made.utterances.reads == count and made.utterances.most == 2 * crops.BLOCKS_A_POOL


def test_an_epoch_can_begin_at_any_batch_and_differs_from_the_next():
    made = crops_of([30] * 40, masking=0.5)
    first, rest, second = ([b for b, _ in made.batches(*at)] for at in ((0, 0), (0, 13), (1, 0)))
    assert np.array_equal(np.concatenate(first[13:]), np.concatenate(rest))
    assert not np.array_equal(first[0], second[0])
    blank = np.concatenate(first) == 0
    assert set(blank.all(axis=2).sum(axis=1)) == set(range(6))
    assert set(blank.all(axis=1).sum(axis=1)) == {0, 1}
