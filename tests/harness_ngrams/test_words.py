"""The front-end `words`, against scikit-learn's own analysers."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

import harness
from harness_ngrams import Words

TEXTS = {
    "arabic": ["ذهب الولد إلى المدرسة", "راح الولد عالمدرسة", "ذَهَبَ الولد", "إلى البيت راح"],
    "buckwalter": ["*hb Alwld <lY Almdrsp", "$w hAd >nA", "$w HAl Alwld", ">nA *hb {l|n"],
    "chinese": ["我们去学校", "他们去学校了", "我哋返學", "我们"],
    "tamil": ["நான் பள்ளிக்குப் போனேன்", "கொடு நான்", "பள்ளிக்குப் போ", "கோடு கொடு"],
}


def fitted(texts, **options):
    return Words(**options).fit([harness.Utterance("u", "x", words=text) for text in texts])


def vectors(stage, *texts):
    return stage.transform(texts).toarray()


@pytest.mark.parametrize("least", [1, 2])
@pytest.mark.parametrize("script", TEXTS)
def test_it_is_scikit_learns_tf_idf_learnt_on_training_alone(script, least):
    *train, new = TEXTS[script]
    train, scored = [*train, train[0]], [new, f"{train[1]} {train[1]}", *train]
    shared = {"lowercase": False, "sublinear_tf": least == 1, "min_df": least}
    words = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), **shared)
    characters = TfidfVectorizer(
        analyzer="char", preprocessor=" {} ".format, ngram_range=(1, 5), **shared
    )
    expected = np.hstack([v.fit(train).transform(scored).toarray() for v in (words, characters)])
    stage = fitted(train, min_utterances=least, sublinear=least == 1)
    found = vectors(stage, *scored)  # its columns are in another order
    np.testing.assert_allclose(np.sort(found), np.sort(expected), atol=1e-6)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-5)


@pytest.mark.parametrize(
    "pair", [("Sbr", "sbr"), (">mr", "<mr"), ("$Er", "Er"), ("கொடு", "கோடு"), ("می‌رود", "میرود")]
)
def test_case_punctuation_and_combining_marks_tell_words_apart(pair):
    np.testing.assert_array_equal(
        np.sort(vectors(fitted(pair, min_utterances=1, character_order=0), *pair), axis=0),
        [[0, 0], [1, 1]],
    )


@given(st.text("aé ệ한கொأA\u0301", min_size=1).filter(str.strip), st.booleans())
def test_how_a_text_was_stored_changes_nothing(text, lowercase):
    stage = fitted([unicodedata.normalize("NFD", text)], min_utterances=1, lowercase=lowercase)
    composed = unicodedata.normalize("NFC", text)
    spaced = "\u200f " + composed.replace(" ", "\u00a0\t")
    first, *others = vectors(stage, text, composed, spaced)
    assert (first > 0).all() and (first == others).all()


def test_lowercase_joins_the_cases():
    first, second = vectors(fitted(["Ab", "aB"], lowercase=True), "AB", "ab")
    assert first.any() and (first == second).all()


def test_an_empty_transcript_has_no_n_gram():
    assert not vectors(fitted(["a b", "a", ""]), "", " ").any()
    with pytest.raises(harness.InputError, match="Are they empty"):
        fitted(["", ""])


def test_speech_that_only_trains_recognizers_is_not_learnt_from():
    rows = [
        harness.Utterance("u", "x", words=w, split=s)
        for w, s in [("a", "train"), ("b", "recognizer")]
    ]
    assert vectors(Words(1, 0, 1).fit(rows), "a", "b").tolist() == [[1], [0]]


@pytest.mark.parametrize("stream", [None, "text", "asr"])
def test_it_keeps_the_contract(stream):
    harness.check_stage({"use": "words", "stream": stream})
