"""What the folds must have for a run: every language, and trials for each open condition."""

from harness.config.schema import Settings
from harness.data.errors import InputError, at_key
from harness.data.words import counted
from harness.protocol.conditions import trials_in
from harness.protocol.folds import Fold
from harness.protocol.heard import heard_utterances
from harness.stages.stage import Stage


def likely_causes(limit: int | None, heard: dict[str, str]) -> str:
    hints = ""
    if limit is not None:
        hints += " The cause may be --limit."
    if heard:
        hints += (
            f" {counted(len(heard), 'utterance')} cannot be scored, as {next(iter(heard.values()))}"
            " or on others of their speakers."
        )
    return hints


def check_languages(folds: list[Fold], languages: list[str], hints: str) -> None:
    for fold in folds:
        for each in [fold, *fold.inner]:
            if missing := sorted(set(languages) - {u.language for u in each.train}):
                raise InputError(
                    f"Nothing to train on for: {', '.join(missing)}. Each language needs training"
                    " speakers of its own, in every fold; add some, leave it out of `languages`,"
                    " or list it in `out_of_set`." + hints
                )
        if len({u.language for u in fold.dev}) < 2 or not fold.test:
            raise InputError(
                "Too few speakers: test needs an utterance, and dev needs two languages to"
                " calibrate on. Add speakers, or use fewer folds." + hints
            )


def check_open_conditions(folds: list[Fold], settings: Settings) -> None:
    """With known trials alone, its figures would be those of an easier task."""
    for name in settings.open_conditions:
        condition = settings.conditions[name]
        if trials_in(folds, name, condition) and not trials_in(folds, name, condition, True):
            raise InputError(
                f"conditions.{name}: it is open, but has no out-of-set trial. None of test's"
                " out-of-set utterances meets all that it asks, or all are by speakers who are"
                " learnt from."
            )


def check_share(folds: list[Fold], share: float, front_ends: list[Stage]) -> None:
    """A point of the learning curve, where a front-end may fall back on a ready-made recognizer."""
    with at_key(f"learning_curve, at {share:g}"):
        for fold in folds:
            part, languages = fold.with_share(share), {u.language for u in fold.train}
            for inner in part.inner:
                if missing := sorted(languages - {u.language for u in inner.train}):
                    raise InputError(
                        f"Nothing to train on for: {', '.join(missing)}, in one of the"
                        " `tune_folds`. Begin at a larger share, or remove `tune_folds`."
                    )
            scored = [u for some in fold.trials.values() for u in some]
            if heard := heard_utterances(front_ends, part.train + part.recognizer, scored):
                raise InputError(
                    f"with so little to train on, {next(iter(heard.values()))}, who is scored."
                    " Begin at a larger share."
                )
