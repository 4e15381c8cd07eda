"""Katz's back-off with Good-Turing discounts."""

import numpy as np


class Katz:
    """P(phone | history) at one order. It backs off through the lower orders to a uniform choice."""

    def __init__(
        self, codes: np.ndarray, counts: np.ndarray, order: int, phones: int, k: int
    ) -> None:
        self._codes, self._phones, self._base = codes, phones, phones + 1
        self._suffixes = self._base ** (order - 1)
        self._lower = None
        if order > 1:
            suffixes, suffix = np.unique(codes % self._suffixes, return_inverse=True)
            self._lower = Katz(suffixes, np.bincount(suffix, counts), order - 1, phones, k)

        self._histories, history = np.unique(codes // self._base, return_inverse=True)
        discounts = good_turing_discounts(counts, k)
        # Where Good-Turing fails, a half is taken off the count.
        failed = np.isnan(discounts)
        kept = counts * np.where(failed, 1 - 0.5 / counts, discounts)
        below = self._lower.fallback_shares if self._lower else []
        self.fallback_shares: list[float] = [*below, failed.sum() / max(len(failed), 1)]
        """For each order from 1, the share of its distinct n-grams at which Good-Turing failed."""
        seen, kept_total = np.bincount(history, counts), np.bincount(history, kept)
        # A history with nothing discounted gets one more count, to share among its unseen phones.
        # One that has seen every phone has none to share with, and keeps all its mass.
        complete = np.bincount(history) == phones
        total = np.where(complete, kept_total, seen + (kept_total == seen))
        self._seen = kept / total[history]
        unseen_below = 1 - np.bincount(history, self._backed_off(codes))
        self._weights = (1 - kept_total / total) / np.where(complete, 1, unseen_below)

    def probability(self, codes: np.ndarray) -> np.ndarray:
        weight = _look_up(self._histories, self._weights, codes // self._base, 1.0)
        return _look_up(self._codes, self._seen, codes, weight * self._backed_off(codes))

    def _backed_off(self, codes: np.ndarray) -> np.ndarray:
        if self._lower is None:
            return np.full(len(codes), 1 / self._phones)
        return self._lower.probability(codes % self._suffixes)


def good_turing_discounts(counts: np.ndarray, k: int) -> np.ndarray:
    """Katz's d_r for each count r, from the numbers n_r of n-grams seen r times.

    Sparse or uneven n_r can give a d_r outside (0, 1). Such a count gets NaN.
    """
    counts = counts.astype(int)
    n = np.bincount(counts.clip(max=k + 2), minlength=k + 3).astype(float)
    r = np.arange(1, k + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        trusted = (k + 1) * n[k + 1] / n[1]
        d = ((r + 1) * n[r + 1] / (r * n[r]) - trusted) / (1 - trusted)
    d = np.where((d > 0) & (d < 1), d, np.nan)
    return np.append(d, 1.0)[counts.clip(max=k + 1) - 1]


def _look_up(
    keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, default: np.ndarray | float
) -> np.ndarray:
    at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], default)
