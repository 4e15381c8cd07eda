# The four systems on a Common Voice folder, at 8 kHz, with the shipped phone recognizer.
#
#   harness run suites/commonvoice.yaml --corpus /path/to/folder-of-locales
name: commonvoice
corpus: {use: commonvoice}
front_end: upr
folds: 5  # three train, one dev, one test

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
