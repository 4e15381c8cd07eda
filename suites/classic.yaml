# The papers' best system beside i-vectors, x-vectors and ECAPA, on the protocol of commonvoice.yaml.
# Those three learn from the corpus alone. Use `best`.
#
#   pip install -e ".[neural]"
#   harness run suites/classic.yaml --corpus /path/to/folder-of-locales
#
# The networks' epochs and crops suit an hour of speech on a processor. Their width follows the corpus.
name: classic
corpus: {use: commonvoice}
folds: 5  # three train, one dev, one test

systems:
  upr-subspace:  # as in commonvoice.yaml
    front_end: upr
    representation: {use: subspace, context: 1, rank: {tune: [20, 40]}, scale: {tune: [0.15, 0.3, 0.6]}}
    back_end: {use: klda, ridge: {tune: [0.3, 1, 3]}}
  i-vector:
    front_end: {use: mfcc, shifted_deltas: 7-1-3-7, deltas: 1, lowest_hertz: 20}
    representation: i-vector
    back_end: {use: gaussian, shrinkage: {tune: [auto, 0.5]}}
  x-vector: &network
    augment: [[{use: speed, factor: [0.85, 0.95]}], [{use: speed, factor: [1.05, 1.15]}]]
    front_end: {use: filterbank, filters: 24, drop_below: 30}
    representation: {use: x-vector, epochs: 15, crop: 100, batch_size: 16}
    back_end: {use: gaussian, shrinkage: 0.7}
  ecapa:
    <<: *network
    representation: {use: ecapa, epochs: 9, crop: 100}
  best: {fuse: [upr-subspace, i-vector, x-vector, ecapa]}
