# Stronger baselines that need no torch, on the protocol of commonvoice.yaml. Use `best`.
#
#   harness run suites/extended.yaml --corpus /path/to/folder-of-locales
name: extended
corpus: {use: commonvoice}
front_end: upr
folds: 5  # three train, one dev, one test

systems:
  upr-vsm:  # as in commonvoice.yaml
    representation: {use: tfidf-lsi, rank: {tune: [100, 300]}, sublinear: {tune: [true, false]}}
    back_end: {use: svm, C: {tune: [1, 10]}, gamma: {tune: [0.3, 1]}}
  upr-tfllr:
    representation: &tfllr {use: tfllr, order: 3, scale: {tune: [0.5, 1]}}
    back_end: &linear {use: linear-svm, C: {tune: [0.3, 3]}}
  upr-weighted:
    representation: weighted-subspace
    back_end: &klda {use: klda, ridge: {tune: [0.1, 0.3, 1, 3]}}
  upr-weighted-svm:
    representation: weighted-subspace
    back_end: {use: subspace-svm, C: {tune: [0.3, 1, 3]}}
  mlp-tfllr:
    front_end: mlp-phones
    representation: *tfllr
    back_end: *linear
  mlp-weighted:
    front_end: mlp-phones
    representation: {use: weighted-subspace, standardise: true}
    back_end: *klda
  mlp-frames:
    front_end: mlp-frames
    representation: frame-subspace
    back_end: *klda
  cnn-frames:
    front_end: cnn-frames
    representation: frame-subspace
    back_end: *klda
  pprlm: {fuse: [upr-tfllr, mlp-tfllr]}
  best: {fuse: [cnn-frames, mlp-weighted]}
