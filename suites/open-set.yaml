# Target languages, and others that a system must call unknown. Use `best`.
#
#   pip install -e ".[neural]"
#   harness run suites/open-set.yaml --corpus /path/to/targets --set out_of_set.root=/path/to/others
#
# If one folder has them all, name the others instead: --set "out_of_set=[br, cv, dv, kab, sl]"
name: open-set
corpus: {use: commonvoice}
out_of_set: {use: commonvoice}
folds: 5  # three train, one dev, one test

conditions:
  closed: {}
  open: {open_set: true}

systems:
  upr-subspace:  # as in commonvoice.yaml
    front_end: upr
    representation: {use: subspace, context: 1, rank: {tune: [20, 40]}, scale: {tune: [0.15, 0.3, 0.6]}}
    back_end: {use: klda, ridge: {tune: [0.3, 1, 3]}}
  whisper-zero-shot:
    front_end: {use: whisper-languages, model: openai/whisper-tiny}
    back_end: whisper-choice
  best:
    front_end: {use: whisper-summary, model: openai/whisper-small}
    back_end: guided-ridge
