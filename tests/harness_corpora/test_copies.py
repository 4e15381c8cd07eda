"""Altered copies are tied to their originals."""

import json

import pytest

from harness_corpora import Folders, Kaldi, Lhotse, Manifest


def kaldi(write, speakers, originals="", **options):
    files = {
        "wav.scp": "".join(f"{id} {id}.wav\n" for id in speakers),
        "utt2lang": "".join(f"{id} en\n" for id in speakers),
        "utt2spk": "".join(f"{id} {speaker}\n" for id, speaker in speakers.items()),
        "utt2uniq": originals,
    }
    return ties(Kaldi(write(files), **options))


def ties(reader):
    corpus = reader.read()
    assert not corpus.problems
    return {u.id: (u.speaker, u.copy_of) for u in corpus.utterances}


@pytest.mark.parametrize("form", ["sp0.9-{}", "sp1.0-{}", "rev1-sp1.1-{}", "{}-babble", "{}_sp0.9"])
def test_a_marked_id_is_a_copy(write, form):
    copy = form.format("u")
    speakers = {copy: form.format("ann"), "u": "ann"}
    assert kaldi(write, speakers) == {"u": ("ann", None), copy: ("ann", "u")}
    assert kaldi(write, speakers, copies_by_name=False)[copy] == (form.format("ann"), None)


def test_utt2uniq_ties_any_names_through_a_chain(write):
    found = kaldi(write, {"a": "x", "b": "y", "u": "ann"}, "a b\nb u\nu u\n")
    assert found == {"a": ("ann", "u"), "b": ("ann", "u"), "u": ("ann", None)}


@pytest.mark.parametrize(("speeds", "first"), [("0.9 1.0 1.1", "1.0"), ("1.1 0.9", "0.9")])
def test_a_copy_stands_in_for_an_absent_original(write, speeds, first):
    speakers = {f"sp{speed}-u": f"sp{speed}-ann" for speed in speeds.split()}
    found = kaldi(write, speakers, "".join(f"{id} u\n" for id in speakers))
    assert found.pop(f"sp{first}-u") == ("ann", None)
    assert set(found.values()) == {("ann", f"sp{first}-u")}


def test_ids_that_only_look_marked(write):
    ids = ["call3", "call3_sp1", "sp1-call3", "radio-music", "crisp0.9-call3"]
    assert kaldi(write, dict.fromkeys(ids, "ann")) == dict.fromkeys(ids, ("ann", None))


def test_lhotses_cuts(write):
    def cut(id):
        span = {"id": id, "start": 0, "duration": 1}
        said = span | {"recording_id": id, "language": "en", "speaker": "ann"}
        recording = {"id": id, "sources": [{"type": "file", "source": f"{id}.wav"}]}
        return json.dumps(span | {"recording": recording, "supervisions": [said]})

    root = write({"cuts.jsonl": "\n".join(map(cut, ["u", "u_sp0.9", "u_sp1.1_vp0.5"]))})
    assert [original for _, original in ties(Lhotse(root)).values()] == [None, "u", "u"]


def test_a_copy_in_another_folder_and_format(write):
    root = write(dict.fromkeys(["en/ann/1.mp3", "en/more/1_sp0.9.wav", "de/jan/1.mp3"], ""))
    assert ties(Folders(root))["en/more/1_sp0.9.wav"] == ("ann", "en/ann/1.mp3")


def test_a_manifest_can_name_originals(write):
    root = write({"m.csv": "id,language,speaker,phones,copy_of\nu,en,ann,a,\nv,en,,i,u\n"})
    assert ties(Manifest(root)) == {"u": ("ann", None), "v": ("ann", "u")}
