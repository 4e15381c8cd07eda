"""From scores to LLRs and answers, in a closed or an open set."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from harness.config.scoring import DEFAULT_SCORING, Costs
from harness.scoring.metrics import llrs


@dataclass(frozen=True)
class Task:
    """What is asked of a system. In an open set, a truth of `languages` means out of set."""

    languages: int
    costs: Costs = DEFAULT_SCORING.costs
    clusters: dict[str, list[int]] = field(default_factory=dict)
    """Each one's columns. An open set has none."""
    is_open: bool = False

    @property
    def classes(self) -> int:
        return self.languages + self.is_open


def is_rejected(
    scores: np.ndarray,
    out_of_set: np.ndarray | None,
    costs: Costs = DEFAULT_SCORING.costs,
    are_llrs: bool = False,
    candidates: list[int] | None = None,
) -> np.ndarray:
    """(utterances,) True where the answer is "none of the languages".

    That is where it is more probable than all the targets together, which share the rest of the
    prior equally. Log-likelihoods with no `out_of_set` score cannot say so. Bare LLRs say so when
    none is above Cavg's threshold. Targets outside the columns `candidates` count as none of them.
    """
    if are_llrs:
        return scores.max(axis=1) <= costs.cavg.threshold
    if out_of_set is None:
        return np.zeros(len(scores), bool)
    weighed = with_priors(scores, out_of_set, costs, candidates)
    return weighed[:, -1] > logsumexp(weighed[:, :-1], axis=1)


def with_priors(
    scores: np.ndarray, out_of_set: np.ndarray, costs: Costs, candidates: list[int] | None = None
) -> np.ndarray:
    """(utterances, candidates + 1) log-likelihoods plus log priors. The last is of all the rest."""
    count, prior = scores.shape[1], costs.out_of_set_prior
    every = np.column_stack([scores + np.log((1 - prior) / count), out_of_set + np.log(prior)])
    if candidates is None:
        return every
    rest = logsumexp(np.delete(every, candidates, axis=1), axis=1)
    return np.column_stack([every[:, candidates], rest])


def open_set_llrs(
    scores: np.ndarray, out_of_set: np.ndarray | None, costs: Costs = DEFAULT_SCORING.costs
) -> np.ndarray:
    """Each language against the other targets and "out of set", mixed by their priors.

    With no `out_of_set` score, they are the closed-set LLRs.
    """
    if out_of_set is None:
        return llrs(scores)
    share = costs.out_of_set_share
    others, unknown = -llrs(scores), out_of_set[:, None] - scores
    return -np.logaddexp(np.log(1 - share) + others, np.log(share) + unknown)


@dataclass(frozen=True, eq=False)
class Decisions:
    """What one system's (utterances, languages) scores say in a task."""

    scores: np.ndarray
    task: Task
    are_llrs: bool = False
    """They are another toolkit's LLRs, to be measured as they stand."""
    out_of_set: np.ndarray | None = None
    """(utterances,) the log-likelihood of "none of the languages". Only an open set has it."""

    @cached_property
    def ratios(self) -> np.ndarray:
        if self.are_llrs:
            return self.scores
        return open_set_llrs(self.scores, self.out_of_set, self.task.costs)

    @cached_property
    def cluster_ratios(self) -> np.ndarray:
        """The same, but a language in a cluster is set against that cluster's others alone."""
        if self.are_llrs or not self.task.clusters:
            return self.ratios
        ratios = self.ratios.copy()
        for columns in self.task.clusters.values():
            ratios[:, columns] = llrs(self.scores[:, columns])
        return ratios

    @cached_property
    def rejected(self) -> np.ndarray:
        return is_rejected(self.scores, self.out_of_set, self.task.costs, self.are_llrs)

    def answers(self) -> np.ndarray:
        """(utterances, classes) 1 for the answer. A tie for the best score is shared out equally."""
        best = self.scores == self.scores.max(axis=1, keepdims=True)
        shares = best / best.sum(axis=1, keepdims=True)
        if not self.task.is_open:
            return shares
        return np.column_stack([shares * ~self.rejected[:, None], self.rejected])

    def errors(self, truth: np.ndarray) -> np.ndarray:
        """(utterances,) 1 where the answer is wrong."""
        return 1 - self.answers()[np.arange(len(truth)), truth]
