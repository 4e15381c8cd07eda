import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from builders import LANGUAGES, phones, speak
from harness_ngrams import TfidfLsi


@pytest.mark.parametrize("sublinear", [True, False])
@pytest.mark.parametrize("rank", [5, 500])
def test_vectors_are_scikit_learns_tfidf_under_an_exact_svd(sublinear, rank):
    rng = np.random.default_rng(0)
    utterances = [phones(speak(language, rng, 80)) for language in LANGUAGES * 10]
    texts = [" ".join(u.symbols) for u in utterances]
    tfidf = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=sublinear).fit(
        texts[:24]
    )
    directions = np.linalg.svd(tfidf.transform(texts[:24]).toarray(), full_matrices=False)[2][:rank]
    expected = normalize(tfidf.transform(texts) @ directions.T)
    found = TfidfLsi(rank, sublinear=sublinear).fit(utterances[:24], None).transform(utterances)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=5e-3)
