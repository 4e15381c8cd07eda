"""What a reader finds decides a run's splits, figures and notes."""

import random
import shutil
from statistics import mean

import pytest
import soundfile
from scipy.signal import resample_poly

from builders import LM, VSM, phone_rows
from harness_corpora import CommonVoice


def test_speed_perturbed_copies_do_not_make_meaningless_labels_learnable(project, shared):
    clips = {u.speaker: u for u in CommonVoice(shared / "speech/eval/de").read().utterances}
    (data := project.folder / "data").mkdir()
    copies = {}
    for n, clip in enumerate(list(clips.values())[:60]):
        samples, rate = soundfile.read(clip.audio.path)
        for mark, hertz in {"": 8000, "sp0.9-": 8880, "sp1.1-": 7280}.items():
            soundfile.write(data / f"{mark}u{n}.wav", resample_poly(samples, hertz, rate), 8000)
            copies[f"{mark}u{n}"] = n

    def listing(name, value):
        (data / name).write_text("".join(f"{id} {value(id)}\n" for id in copies))

    def run(seed):
        languages = random.Random(seed).sample(["x", "y"] * 30, 60)
        listing("utt2lang", lambda id: languages[copies[id]])
        return project.run()

    listing("wav.scp", lambda id: f"{id}.wav")
    listing("utt2spk", lambda id: id.replace("u", "speaker"))
    listing("utt2uniq", lambda id: f"u{copies[id]}")
    corpus = {"use": "kaldi", "root": "data"}
    project.write(corpus=corpus, front_end="upr", folds=5, systems={"vsm": VSM})
    # On 60 clips, chance alone can take one draw of labels to 35%.
    runs = [run(seed) for seed in range(4)]
    assert mean(finished.row("vsm")["eer"] for finished in runs) > 0.38
    assert set(runs[0].scores("vsm")) == {f"u{n}" for n in range(60)}


def test_single_words_are_counted_in_the_suites_languages(project, shared):
    for locale, words in {"de": 2, "en": 3, "fr": 40}.items():
        source = shared / "speech/eval" / locale
        clips = {u.speaker: u.audio.path for u in CommonVoice(source).read().utterances}
        (folder := project.folder / "voice" / locale / "clips").mkdir(parents=True)
        lines = ["client_id\tpath\tsegment", *(f"s\t{n}\tBenchmark" for n in range(words))]
        for speaker, path in list(clips.items())[:6]:
            shutil.copy(path, folder)
            lines.append(f"{speaker}\t{path.name}\t")
        (folder.parent / "validated.tsv").write_text("\n".join(lines))
    corpus = {"use": "commonvoice", "root": "voice"}
    project.write(corpus=corpus, front_end="upr", languages=["de", "en"], systems={"lm": LM})
    (note,) = (note for note in project.run().results["corpus"]["notes"] if "single-word" in note)
    assert "5" in note and "45" not in note


def test_sorting_a_manifest_without_ids_changes_no_score(project):
    rows = [{k: v for k, v in row.items() if k != "id"} for row in phone_rows()]
    first = project.write(rows).run().scores("lm")
    again = project.write(sorted(rows, key=lambda row: row["phones"])).run().scores("lm")
    assert again == {id: pytest.approx(scores, abs=1e-3) for id, scores in first.items()}


def test_a_recognizers_phones_are_not_marked_as_made_by_hand(project):
    assert "NOT AUTOMATIC" in project.write().run().text
    automatic = {"use": "transcripts", "automatic": True}
    assert "NOT AUTOMATIC" not in project.write(front_end=automatic).run().text
