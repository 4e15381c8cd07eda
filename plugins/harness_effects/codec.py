"""Telephone and internet codecs. The sound is truly encoded and decoded, by libsndfile or FFmpeg."""

import io
from dataclasses import dataclass
from typing import Literal

import numpy as np

import harness
from harness_effects.signals import resampled

NARROW_RATE, WIDE_RATE = 8_000, 16_000
TELEPHONE_HERTZ = (300, 3400)
SUBTYPES = {"mu-law": "ULAW", "a-law": "ALAW", "gsm": "GSM610"}


@dataclass(frozen=True)
class Encoder:
    name: str
    decoder: str
    format: str
    usual_kbps: int
    kbps: tuple[int, ...] | range


ENCODERS = {
    "opus": Encoder("libopus", "opus", "flt", 12, range(6, 257)),
    "mp3": Encoder("libmp3lame", "mp3float", "fltp", 24, (*range(8, 64, 8), *range(64, 161, 16))),
}


@dataclass
class Codec:
    """A codec has one sample rate, whatever the recording's. The sound keeps its length and timing."""

    name: Literal["mu-law", "a-law", "gsm", "opus", "mp3", "telephone"] = "mu-law"
    kbps: int | None = None

    def __post_init__(self) -> None:
        if self.kbps is None:
            return
        if self.name not in ENCODERS:
            raise harness.InputError(f"kbps is for opus and mp3, and not for {self.name}")
        if self.kbps not in (allowed := ENCODERS[self.name].kbps):
            listed = f"{allowed[0]} to {allowed[-1]}" if isinstance(allowed, range) else allowed
            raise harness.InputError(f"kbps for {self.name} may be {listed}, not {self.kbps}")

    def apply(self, samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
        own_rate = WIDE_RATE if self.name in ENCODERS else NARROW_RATE
        sent = resampled(samples, rate, own_rate).clip(-1, 1)
        if encoder := ENCODERS.get(self.name):
            heard, own_rate = _through_ffmpeg(sent, encoder, self.kbps or encoder.usual_kbps)
        elif self.name in SUBTYPES:
            heard = _through_libsndfile(sent, SUBTYPES[self.name])
        else:
            heard = _telephone_band(sent)
        return resampled(heard, own_rate, rate, len(samples))


def _telephone_band(samples: np.ndarray) -> np.ndarray:
    from scipy.signal import butter, sosfilt

    band = butter(8, TELEPHONE_HERTZ, "bandpass", fs=NARROW_RATE, output="sos")
    return sosfilt(band, samples).astype(np.float32)


def _through_libsndfile(samples: np.ndarray, subtype: str) -> np.ndarray:
    import soundfile

    file, integers = io.BytesIO(), np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16)
    soundfile.write(file, integers, NARROW_RATE, subtype, format="WAV")
    file.seek(0)
    return soundfile.read(file, len(samples), dtype="float32")[0]


def _through_ffmpeg(samples: np.ndarray, encoder: Encoder, kbps: int) -> tuple[np.ndarray, int]:
    """With the decoder's rate."""
    import av

    coder, decoder = av.Codec(encoder.name, "w").create(), av.Codec(encoder.decoder, "r").create()
    assert isinstance(coder, av.AudioCodecContext) and isinstance(decoder, av.AudioCodecContext)
    coder.sample_rate, coder.bit_rate, coder.format = WIDE_RATE, 1000 * kbps, encoder.format
    coder.layout = decoder.layout = "mono"
    frame = av.AudioFrame.from_ndarray(samples[None], encoder.format, "mono")
    frame.rate, frame.pts = WIDE_RATE, 0
    packets = coder.encode(frame) + coder.encode(None)
    # FFmpeg's containers cut off only part of an MP3's delay. So it gets bare bytes, and cuts none.
    frames = [f for packet in packets for f in decoder.decode(av.Packet(bytes(packet)))]
    rate, heard = frames[0].rate, np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return heard[-(packets[0].pts or 0) * rate // WIDE_RATE :], rate
