import json

import numpy as np
import pytest
import soundfile
import soxr

import harness
from builders import LM, audio_rows, read_rows, write_rows
from harness_phonetics import espeak
from harness_upr.front_end import SHIPPED, UniversalPhoneRecognizer
from harness_upr.model import PhoneModels

SMALL = {"use": "upr", "mixtures": 2, "passes": 2}


def decoded(finished):
    return {row["id"]: row["phones"] for row in read_rows(finished.folder / "phones.tsv")}


def collapsed(symbols):
    symbols = symbols.split()
    return [
        s for s, before in zip(symbols, [None, *symbols], strict=False) if s not in (before, "sil")
    ]


def test_trained_from_labels_it_decodes_what_was_said(project):
    finished = project.write(audio_rows(project.folder), front_end=SMALL).run()
    assert "trained from the labels of 27 utterances" in finished.text
    assert "refined on 27" in finished.text
    right = [
        collapsed(phones)
        == collapsed(" ".join((project.folder / f"{id}.ptlola").read_text().split()[7::3]))
        for id, phones in decoded(finished).items()
    ]
    assert np.mean(right) > 0.7


def test_the_labels_of_dev_and_test_teach_it_nothing(project):
    rows = audio_rows(project.folder)
    before = project.write(rows, front_end=SMALL).run()
    held_out = [row | {"labels": ""} if row["split"] != "train" else row for row in rows]
    after = project.write(held_out, front_end=SMALL).run("--cache", project.folder / "cold")
    assert after.scores("lm") == before.scores("lm")


def test_without_labels_the_shipped_recognizer_decodes_once_for_all_folds(project):
    rows = audio_rows(project.folder, labelled=False)
    finished = project.write(rows, front_end="upr", folds=3).run()
    assert "the shipped one" in finished.text and "refined" not in finished.text
    assert len(list((project.folder / "cache").rglob("front-end"))) == 1


def test_another_corpus_trains_it_less_its_test_speakers(project):
    (project.folder / "other").mkdir()
    other = audio_rows(project.folder / "other", languages=("de", "fi"), seed=5)
    write_rows(project.folder / "other" / "m.tsv", other)
    train_on = {"use": "manifest", "root": "other/m.tsv"}
    rows = audio_rows(project.folder, labelled=False)
    finished = project.write(rows, front_end=SMALL | {"train_on": train_on}).run()
    assert "labels of 24 utterances in 2 languages" in finished.text  # less de-2 and de-4
    assert "6 more share a speaker" in finished.text


def test_flat_start_from_text_learns_the_phones_of_speech(tmp_path):
    words = ["mama", "sisi", "nunu", "masi", "sinu", "numa", "simasu", "ninasa"]
    rng, utterances = np.random.default_rng(0), []
    with espeak.fresh_espeak() as voice:
        voice.use_voice("es")
        for n in range(41):
            text = " ".join(rng.choice(words, 5))
            samples = soxr.resample(np.pad(voice.speak(text)[0], 4000) / 32768, espeak.RATE, 8000)
            soundfile.write(
                tmp_path / f"{n}.wav", samples + rng.normal(0, 0.002, len(samples)), 8000
            )
            utterances.append(
                harness.Utterance(str(n), "es", harness.Audio(tmp_path / f"{n}.wav"), text=text)
            )
    recognizer = UniversalPhoneRecognizer(train="text", mixtures=2, insertion_penalty=10).fit(
        utterances[1:]
    )
    (phones,) = recognizer.transform([harness.read_audio(utterances[0].audio, 8000)])
    assert "".join(collapsed(" ".join(phones.symbols))) == utterances[0].text.replace(" ", "")
    np.testing.assert_allclose(phones.posteriors(0.3).sum(axis=1), 1, atol=1e-5)


def test_the_shipped_recognizer_is_whole_and_never_heard_an_eval_speaker(shared):
    models = PhoneModels.read(SHIPPED)
    assert models.weights.shape == (69, 3, 32) and SHIPPED.stat().st_size < 2e6

    def speakers(folder):
        lines = (
            line
            for f in (shared / "speech" / folder).glob("*/*.tsv")
            for line in f.read_text().splitlines()[1:]
        )
        return {harness.speaker_hash(line.split("\t")[0]) for line in lines}

    assert speakers("eval") & speakers("recognizer-training")
    assert set(models.speakers) <= speakers("recognizer-training") - speakers("eval")
    assert len(models.speakers) > 0.9 * len(speakers("recognizer-training") - speakers("eval"))


@pytest.fixture
def heard_de_4(project):
    """A saved recognizer that lists a test speaker among those it was trained on."""
    arrays = dict(np.load(SHIPPED))
    about = json.loads(str(arrays["about"])) | {"speakers": [harness.speaker_hash("de-4")]}
    np.savez(project.folder / "model.npz", **arrays | {"about": json.dumps(about)})
    rows = audio_rows(project.folder, labelled=False)
    return project.write(rows, front_end={"use": "upr", "model": "model.npz"}, systems={"lm": LM})


def test_it_is_never_scored_on_a_speaker_that_it_heard(heard_de_4):
    finished = heard_de_4.run()
    assert "was trained on their speakers: 3 utterances (de 3)" in finished.text
    assert set(finished.results["audit"]["dropped"]) == {"de-4-0", "de-4-1", "de-4-2"}
    assert not any(id.startswith("de-4") for id in finished.scores("lm"))


def test_a_damaged_model_file_is_named(heard_de_4):
    (heard_de_4.folder / "model.npz").write_text("no")
    assert "model.npz: not a saved recognizer" in heard_de_4.refused()
