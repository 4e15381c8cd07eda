"""Front-ends on pretrained networks. They need the extra `neural`."""

import harness
from harness_neural.audio_classifier import AudioClassifier
from harness_neural.ctc import CtcPhones
from harness_neural.encoder import Encoder
from harness_neural.guided_ridge import GuidedRidge
from harness_neural.speechbrain_classifier import SpeechBrainClassifier
from harness_neural.whisper_front_ends import (
    WhisperEmbedding,
    WhisperLanguages,
    WhisperPhones,
    WhisperSummary,
)
from harness_neural.zero_shot import WhisperChoice, ZeroShot

__all__ = [
    "AudioClassifier",
    "CtcPhones",
    "Encoder",
    "GuidedRidge",
    "SpeechBrainClassifier",
    "WhisperChoice",
    "WhisperEmbedding",
    "WhisperLanguages",
    "WhisperPhones",
    "WhisperSummary",
    "ZeroShot",
]


@harness.hookimpl
def harness_front_ends() -> dict[str, type[harness.FrontEnd]]:
    return {
        "audio-classifier": AudioClassifier,
        "ctc": CtcPhones,
        "encoder": Encoder,
        "speechbrain": SpeechBrainClassifier,
        "whisper-embedding": WhisperEmbedding,
        "whisper-languages": WhisperLanguages,
        "whisper-phones": WhisperPhones,
        "whisper-summary": WhisperSummary,
    }


@harness.hookimpl
def harness_back_ends() -> dict[str, type[harness.BackEnd]]:
    return {"guided-ridge": GuidedRidge, "whisper-choice": WhisperChoice, "zero-shot": ZeroShot}
