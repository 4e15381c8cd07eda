# Systems on Whisper, on the protocol of commonvoice.yaml. All hear the same 8 kHz audio.
# Use `best`, or `fast` where there is a great deal of sound.
#
#   pip install -e ".[neural]"
#   harness run suites/neural.yaml --corpus /path/to/folder-of-locales
name: neural
corpus: {use: commonvoice}
folds: 5  # three train, one dev, one test

systems:
  whisper-zero-shot:  # most of the run's time: it pads every clip to 30 s
    front_end: {use: whisper-languages, model: openai/whisper-tiny}
    back_end: whisper-choice
  whisper-embedding:
    front_end: {use: whisper-embedding, model: openai/whisper-tiny}
    back_end: {use: ridge, ridge: {tune: [0.3, 1, 3]}}
  fast:
    front_end: {use: whisper-summary, model: openai/whisper-tiny, tempo: 1.2}
    back_end: guided-ridge
  best:
    front_end: {use: whisper-summary, model: openai/whisper-small}
    back_end: guided-ridge
