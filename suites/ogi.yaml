# Shih et al. (2012) on OGI-TS: their three systems, and the articulatory SVM on the same phones.
#
#   harness run suites/ogi.yaml --corpus /path/to/ogi     the licensed corpus
#   harness run suites/ogi.yaml                           a synthetic stand-in
name: ogi
corpus: {use: ogi}
stand_in: {use: synthetic, calls: [20, 8, 8]}  # the paper has [50, 20, 20]
front_end: {use: upr, phones: 69, mixtures: 32}

conditions:
  3s: {min_seconds: 2, max_seconds: 4}
  1-50s: {}

systems:
  upr-lm:
    representation: {use: ngram-counts, order: 2, pauses: {tune: [true, false]}}
    back_end: {use: backoff-lm, discount_up_to: 5}  # Katz's own limit
  upr-vsm:
    representation: {use: tfidf-lsi, rank: {tune: [100, 300]}, sublinear: {tune: [true, false]}}
    back_end: {use: svm, C: {tune: [1, 10]}, gamma: {tune: [0.3, 1]}}
  upr-subspace:
    representation: {use: subspace, context: 1, rank: {tune: [20, 40]}, scale: {tune: [0.15, 0.3, 0.6]}}
    back_end: {use: klda, ridge: {tune: [0.3, 1, 3]}}
  articulatory-svm:
    representation: articulatory-trigrams
    back_end: {use: trigram-svm, C: {tune: [0.3, 1]}, gamma: {tune: [0.1, 0.3]}}

# The paper's abstract and its section 4 give the same two figures to opposite conditions.
published:
  - {better: upr-subspace, worse: upr-vsm, condition: 3s, reduction: 0.3890, source: "Shih, section 4"}
  - {better: upr-subspace, worse: upr-vsm, condition: 3s, reduction: 0.2713, source: "Shih, abstract"}
  - {better: upr-subspace, worse: upr-vsm, condition: 1-50s, reduction: 0.2713, source: "Shih, section 4"}
  - {better: upr-subspace, worse: upr-vsm, condition: 1-50s, reduction: 0.3890, source: "Shih, abstract"}
