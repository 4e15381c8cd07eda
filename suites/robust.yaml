# Does the verdict hold in noise, in a room, on a mobile phone and on 2 s of speech? Use `best`.
#
#   pip install -e ".[neural]"
#   harness run suites/robust.yaml --corpus /path/to/folder-of-locales
#
# For another kind of corpus, add --set corpus.use=manifest, or the name of another reader.
name: robust
corpus: {use: commonvoice}
folds: 5  # three train, one dev, one test

conditions:
  clean: {}
  white: {effects: [{use: noise, kind: white, snr: 5}]}
  babble: {effects: [{use: noise, kind: babble, snr: 5}]}
  reverb: {effects: [{use: reverb, rt60: 0.5}]}
  gsm: {effects: [{use: codec, name: gsm}]}
  2s: {cut_seconds: 2}

systems:
  upr-subspace: &subspace  # as in commonvoice.yaml
    front_end: upr
    representation: {use: subspace, context: 1, rank: {tune: [20, 40]}, scale: {tune: [0.15, 0.3, 0.6]}}
    back_end: {use: klda, ridge: {tune: [0.3, 1, 3]}}
  upr-augmented:
    <<: *subspace
    augment: &rough  # one more copy, in a kind of noise that no condition has
      - [{use: reverb, rt60: [0.2, 0.8]}, {use: noise, kind: pink, snr: [0, 15]}]
  whisper-zero-shot:
    front_end: {use: whisper-languages, model: openai/whisper-tiny}
    back_end: whisper-choice
  best:
    augment: *rough
    front_end: {use: whisper-summary, model: openai/whisper-small}
    back_end: guided-ridge
