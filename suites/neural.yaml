# Systems on Whisper, on the protocol of commonvoice.yaml. All hear the same 8 kHz audio. Use `best`.
#
#   pip install -e ".[neural]"
#   harness run suites/neural.yaml --corpus /path/to/folder-of-locales
name: neural
corpus: {use: commonvoice}
folds: 5  # three train, one dev, one test

systems:
  whisper-zero-shot:  # most of the run's time: it pads every clip to 30 s
    front_end: {use: whisper-languages, model: &whisper openai/whisper-tiny}
    back_end: whisper-choice
  whisper-embedding:
    front_end: {use: whisper-embedding, model: *whisper}
    back_end: {use: ridge, ridge: {tune: [0.3, 1, 3]}}
  whisper-weighted:
    front_end: {use: whisper-phones, model: *whisper}
    representation: weighted-subspace
    back_end: &klda {use: klda, ridge: {tune: [0.1, 0.3, 1, 3]}}
  mlp-frames:
    front_end: mlp-frames
    representation: frame-subspace
    back_end: *klda
  best: {fuse: [whisper-embedding, mlp-frames]}
  two-pass: {fuse: [whisper-embedding, whisper-weighted, mlp-frames]}  # runs the encoder twice
