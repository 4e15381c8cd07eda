"""Speakers and splits, under the names and spellings that real corpora give them."""

import hashlib

import pytest

from builders import phone_rows, write_rows
from harness import InputError
from harness_corpora import CommonVoice, Folders, Kaldi, Manifest


@pytest.fixture
def read(tmp_path):
    def corpus(columns, **options):
        rows = [
            dict(zip(columns, cells, strict=True)) | {"phones": "a"}
            for cells in zip(*columns.values(), strict=True)
        ]
        for row in rows:
            row.setdefault("language", "en")
        return Manifest(write_rows(tmp_path / "calls.tsv", rows), **options).read()

    return corpus


def speakers(corpus):
    return [u.speaker for u in corpus.utterances]


@pytest.mark.parametrize(
    "name",
    ["speaker_id", "Speaker ID", "SpeakerId", "spk", "spkr", "spk-id", "client_id", "talker"],
)
def test_speakers_under_the_usual_names(read, name):
    corpus = read({name: ["ann", "bo", "ann"], "speaker_age": [1, 2, 3]})
    assert speakers(corpus) == ["ann", "bo", "ann"]
    assert f"column '{name}' gave each utterance's speaker" in " ".join(corpus.notes)


def test_a_run_is_the_same_under_either_name(project):
    rows = [{k: v for k, v in row.items() if k != "split"} for row in phone_rows()]
    plain = project.write(rows).run().scores("lm")
    renamed = [{k.replace("speaker", "speaker_id"): v for k, v in row.items()} for row in rows]
    assert project.write(renamed).run().scores("lm") == plain


def test_a_vague_name_counts_only_where_there_is_no_sure_one(read):
    assert speakers(read({"subject": ["a", "b"]})) == ["a", "b"]
    assert speakers(read({"subject": ["news", "news"], "spk": ["a", "b"]})) == ["a", "b"]


def test_two_columns_of_speakers_must_group_the_rows_alike(read):
    assert speakers(read({"speaker_id": [7, 8, 7], "speaker": ["a", "b", "a"]})) == list("aba")
    columns = {"speaker": ["a", "b", "a"], "client_id": ["x", "y", "y"]}
    with pytest.raises(InputError, match=r":4: .*'speaker' and 'client_id'.*`speaker_column`"):
        read(columns)
    assert speakers(read(columns, speaker_column="client_id")) == list("xyy")
    assert speakers(read(columns, speaker_column="none")) == [None] * 3
    with pytest.raises(InputError, match="`speaker_column` is 'who', but the header has: speaker"):
        read(columns, speaker_column="who")


@pytest.mark.parametrize("name", ["subset", "Set", "partition", "data_split", "fold"])
def test_splits_under_the_usual_names(read, name):
    corpus = read({name: ["Train", "valid", "test"]})
    assert [u.split for u in corpus.utterances] == ["train", "dev", "test"]


def test_columns_that_are_only_named_like_splits(read):
    corpus = read({"subset": ["read", "free"], "fold": [1, 2], "group": ["control", "test"]})
    assert [u.split for u in corpus.utterances] == [None, None] and not corpus.problems


def test_two_columns_of_splits_must_agree(read):
    columns = {"split": ["train", "dev"], "subset": ["training", "test"]}
    with pytest.raises(InputError, match=r":3: .*'split' and 'subset'.*`split_column`"):
        read(columns)
    assert read(columns, split_column="subset").utterances[1].split == "test"


def test_placeholders_are_no_speaker(read):
    absent = ["unknown", "Unknown", "n/a", "N/A", "-", "?", "NA", "nan", "None", "<unk>", "-1"]
    names = ["Na", "Nan", "0", "unknown7", "李"]
    assert speakers(read({"speaker": absent + names})) == [None] * len(absent) + names
    assert speakers(read({"speaker": absent}, exact_speakers=True)) == absent


@pytest.mark.parametrize(
    "names", [["S0_1", "s0_1", "s0_1."], ["007", "7", "7.0"], ["Ann Lee", "ann_lee", "Ann Lee*"]]
)
def test_a_speaker_spelt_in_several_ways_is_refused(read, names):
    (problem,) = read({"speaker": [*names, "s1_11", "s11_1", "70"]}).problems
    assert all(f"'{name}'" in problem for name in names) and "exact_speakers" in problem
    exact = read({"speaker": names}, exact_speakers=True)
    assert speakers(exact) == names and not exact.problems


def test_a_run_stops_on_a_speaker_spelt_in_two_ways(project):
    rows = phone_rows()
    rows[0] |= {"speaker": "DE-0", "split": "test"}
    message = project.write(rows).refused()
    assert "'DE-0'" in message and "'de-0'" in message


@pytest.mark.parametrize(
    ("reader", "files"),
    [
        (Folders, {"en/Ann/1.wav": "", "de/ann/2.wav": ""}),
        (Kaldi, {"wav.scp": "1 a\n2 b", "utt2lang": "1 en\n2 en", "utt2spk": "1 Ann\n2 ann"}),
        (CommonVoice, {"en/validated.tsv": "client_id\tpath\nAnn\t1\nann\t2\n"}),
    ],
)
def test_other_readers_check_spellings_too(write, reader, files):
    (problem,) = reader(write(files)).read().problems
    assert "'Ann'" in problem and "'ann'" in problem


def test_the_ids_of_videos_may_differ_by_case_alone(write):
    videos = ["7hqy7_ah-Ma", "7hqy7_ah-mA"]
    corpus = Folders(write({f"en/{v}__U__S1---01.0-09.0.wav": "" for v in videos})).read()
    assert speakers(corpus) == videos and not corpus.problems


@pytest.mark.parametrize(("column", "form"), [("id", "{}"), ("path", "audio/{}.wav")])
def test_speakers_that_repeat_the_utterances_names_are_unknown(read, column, form):
    names = [f"u{n}" for n in range(12)]
    columns = {column: list(map(form.format, names)), "speaker": names}
    assert speakers(read(columns)) == [None] * 12
    assert speakers(read(columns, exact_speakers=True)) == names


@pytest.mark.parametrize("form", ["{}", "spk_{}", "S{}-spk", "{}.wav"])
@pytest.mark.parametrize(("language", "count"), [("en", 12), ("de", 4)])
def test_speakers_built_from_ids_are_unknown_beside_real_ones(read, form, language, count):
    ids = [f"u{n}" for n in range(20 + count)]
    real = ["u0", "u0", *"abcdefghijklmnopqr"]
    names = real + [form.format(id) for id in ids[20:]]
    corpus = read({"id": ids, "speaker": names, "language": ["en"] * 20 + [language] * count})
    assert speakers(corpus) == real + [None] * count


@pytest.mark.parametrize("form", ["{name}-001", "{name}.001", "{name}/1.wav", "{n}"])
def test_real_speakers_of_one_clip_stay_named(read, form):
    names = [hashlib.sha512(bytes([n])).hexdigest() for n in range(40)]
    ids = [form.format(name=name, n=n) for n, name in enumerate(names)]
    assert speakers(read({"id": ids, "speaker": names})) == names


def test_files_that_are_named_after_their_speakers_leave_them_named(read):
    names = [f"s{n}" for n in range(12)] + ["ann", "bob"] * 8
    ids = [f"{name}-{n}" for n, name in enumerate(names)]
    columns = {"id": ids, "speaker": names, "path": [f"{name}.wav" for name in names]}
    assert speakers(read(columns)) == names


def test_other_speakers_of_one_utterance_each_are_kept_and_noted(read):
    names = [f"s{n}" for n in range(12)]
    corpus = read({"speaker": names})
    assert speakers(corpus) == names and "No speaker has two utterances" in corpus.notes[-1]
