# Núñez Cuadra and Calvo de Lara (2011): English against Spanish, from phone transcriptions.
#
#   harness run suites/articulatory.yaml --corpus /path/to/ogi     the licensed corpus
#   harness run suites/articulatory.yaml                           a synthetic stand-in
name: articulatory
corpus: {use: ogi, calls: labelled}
stand_in: {use: synthetic, languages: [english, spanish], stories_only: true, calls: [85, 20, 30]}
languages: [english, spanish]
front_end: transcripts

# Only the long stories are labelled, so dev's and test's are cut into segments under 10 s.
cut_at_pauses: 10
tune_folds: 10

conditions:
  all: {}
  under-3s: {max_seconds: 3}

systems:
  articulatory-svm:
    representation: articulatory-trigrams
    back_end: {use: trigram-svm, C: {tune: [0.3, 1]}, gamma: {tune: [0.1, 0.3, 1]}}
