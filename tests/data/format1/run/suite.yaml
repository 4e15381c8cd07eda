name: tones
corpus: {use: manifest, phn_rate: 16000, alphabet: auto, root: /data/tones/manifest.tsv}
test_corpus: null
plugins: []
seed: 0
overlap: stop
conditions:
  all: {}
  1s: {cut_seconds: 1.0}
published: []
systems:
  lm:
    front_end: {use: upr, train: auto, phones: 69, mixtures: 1, passes: 3, insertion_penalty: 0.0}
    representation:
    - {use: ngram-counts, order: 2, pauses: true}
    back_end:
      use: backoff-lm
      discount_up_to:
        tune: [1, 5]
  vsm:
    front_end: {use: upr, train: auto, phones: 69, mixtures: 1, passes: 3, insertion_penalty: 0.0}
    representation:
    - {use: tfidf-lsi, rank: 200, order: 2, sublinear: true, pauses: true}
    back_end: {use: svm, C: 1.0, gamma: 1.0, exact_up_to: 6000}
  subspace:
    front_end: {use: upr, train: auto, phones: 69, mixtures: 1, passes: 3, insertion_penalty: 0.0}
    representation:
    - {use: subspace, context: 1, rank: 5, scale: 0.3, pauses: true}
    back_end: {use: klda, ridge: 1.0, sigma: 0.3, exact_up_to: 6000}
  articulatory:
    front_end: {use: upr, train: auto, phones: 69, mixtures: 1, passes: 3, insertion_penalty: 0.0}
    representation:
    - {use: articulatory-trigrams, pauses: true}
    back_end: {use: trigram-svm, C: 1.0, gamma: 0.1, balanced: true, tolerance: 0.001}
  fused:
    fuse: [lm, subspace]
