"""Matching a model's labels to a corpus's languages, with labels spelt as the real models' are."""

import numpy as np
import pytest

import harness
from builders import audio_rows
from harness_neural import WhisperChoice, ZeroShot

REASON = 'needs the extra: pip install -e ".[neural]"'
pytest.importorskip("language_data", reason=REASON)

MMS = [
    "ara",
    "cmn",
    "eng",
    "spa",
    "fas",
    "deu",
    "yue",
    "nob",
    "nno",
    "zlm",
    "ind",
    "tgl",
    "heb",
    "jav",
    "quy",
    "quh",
    "swh",
    "srp",
    "hrv",
    "gle",
    "gaa",
]
VOXLINGUA = ["en: English", "fa: Persian", "iw: Hebrew", "jw: Javanese", "ms: Malay"]
VOXLINGUA += ["nn: Norwegian Nynorsk", "no: Norwegian", "tl: Tagalog", "zh: Chinese"]
NAMES = ["Chinese_China", "Chinese_Taiwan", "English", "Mangolian", "Northern Sotho", "Persian"]
LOCALES = ["en-GB", "en-US", "pt-BR", "arz", "ary"]


def matched(labels, language, **codes):
    scores = np.zeros((1, len(labels)))
    (table,) = ZeroShot(codes, labels).fit(scores, np.array([language])).exhibits()
    return table.rows[0][1]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (MMS, {"zh-CN": "cmn", "zh": "cmn", "mandarin": "cmn", "Cantonese": "yue"}),
        (MMS, {"fa": "fas", "farsi": "fas", "pes": "fas", "ger": "deu", "english_us": "eng"}),
        (MMS, {"mandarin_chinese": "cmn", "eng-gbr": "eng", "spa-car": "spa", "de_german": "deu"}),
        (MMS, {"ms": "zlm", "id": "ind", "nb": "nob", "nn-NO": "nno", "fil": "tgl", "sw": "swh"}),
        (MMS, {"qu": "quy, quh", "sr": "srp", "ga-IE": "gle", "zho-yue": "yue", "arb": "ara"}),
        (VOXLINGUA, {"he": "iw: Hebrew", "jv": "jw: Javanese", "nb": "no: Norwegian"}),
        (VOXLINGUA, {"cmn": "zh: Chinese", "Filipino": "tl: Tagalog", "ENG": "en: English"}),
        (NAMES, {"zh": "Chinese_China, Chinese_Taiwan", "nso": "Northern Sotho", "fa": "Persian"}),
        (LOCALES, {"en_US": "en-US", "English": "en-GB, en-US", "pt": "pt-BR", "ar": "arz, ary"}),
    ],
)
def test_a_language_finds_its_labels(labels, expected):
    assert {language: matched(labels, language) for language in expected} == expected


@pytest.mark.parametrize(
    ("labels", "language", "advice"),
    [
        (VOXLINGUA, "yue", "zh"),
        (VOXLINGUA, "zh-yue", "zh"),
        (VOXLINGUA, "id", "en"),
        (MMS, "in_english", "en"),
        (MMS, "english_spanish", "en"),
        (MMS, "Egyptian Arabic", "ar"),
        (MMS, "German Shepherd", "en"),
        (NAMES, "mge", "en"),
        (["LABEL_0", "LABEL_1"], "de", "en"),
    ],
)
def test_a_loose_match_is_not_assumed(labels, language, advice):
    with pytest.raises(harness.InputError, match=f"`codes: {{{language}: {advice}}}`"):
        matched(labels, language)


def test_codes_say_what_no_name_does():
    assert matched(["LABEL_0", "LABEL_1"], "de", de="LABEL_1") == "LABEL_1"
    assert matched(MMS, "zh-HK", **{"zh-HK": "yue"}) == "yue"
    with pytest.raises(harness.InputError, match=r"called bos \(given for bcs\)"):
        matched(MMS, "bcs", bcs=["srp", "hrv", "bos"])


def test_several_labels_add_their_probabilities_and_shared_ones_are_noted():
    chosen = ZeroShot({"bcs": ["sr", "hr"]}, ["srp", "eng", "hrv", "deu"])
    scores = np.log([[0.1, 0.2, 0.3, 0.4]])
    chosen.fit(scores, np.array(["bcs", "en-GB", "en-US"]))
    assert np.exp(chosen.decision_function(scores)[0]) == pytest.approx([0.4, 0.2, 0.2])
    assert "srp, hrv" in chosen.notes_[0] and chosen.notes_[1].endswith(": en-GB, en-US.")


def test_scores_with_no_labels_or_the_wrong_number_are_refused():
    harness.check_stage("zero-shot")
    for labels, cause in ((None, "list their languages in `labels`"), (MMS, "21 labels for 3")):
        with pytest.raises(harness.InputError, match=cause):
            ZeroShot(labels=labels).fit(np.zeros((1, 3)), np.array(["en"]))


def test_whisper_choice_knows_every_name_that_whisper_does():
    whisper = pytest.importorskip("transformers.models.whisper.tokenization_whisper", reason=REASON)
    codes = list(whisper.LANGUAGES)
    names = whisper.TO_LANGUAGE_CODE | {code: code for code in codes}
    names |= {"farsi": "fa", "cmn": "zh", "nb": "no", "jv": "jw", "fil": "tl", "zh-HK": "zh"}
    scores = np.arange(100.0)[None]
    chosen = WhisperChoice().fit(scores, np.array(list(names)))
    expected = [codes.index(names[name]) for name in sorted(names)]
    assert chosen.decision_function(scores)[0].tolist() == expected


def test_whisper_choice_loads_what_the_first_release_saved():
    chosen = WhisperChoice()
    chosen.load({"classes_": np.array(["de", "en"]), "columns_": [2, 0], "notes_": []})
    assert chosen.decision_function(np.array([[-1.0, -2.0, -3.0]])).tolist() == [[-3, -1]]


def test_a_language_that_whisper_lacks_fails_its_zero_shot_alone(project):
    pytest.importorskip("transformers", reason=REASON)
    rows = audio_rows(project.folder, labelled=False, languages=("en", "yue"), each=1, length=2)
    systems = {
        "zero": {"front_end": "whisper-languages", "back_end": "zero-shot"},
        "fast": {"front_end": "whisper-summary", "back_end": "guided-ridge"},
    }
    project.write(rows, systems=systems)
    assert "no language called yue" in project.refused("--dry-run")
    systems["zero"] = {"front_end": "whisper-languages", "back_end": "whisper-choice"}
    finished = project.write(rows, systems=systems).run(status=1)
    assert "no language called yue" in finished.text and finished.row("fast")["utterances"]
