"""The sentences that every view says of the audit."""

from harness.data.words import counted, some
from harness.runs.audit import Audit, Confound, Detection

_CUES = {
    "background": "the background (the noise or silence in pauses)",
    "format": "the format (sample rate, codec, channels, bandwidth or level)",
    "length": "the length",
    "all": "background, format and length together",
}
_REMEDIES = {
    "background": "Take every language from the same sources, or test on another corpus.",
    "format": (
        "Give every file the same level, and the rate, codec and bandwidth of the poorest one."
    ),
    "length": "Give every condition `cut_seconds`.",
}


def audit_findings(audit: Audit) -> list[str]:
    found = ["No named speaker and no recording is in two splits."]
    if audit.without_speaker:
        unnamed = counted(audit.without_speaker, "utterance names", "utterances name")
        found = [
            "No recording is in two splits.",
            f"{unnamed} no speaker, so one person may be in two splits unseen.",
        ]
    if audit.overlaps:
        dropped = counted(len(audit.overlaps), "utterance")
        found.append(f"`overlap: drop` removed {dropped}: {some(list(audit.overlaps))}.")
    if audit.heard:
        total = counted(sum(map(len, audit.heard.values())), "utterance")
        counts = [f"{language} {len(ids):,}" for language, ids in audit.heard.items()]
        found.append(
            f"Left out of dev and test, as a recognizer was trained on their speakers: {total}"
            f" ({', '.join(counts)})."
        )
    if audit.blank:
        blank = counted(len(audit.blank), "utterance has", "utterances have")
        found.append(
            f"{blank} no sound, phones or words, and so cannot train, but may be scored: {some(audit.blank)}."
        )
    if audit.copies:
        copies = counted(audit.copies, "utterance is a copy", "utterances are copies")
        found.append(
            f"{copies} of another. A recording's copies stay in one split, and count as one in the"
            " intervals and tests."
        )
    if audit.repeated_sentences:
        repeats = counted(
            audit.repeated_sentences, "test utterance repeats", "test utterances repeat"
        )
        found.append(f"{repeats} a training sentence.")
    found += _file_findings(audit) + _speech_findings(audit.speech)
    return found + _control_findings(audit) + thin_cautions(audit)


def audit_marks(audit: Audit) -> dict[str, str]:
    sentences = {
        "SPEAKERS UNKNOWN": (
            f"{counted(audit.without_speaker, 'utterance names', 'utterances name')} no speaker."
            " One person may be in both train and test, so the EER itself may be far too low."
        ),
        "THIN": (
            "Without the speakers whom a recognizer was trained on, there is too little to test on"
            f" in {some(audit.thinned)}. Dev may be too thin to calibrate on as well, which can raise"
            " every EER. The suite's `languages` can leave a language out."
        ),
        "CONFOUNDED": _confounded([c for c in audit.confounds if c.beyond_chance]),
    }
    return {mark: sentences[mark] for mark in audit.marks}


def thin_cautions(audit: Audit) -> list[str]:
    alike: dict[str, list[str]] = {}
    for condition, languages in audit.thin_conditions.items():
        alike.setdefault(some(languages), []).append(condition)
    return [
        f"{', '.join(conditions)} {'is' if len(conditions) == 1 else 'are'} thin (under 10"
        f" utterances or 3 speakers) in {languages}."
        for languages, conditions in alike.items()
    ]


def _file_findings(audit: Audit) -> list[str]:
    found = []
    if audit.cut_short:
        cut = counted(len(audit.cut_short), "utterance is", "utterances are")
        found.append(
            f"{cut} from an MP3 that ends before its header says, as after a broken download."
            f" Only what is there is heard: {some(audit.cut_short)}."
        )
    if audit.other_tracks:
        several = counted(len(audit.other_tracks), "utterance is", "utterances are")
        found.append(
            f"{several} from a file with several audio tracks: {some(audit.other_tracks)}. The first"
            " track is used. A manifest's column `audio_track` chooses one."
        )
    return found


def _speech_findings(speech: Detection | None) -> list[str]:
    if speech is None:
        return []
    lacking = f"no speech in {len(speech.no_speech):,} of {speech.utterances:,}"
    if not speech.is_used:
        return [
            f"Speech detection was left off, as {speech.detector} finds {lacking} training"
            " utterances. The systems hear all of every recording."
        ]
    found = []
    if speech.shortened:
        found.append(
            f"Speech detection ({speech.detector}) took {speech.removed_seconds:,.0f} s of"
            f" non-speech out of {speech.shortened:,} of {speech.utterances:,} utterances."
        )
    if speech.no_speech:
        found.append(
            f"Speech detection ({speech.detector}) found {lacking} utterances, which cannot train,"
            f" and are scored as ties: {some(speech.no_speech)}."
        )
    return found


def _control_findings(audit: Audit) -> list[str]:
    if audit.control_eer is None:
        return []
    found = [
        "A control that gets only the background, length and format, and no speech, has"
        f" {audit.control_eer:.1%} EER. Chance is 50%."
    ]
    sure = [c for c in audit.confounds if c.beyond_chance]
    if sure:
        found.append(f"The control tells {_told(sure)}.")
    elif audit.confounds:
        found.append(
            f"The control tells {_told(audit.confounds)}, but on so few speakers that may be"
            " chance. More speakers, or `folds`, would show."
        )
    return found


def _confounded(confounds: list[Confound]) -> str:
    cues = {"background" if c.cue == "all" else c.cue for c in confounds}
    return " ".join(
        [
            f"Without the speech, a control tells {_told(confounds)}. A system may do the same, so"
            " its EER may be far too low, and the ranking wrong.",
            *(remedy for cue, remedy in _REMEDIES.items() if cue in cues),
        ]
    )


def _told(confounds: list[Confound]) -> str:
    """Such as: de (2.0% EER), en (3.1% EER) by the length."""
    clearest = sorted(confounds, key=lambda c: (c.eer, c.language))
    told = {
        cue: [f"{c.language} ({c.eer:.1%} EER)" for c in clearest if c.cue == cue] for cue in _CUES
    }
    return "; and ".join(
        f"{some(names, 6)} by {_CUES[cue]}" for cue, names in told.items() if names
    )
