"""`harness score`, on the cases that other tools get wrong."""

import json
import re
import shutil

import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from scipy.special import expit, logsumexp, softmax

from builders import REPOSITORY, Finished, audio_rows, cli, phone_rows, write_rows
from score_runs import score_run


def scored(tmp_path, scores, key, *options, status=0):
    (tmp_path / "scores.txt").write_text(scores)
    (tmp_path / "key.txt").write_text(key)
    arguments = ("score", tmp_path / "scores.txt", "--key", tmp_path / "key.txt", *options)
    if status:
        return cli(*arguments, status=status).output
    (row,) = json.loads(cli(*arguments, "--json").stdout)
    return row, " ".join(cli(*arguments).output.split())


KEY = "a en\nb de\nc en\nd de\n"


@pytest.mark.parametrize(
    ("margins", "eer", "inverted"),
    [
        ([0, 0, 0, 0], 0.5, False),
        ([2, -3, 1, -1], 0, False),
        ([3, -3, -1, 1], 0.25, False),
        ([-2, 3, -1, 1], 0.5, True),
    ],
)
def test_a_matrix_and_kaldi_lines_give_the_right_eer(tmp_path, margins, eer, inverted):
    cells = list(zip("abcd", margins, strict=True))
    matrix = "id,EN,DE\n" + "".join(f"{id},{margin},0\n" for id, margin in cells)
    lines = "".join(f"en {id} {margin}\nde {id} 0\n" for id, margin in reversed(cells))
    for scores in (matrix, lines):
        row, text = scored(tmp_path, scores, KEY)
        assert row["eer"] == pytest.approx(eer) and ("look inverted" in text) == inverted


@pytest.mark.parametrize(
    ("last", "said"),
    [
        ("", "'d' has no scores"),
        ("d,nan,0\n", "'d', en"),
        ("d,,0\n", "'d', en"),
        ("d,1,0\nd,2,0\n", "'d' is scored a second time"),
    ],
)
def test_a_missing_repeated_or_nan_score_names_the_utterance(tmp_path, last, said):
    assert said in scored(tmp_path, f"id,en,de\na,1,0\nb,0,1\nc,1,0\n{last}", KEY, status=2)


def test_a_column_of_durations_is_no_language_and_one_of_na_is_missing(tmp_path):
    rows = "a,1,0,{0}\nb,0,1,{0}\nc,1,0,{0}\nd,0,1,{0}\n"
    assert scored(tmp_path, "id,en,de,duration\n" + rows.format(9), KEY)[0]["eer"] == 0
    french = KEY.replace("d de", "d fr")
    assert "'a', fr" in scored(tmp_path, "id,en,de,fr\n" + rows.format("NA"), french, status=2)


def test_a_language_with_no_scores_is_named(tmp_path):
    assert "'fr'" in scored(tmp_path, "id,en,de\na,1,0\nb,0,1\n", "a en\nb fr\n", status=2)


def test_the_sample_gives_nists_and_llrevals_values(shared):
    sample = shared / "samples" / "scores" / "synth6_loglik.tsv"
    (row,) = json.loads(cli("score", sample, "--key", sample, "--json").stdout)
    expected = {
        "cavg": 0.1670833,
        "min_cavg": 0.1594167,
        "eer": 0.1517857,
        "cllr": 0.5146103,
        "min_cllr": 0.4775807,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)


LANGUAGES = ["de", "en", "es", "fr", "it", "nl"]
TRUTH = np.arange(300) % 6
IDS = [f"u{n}" for n in range(300)]
_rng = np.random.default_rng(0)
SCORES = 2.5 * _rng.normal(2.5 * np.eye(6)[TRUTH]) + 3 * _rng.normal(size=(300, 1))
OTHERS = 2.5 * _rng.normal(size=(300, 20))
OTHER_NAMES = ["id", *(f"x{n}" for n in range(19))]
FRAMES = _rng.integers(100, 900, size=(300, 1))


def plain_llrs(scores):
    others = [np.delete(scores, column, axis=1) for column in range(scores.shape[1])]
    return scores - np.array([logsumexp(o, axis=1, b=1 / o.shape[1]) for o in others]).T


def oracle(llrs):
    is_target = TRUTH[:, None] == np.arange(llrs.shape[1])
    eer, cllr, _ = tarnon_2_eer_cllr_mincllr(llrs[is_target], llrs[~is_target])
    return pytest.approx((eer, cllr), abs=1e-4)


def wide(*blocks, names=LANGUAGES, first="id"):
    rows = zip(IDS, np.hstack(blocks).tolist(), strict=True)
    lines = [[first, *names], *([id, *map(repr, row)] for id, row in rows)]
    return "".join(",".join(line) + "\n" for line in lines)


def long(header, line):
    return header + "".join(
        line.format(id=id, language=language, score=SCORES[n, k], target=int(TRUTH[n] == k)) + "\n"
        for k, language in enumerate(LANGUAGES)
        for n, id in enumerate(IDS)
    )


def key_of(header, line):
    answers = SCORES.argmax(axis=1)
    return header + "".join(
        line.format(id=id, language=LANGUAGES[t], answer=LANGUAGES[a], speaker=n % 60) + "\n"
        for n, (id, t, a) in enumerate(zip(IDS, TRUTH, answers, strict=True))
    )


FULL_KEY = key_of("id,language,speaker\n", "{id},{language},s{speaker}")
POSTERIORS, WIDER = softmax(SCORES, axis=1), np.c_[SCORES, OTHERS]
MORE = [*LANGUAGES, *OTHER_NAMES]
FILES = {
    "confidence": wide(np.log(POSTERIORS), POSTERIORS.max(1)[:, None], names=[*LANGUAGES, "conf"]),
    "frames": wide(SCORES, FRAMES, names=[*LANGUAGES, "n_frames"]),
    "gaps in a spare column": wide(SCORES, FRAMES * np.nan, names=[*LANGUAGES, "snr"]),
    "more languages": wide(WIDER, names=MORE),
    "probability": wide(POSTERIORS),
    "probability in percent": wide(100 * POSTERIORS),
    "probability of more": wide(FRAMES, softmax(WIDER, axis=1), names=["frames", *MORE]),
    "probability with % signs": re.sub(r"(\.[\de-]+)", r"\1%", wide(100 * POSTERIORS)),
    "positive logits": wide(SCORES + 25),
    "far above 0": wide(SCORES + 10 * FRAMES),
    "centred": wide(SCORES - SCORES.mean(axis=1, keepdims=True)),
    "best at 0": wide(SCORES - SCORES.max(axis=1, keepdims=True)),
    "far below 0, with frames": wide(SCORES - 3000, FRAMES, names=[*LANGUAGES, "n_frames"]),
    "llr": wide(plain_llrs(SCORES)),
    "llr of more": wide(plain_llrs(WIDER), FRAMES, names=[*MORE, "frames"]),
    "llr with a total": wide(plain_llrs(SCORES)) + "Total,90,90,90,90,90,90\n",
    "probability with a failure": wide(POSTERIORS) + "lost,-1,-1,-1,-1,-1,-1\n",
    "pandas": wide(SCORES, first=""),
    "pandas with Indonesian": wide(WIDER, names=MORE, first=""),
    "long": long("id,language,llr\n", "{id},{language},{score}"),
    "long with targets": long("id,language,score,target\n", "{id},{language},{score},{target}"),
    "long with labels": long("utt,label,lang,score\n", "{id},{target},{language},{score}"),
    "long from pandas": long(",id,language,score\n", "7,{id},{language},{score}"),
    "lines": long("", "{language} {id}  {score}"),
    "decimal commas": wide(SCORES).replace(",", ";").replace(".", ","),
}


def figures(row):
    return row["eer"], row["cllr"]


@pytest.mark.parametrize("name", FILES)
def test_no_spare_column_scale_or_layout_changes_the_figures(tmp_path, name):
    row, text = scored(tmp_path, FILES[name], FULL_KEY)
    assert figures(row) == oracle(plain_llrs(SCORES))
    scale = name.split()[0] if name.startswith(("probability", "llr")) else "log-likelihood"
    words = {"probability": "probabilities", "llr": "log-likelihood ratios"}
    assert row["scale"] == scale and f"taken as {words.get(scale, 'natural-log')}" in text


def test_columns_that_the_key_never_names_are_listed_or_kept(tmp_path):
    row, text = scored(tmp_path, FILES["more languages"], FULL_KEY)
    assert row["left_out"] == OTHER_NAMES and ", ".join(OTHER_NAMES) in text
    row, _ = scored(tmp_path, FILES["more languages"], FULL_KEY, "--all-columns")
    assert figures(row) == oracle(plain_llrs(WIDER)) and row["left_out"] == []


def test_the_llrs_of_separate_detectors_are_measured_as_they_stand(tmp_path):
    row, _ = scored(tmp_path, wide(SCORES - 3), FULL_KEY, "--scale", "llr")
    assert figures(row) == oracle(SCORES - 3)
    assert row["eer_low"] < row["eer"] < row["eer_high"]


def test_the_llr_sample_gives_nists_closed_set_cost(shared, tmp_path):
    folder = shared / "samples" / "scores" / "open_set"
    lines = (folder / "key.txt").read_text().splitlines(keepends=True)
    key = "".join(line for line in lines if line.split()[1] not in ("french", "italian"))
    row, _ = scored(tmp_path, (folder / "llr_pairs.txt").read_text(), key, "--scale", "llr")
    assert row["cavg"] == pytest.approx(0.1351, abs=5e-5)


@pytest.mark.parametrize("total", [1, 100])
def test_probabilities_that_do_not_sum_up_need_their_scale_given(tmp_path, total):
    some = wide(total * softmax(WIDER, axis=1)[:, :6])
    assert "--scale" in scored(tmp_path, some, FULL_KEY, status=2)
    row, _ = scored(tmp_path, some, FULL_KEY, "--scale", "probability")
    assert figures(row) == oracle(plain_llrs(SCORES))


@pytest.mark.parametrize(
    ("scores", "scale", "llrs"),
    [
        (np.exp(SCORES), "probability", plain_llrs(SCORES)),
        (100 * expit(SCORES), "probability", plain_llrs(np.log(expit(SCORES)))),
        (plain_llrs(SCORES).clip(-5, 5), "llr", plain_llrs(SCORES).clip(-5, 5)),
    ],
    ids=["likelihoods", "percentages", "clipped"],
)
def test_scores_that_may_be_no_log_likelihoods_need_their_scale(tmp_path, scores, scale, llrs):
    assert "--scale" in scored(tmp_path, wide(scores), FULL_KEY, status=2)
    assert figures(scored(tmp_path, wide(scores), FULL_KEY, "--scale", scale)[0]) == oracle(llrs)


@pytest.mark.parametrize("delimiter", ",\t")
def test_two_opposite_columns_need_their_scale(tmp_path, delimiter):
    llrs = plain_llrs(SCORES[:, :2])[:, :1] * [1, -1]
    scores = wide(llrs, names=["de", "en"]).replace(",", delimiter)
    key = "".join(f"{id} {LANGUAGES[t]}\n" for id, t in zip(IDS, TRUTH, strict=True) if t < 2)
    assert "--scale" in scored(tmp_path, scores, key, status=2)
    targets = llrs[TRUTH < 2, TRUTH[TRUTH < 2]]
    _, cllr, _ = tarnon_2_eer_cllr_mincllr(targets, -targets)
    assert scored(tmp_path, scores, key, "--scale", "llr")[0]["cllr"] == pytest.approx(cllr)


def test_a_runs_scores_in_two_languages_need_no_scale(tmp_path):
    run = score_run(tmp_path / "run", {"a": 1}, ("de", "en")).folder
    assert_same_figures(score_json(run / "scores/a.tsv", run / "key.tsv"), run, "a")
    copies = [shutil.copy(run / name, tmp_path) for name in ("scores/a.tsv", "key.tsv")]
    assert_same_figures(score_json(*copies), run, "a")


def test_a_suite_asks_for_the_scale_of_opposite_columns_only_if_it_cannot_calibrate(project):
    rows = phone_rows(languages=("de", "en"))
    llrs = [{"id": row["id"], "de": n % 7 - 3, "en": 3 - n % 7} for n, row in enumerate(rows)]
    theirs = write_rows(project.folder / "theirs.tsv", llrs)
    run = project.write(rows, systems={"theirs": {"scores": "theirs.tsv"}}).run().folder
    own = shutil.copytree(run, project.folder / "earlier") / "scores" / "theirs.tsv"
    tested = {line.split()[0] for line in own.read_text().splitlines()}
    write_rows(theirs, [row for row in llrs if row["id"] in tested])
    assert "Give the scale" in " ".join(project.refused().split())
    project.write(rows, systems={"ours": {"scores": str(own)}}).run()


def test_percent_signs_with_decimal_commas(tmp_path):
    scores = "id;en;de\na;98,600 %;1,400 %\nb;20%;80%\nc;60%;40%\nd;0,5%;99,5%\n"
    row, _ = scored(tmp_path, scores, KEY)
    assert row["cllr"] == pytest.approx(-np.log2([0.986, 0.8, 0.6, 0.995]).mean())


def test_probabilities_rounded_to_zero_give_finite_figures_and_a_note(tmp_path):
    row, text = scored(tmp_path, wide(POSTERIORS.round(2)), FULL_KEY)
    assert figures(row) == oracle(plain_llrs(np.log(POSTERIORS.round(2).clip(0.005))))
    assert "0 was taken as 0.005" in text


def test_a_negative_number_is_no_probability(tmp_path):
    said = scored(tmp_path, wide(SCORES), FULL_KEY, "--scale", "probability", status=2)
    assert "cannot be a probability" in said


@pytest.mark.parametrize(
    ("header", "line", "said"),
    [
        ("id,language,score,target", "{id},{language},,{target}", "one column must be the score"),
        ("id,model,score", "{id},{language},{score}", "no 'language' column"),
    ],
)
def test_trials_without_a_score_or_a_language_are_refused(tmp_path, header, line, said):
    assert said in scored(tmp_path, long(f"{header}\n", line), FULL_KEY, status=2)


def test_two_columns_that_could_be_the_score_are_named(tmp_path):
    both = long("id,language,raw,normed\n", "{id},{language},{score},{score}")
    assert "raw, normed" in scored(tmp_path, both, FULL_KEY, status=2)


@pytest.mark.parametrize(
    ("key", "unit"),
    [
        (key_of("segmentid\tlanguage_code\n", "{id}\t{language}"), "utterances"),
        (key_of("id\ttrue_lang\n", "{id}\t{language}"), "utterances"),
        (key_of(",language,client_id\n", "{id},{language},{speaker}"), "speakers"),
        (key_of("id,lang,truth,Speaker ID\n", "{id},{language},{language},{speaker}"), "speakers"),
        (FILES["long with targets"], "utterances"),
        (
            re.sub("0$", "nontarget", long("", "{language} {id} {target}"), flags=re.M).replace(
                " 1\n", " target\n"
            ),
            "utterances",
        ),
    ],
    ids=["nist", "true_lang", "pandas", "twice", "trials", "olr"],
)
def test_keys_as_other_tools_write_them(tmp_path, key, unit):
    row, text = scored(tmp_path, wide(SCORES), key)
    assert figures(row) == oracle(plain_llrs(SCORES)) and f"bootstrap over {unit}" in text


@pytest.mark.parametrize(
    "name", ["truth", "true_language", "target", "gold", "gt", "expected", "y"]
)
def test_two_columns_that_could_be_the_truth_are_named(tmp_path, name):
    key = key_of(f"id,language,{name}\n", "{id},{answer},{language}")
    assert f"'language' and '{name}'" in scored(tmp_path, wide(SCORES), key, status=2)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("id,predicted,language", "{id},{answer},{language}"),
        ("id,other,truth", "{id},{answer},{language}"),
        ("id,language,gt,remark", "{id},{language},{language},"),
    ],
)
def test_a_second_column_of_languages_that_leaves_no_doubt(tmp_path, header, line):
    row, _ = scored(tmp_path, wide(SCORES), key_of(f"{header}\n", line))
    assert figures(row) == oracle(plain_llrs(SCORES))


def test_repeating_a_speakers_utterances_does_not_narrow_the_interval(tmp_path):
    def width(copies):
        """Each of 60 speakers has one utterance, listed under several ids."""
        rows = [(f"u{n}-{copy}", n) for n in range(60) for copy in range(copies)]
        scores = "".join(f"{id},{margins[n]},0\n" for id, n in rows)
        key = "".join(f"{id},{LANGUAGES[n % 2]},s{n}\n" for id, n in rows)
        row, _ = scored(tmp_path, "id,de,en\n" + scores, "id,language,speaker\n" + key)
        return row["eer_high"] - row["eer_low"]

    margins = np.random.default_rng(1).normal(np.tile([1, -1], 30))
    assert width(20) == pytest.approx(width(1), rel=0.2)


@pytest.fixture
def old_run(tmp_path):
    """A run in format 1, with a condition of cut segments."""
    return shutil.copytree(REPOSITORY / "tests/data/format1/run", tmp_path / "old")


def score_json(scores, key):
    return json.loads(cli("score", scores, "--key", key, "--json").stdout)


def assert_same_figures(found, folder, system):
    expected = [row for row in Finished(folder).results["results"] if row["system"] == system]
    assert [row["condition"] for row in found] == [row["condition"] for row in expected]
    for name in ("utterances", "eer", "eer_low", "eer_high", "cavg", "cllr", "error_rate"):
        assert [row[name] for row in found] == pytest.approx([row[name] for row in expected])


def test_an_old_runs_files_give_its_figures_by_condition_even_when_copied(old_run, tmp_path):
    scores, key = old_run / "scores" / "lm.tsv", old_run / "key.tsv"
    assert_same_figures(score_json(scores, key), old_run, "lm")
    copies = (shutil.copy(path, tmp_path) for path in (scores, key))
    assert_same_figures(score_json(*copies), old_run, "lm")


def test_a_runs_files_give_its_figures_and_marks_whatever_its_languages_are_called(project):
    rows = audio_rows(project.folder, languages=("dur", "speaker", "id", "language"))
    conditions = {"all": {}, "short": {"max_seconds": 2.7}, "cut": {"cut_seconds": 1}}
    run = project.write(rows, conditions=conditions).run()
    found = score_json(run.folder / "scores" / "lm.tsv", run.folder / "key.tsv")
    assert_same_figures(found, run.folder, "lm")
    assert found[0]["marks"] == ["NOT AUTOMATIC"]
    dev = cli("score", run.folder / "dev/scores/lm.tsv", "--key", run.folder / "dev/key.tsv")
    assert "(DEV ONLY, NOT AUTOMATIC)" in " ".join(dev.output.split())


@pytest.mark.parametrize("name", ["key.tsv", "trials.tsv", "scores/lm.tsv", "phones.tsv"])
@pytest.mark.parametrize("at_line_end", [False, True])
def test_a_cut_off_run_file_is_named(old_run, tmp_path, name, at_line_end):
    whole = (old_run / name).read_bytes()
    (old_run / name).write_bytes(
        b"".join(whole.splitlines(True)[:5]) if at_line_end else whole[:-3]
    )
    for command in (
        ["score", old_run / "scores/lm.tsv", "--key", old_run / "key.tsv"],
        ["report", old_run, "--out", tmp_path / "out"],
    ):
        assert re.search(rf"{name}(:\d+)?: the file is cut off", cli(*command, status=2).output)


@pytest.mark.parametrize(
    ("column", "name", "resampled"),
    [
        ("Speaker No.", "s{}", "speakers."),
        ("spk", "unknown", "utterances, as there are no speaker"),
    ],
)
def test_a_keys_speakers_are_read_as_a_manifests_are(tmp_path, column, name, resampled):
    key = [{"id": n, "language": "ab"[n % 2], column: name.format(n % 10)} for n in range(40)]
    scores = [{"id": n, "a": n % 7 - 3, "b": n % 2} for n in range(40)]
    files = write_rows(tmp_path / "s.tsv", scores), "--key", write_rows(tmp_path / "k.tsv", key)
    assert f"bootstrap over {resampled}" in " ".join(cli("score", *files).output.split())


def test_whole_utterances_scores_meet_the_key_of_a_run_that_also_cut_segments(project):
    rows = audio_rows(project.folder)
    whole = project.write(rows).run()
    cut = project.write(rows, conditions={"all": {}, "1s": {"cut_seconds": 1}}).run()
    theirs = shutil.copy(whole.folder / "scores" / "lm.tsv", project.folder)
    (row,) = json.loads(cli("score", theirs, "--key", cut.folder / "key.tsv", "--json").stdout)
    assert (row["condition"], row["cllr"]) == ("all", pytest.approx(whole.row("lm")["cllr"]))
