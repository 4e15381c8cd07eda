"""Teach the network from Whisper on a Common Voice folder, and save it: `python -m harness_cnn.build`."""

import click
import numpy as np
import torch

import harness
from harness_acoustics import RATE, STATES
from harness_acoustics.build_command import build_command
from harness_cnn.examples import Teacher, taught_clips
from harness_cnn.model import CnnModel
from harness_cnn.training import train, with_axes
from harness_neural import WhisperEmbedding
from harness_neural.whisper import load_whisper
from harness_upr import align


def whisper_teacher(model: str) -> Teacher:
    whisper = load_whisper(WhisperEmbedding(model).checkpoint, "int8")
    return lambda samples: np.concatenate(whisper.frames(samples, RATE))


@click.option(
    "--model",
    default="openai/whisper-base",
    show_default=True,
    help="The teacher: a Hugging Face name, or a folder.",
)
@click.option("--epochs", type=click.IntRange(1), default=12, show_default=True)
@build_command
def main(clips: list[harness.Utterance], model: str, epochs: int) -> CnnModel:
    """Train on the Common Voice folder TRAINING and write OUT, for the option `network`."""
    teacher = whisper_teacher(model)
    data = align(clips)
    taught = taught_clips(data.clips, teacher)
    for epoch, (loss, network) in enumerate(train(taught, STATES * len(data.inventory), epochs), 1):
        click.echo(f"Epoch {epoch} of {epochs}: loss {loss:.3f}")
        weights = network.weights()
    return CnnModel(data.inventory, with_axes(weights, taught), model, data.speakers)


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # subnormal floats are very slow
    main()
