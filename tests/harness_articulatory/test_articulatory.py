import unicodedata

import numpy as np
import pytest
from sklearn.svm import SVC

from builders import ARTICULATORY, LM, phone_rows, phones, speak
from harness_articulatory import ArticulatoryTrigrams, TrigramSvms
from harness_articulatory.codes import articulatory_code

# Manner, place, voicing, rounding, height and extras, numbered in Table 1's order.
TABLE_2 = {
    "b": (1, 1, 1, 0, 0, 0), "k": (1, 7, 2, 0, 0, 0), "tʃ": (2, 5, 2, 0, 0, 0), "θ": (3, 3, 2, 0, 0, 0),
    "ŋ": (4, 7, 1, 0, 0, 0), "w": (6, 7, 1, 0, 0, 0), "l": (5, 4, 1, 0, 0, 0), "ɻ": (6, 9, 1, 0, 0, 0),
    "pʰ": (1, 1, 2, 0, 0, 3), "m̩": (4, 1, 1, 0, 0, 4), "t̪": (1, 3, 2, 0, 0, 0), "r": (8, 4, 1, 0, 0, 0),
    "ɾ": (7, 4, 2, 0, 0, 0), "ʎ": (6, 6, 1, 0, 0, 0), "i": (9, 10, 1, 2, 3, 1), "ɪ": (10, 10, 1, 2, 3, 2),
    "u": (9, 12, 1, 1, 3, 0), "ə": (10, 11, 1, 1, 2, 2), "ɚ": (10, 11, 1, 2, 2, 2), "ɝ": (10, 11, 1, 2, 2, 0),
    "ʌ": (9, 11, 1, 2, 2, 0), "æ": (9, 10, 1, 2, 1, 1), "ɒ": (10, 12, 1, 1, 1, 0), "a": (9, 11, 1, 2, 1, 0),
}  # fmt: skip


def test_codes_are_those_of_table_2():
    assert {symbol: articulatory_code(symbol) for symbol in TABLE_2} == TABLE_2


def test_two_spellings_of_one_sound_have_one_code():
    assert articulatory_code("g") == articulatory_code("ɡ") is not None
    composed, decomposed = (unicodedata.normalize(form, "ã") for form in ("NFC", "NFD"))
    assert articulatory_code(composed) == articulatory_code(decomposed) is not None
    assert articulatory_code("$") is None


@pytest.mark.parametrize(
    ("names", "gamma", "C", "balanced"),
    [("ab", 0.1, 1, True), ("abc", 0.03, 3, True), ("abc", 0.5, 1, False)],
)
@pytest.mark.parametrize(("tolerance", "agreement"), [(1e-3, 0.05), (1e-6, 2e-3)])
def test_the_svm_is_libsvms_on_the_18_numbers(names, gamma, C, balanced, tolerance, agreement):
    rng, languages = np.random.default_rng(0), np.array(list(names))
    train = [phones(speak(name, rng, 150 + 100 * n)) for n, name in enumerate(names)]
    test = [phones(speak(name, rng, 8)) for name in names * 5]

    def trigrams(utterance):
        codes = [articulatory_code(symbol) for symbol in utterance.symbols]
        return [sum(codes[i : i + 3], ()) for i in range(len(codes) - 2)]

    distinct = [
        (vector, name)
        for u, name in zip(train, names, strict=True)
        for vector in sorted(set(trigrams(u)))
    ]
    vectors, owners = (np.array(column) for column in zip(*distinct, strict=True))
    representation = ArticulatoryTrigrams().fit(train, languages)
    svms = TrigramSvms(C, gamma, balanced, tolerance).fit(
        representation.transform(train), languages
    )
    for column, name in zip(
        svms.decision_function(representation.transform(test)).T, names, strict=True
    ):
        svm = SVC(C=C, gamma=gamma, class_weight="balanced" if balanced else None, tol=1e-7).fit(
            vectors, owners == name
        )
        np.testing.assert_allclose(
            column, [svm.decision_function(trigrams(u)).mean() for u in test], atol=agreement
        )
    assert [row[1:3] for row in svms.exhibits()[0].rows] == [
        [len(u) - 2, len(set(trigrams(u)))] for u in train
    ]


def test_an_unknown_alphabet_asks_for_a_mapping_and_the_other_systems_run(project):
    coded = str.maketrans("aiuptksn", "12345678")
    rows = [
        row | {"phones": row["phones"].translate(coded).replace(" ", "# ") + "#"}
        for row in phone_rows()
    ]
    finished = project.write(rows, systems={"lm": LM, "articulatory": ARTICULATORY}).run(status=1)
    assert (
        "mapping" in finished.system("articulatory")["failure"] and finished.row("lm")["eer"] < 0.1
    )
    (project.folder / "map.csv").write_text(
        "symbol,ipa\n" + "".join(f"{n}#,{s}\n" for n, s in enumerate("aiuptksn", 1))
    )
    mapped = project.run(
        "--set", "systems.articulatory.representation.mapping=" + str(project.folder / "map.csv")
    )
    assert mapped.row("articulatory")["eer"] < 0.3


def test_tuning_apart_makes_a_task_of_each_point_and_changes_no_result(project, monkeypatch):
    grid = {"use": "trigram-svm", "C": {"tune": [0.01, 1]}, "gamma": {"tune": [0.1, 3]}}
    project.write(phone_rows(length=8), systems={"svm": ARTICULATORY | {"back_end": grid}})
    calls, transform = [], ArticulatoryTrigrams.transform
    monkeypatch.setattr(
        ArticulatoryTrigrams, "transform", lambda *a: calls.append(len(a[1])) or transform(*a)
    )
    fits, fit = [], TrigramSvms.fit
    monkeypatch.setattr(TrigramSvms, "fit", lambda *a: fits.append(1) or fit(*a))
    apart, calls_apart = project.run(), calls.count(72)  # on train
    assert len(fits) == 4  # the chosen point is not fitted again
    monkeypatch.setattr(TrigramSvms, "tunes_apart", False)
    together = project.run("--cache", project.folder / "cold")
    assert calls_apart == calls.count(72) - calls_apart + 3
    assert apart.system("svm")["tuning"] == together.system("svm")["tuning"]
    assert apart.system("svm")["exhibits"] == together.system("svm")["exhibits"] != []
    assert apart.scores("svm") == together.scores("svm")


def test_a_solver_that_runs_out_of_steps_says_so(monkeypatch):
    rng, languages = np.random.default_rng(0), np.array(list("abc"))
    train = [phones(speak(name, rng, 200)) for name in languages]
    trigrams = ArticulatoryTrigrams().fit(train, languages).transform(train)
    solved = TrigramSvms().fit(trigrams, languages)
    monkeypatch.setattr("harness_articulatory.dual.MOST_STEPS", 10)
    assert (
        "3 of the 3 trigram SVMs did not converge"
        in TrigramSvms().fit(trigrams, languages).notes_[0]
    )
    assert not solved.notes_
