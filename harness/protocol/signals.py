"""Check that every utterance has what each front-end reads, before any work."""

from harness.config.schema import Settings
from harness.data.corpus import SIGNALS, TEXT_STREAM, Utterance
from harness.data.errors import InputError, suggest
from harness.data.phones import Labels
from harness.protocol.folds import Fold
from harness.stages.stage import Stage

_COLUMNS = {"labels": "phones", "features": "features", "words": "words"}
"""What a manifest calls each kind of signal."""


def check_signals(front_ends: list[Stage], folds: list[Fold], settings: Settings) -> None:
    learnt = folds[0].train + [u for fold in folds for u in fold.background]
    scored = [
        u
        for fold in folds
        for name, trials in fold.trials.items()
        if fold is folds[0] or name.corpus or name.out_of_set
        for u in trials
    ]
    utterances = learnt + scored
    points = (point for stage in front_ends for point in stage.points())
    for name, takes, stream in dict.fromkeys((p.name, p.takes, p.stream) for p in points):
        if takes is None or takes not in ("audio", *SIGNALS):
            raise InputError(
                f"The front-end '{name}' must take audio, labels, features or words, not {takes}"
            )
        if not (lacking := [u for u in utterances if u.signal(takes, stream) is None]):
            continue
        said = f"The front-end '{name}' takes {takes}"
        if stream:
            said += f" from the stream '{stream}'"
        found = next((s for u in learnt if (s := u.signal(takes, stream)) is not None), None)
        is_timed = takes == "audio" or (isinstance(found, Labels) and found.times is not None)
        if found is not None and not is_timed and (cut := _cut(scored, settings)):
            raise InputError(
                f"{said}, which {cut} cannot cut: only sound and timed labels can be. Run its"
                " systems in a suite without that key."
            )
        if found is not None or takes == "audio":
            advice = "`harness plugins` shows what each front-end takes."
        else:
            advice = _advice(takes, stream, learnt + folds[0].uncut_dev)
        raise InputError(
            f"{said}, which {len(lacking):,} of {len(utterances):,} utterances lack; the first is"
            f" '{lacking[0].id}'. {advice}"
        )


def _cut(scored: list[Utterance], settings: Settings) -> str | None:
    """The key of the suite that cuts trials, if one does."""
    if any(u.cut for u in scored):
        return "cut_seconds"
    return "cut_at_pauses" if settings.cut_at_pauses else None


def _advice(takes: str, stream: str | None, utterances: list[Utterance]) -> str:
    """For a signal that the corpus does not have at all."""
    column = _COLUMNS[takes] + (f":{stream}" if stream else "")
    names = {name for u in utterances for name in u.streams if u.signal(takes, name) is not None}
    advice = []
    if stream == TEXT_STREAM:
        advice.append("That stream is the corpus's text, if it has any, and holds only words.")
    else:
        advice.append(f"A manifest would have them in the column `{column}`.")
    if any(stream in u.attributes for u in utterances):
        advice.append(f"This one's column '{stream}' is only an attribute: rename it.")
    if names:
        advice.append(f"The option `stream` names another. {suggest(stream or '', names)}")
    if stream and any(u.signal(takes, None) is not None for u in utterances):
        advice.append(f"Without `stream`, it reads the corpus's own {takes}.")
    if takes == "words" and any(u.text for u in utterances):
        advice.append(
            f"The corpus's text is a prompt or a person's transcript. `stream: {TEXT_STREAM}` reads"
            " it, and marks the results."
        )
    return " ".join(advice)
