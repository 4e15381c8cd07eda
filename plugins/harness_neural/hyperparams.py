"""SpeechBrain's hyperparams.yaml, read as data. SpeechBrain's own reader calls whatever it names."""

import pydoc
import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import yaml

_MODELS = "speechbrain.lobes.models"
_ACTIVATIONS = ("ELU", "GELU", "LeakyReLU", "PReLU", "ReLU", "Sigmoid", "SiLU", "Tanh")
ALLOWED = {
    "speechbrain.lobes.features.Fbank",
    "speechbrain.lobes.features.MFCC",
    "speechbrain.processing.features.InputNormalization",
    f"{_MODELS}.ECAPA_TDNN.ECAPA_TDNN",
    f"{_MODELS}.ECAPA_TDNN.Classifier",
    f"{_MODELS}.Xvector.Xvector",
    f"{_MODELS}.Xvector.Classifier",
    *(f"torch.nn.{name}" for name in _ACTIVATIONS),
}
"""Named one by one, since other modules of these libraries load files or fetch code."""


@dataclass(eq=False)
class Tagged:
    """Such as `!new:` and a class's name, with its arguments."""

    tag: str
    value: Any


class _Loader(yaml.SafeLoader):
    def tagged(self, tag: str, node: Any) -> Tagged:
        if isinstance(node, yaml.MappingNode):
            return Tagged(tag, self.construct_mapping(node, deep=True))
        if isinstance(node, yaml.SequenceNode):
            return Tagged(tag, self.construct_sequence(node, deep=True))
        return Tagged(tag, node.value)


_Loader.add_multi_constructor("!", _Loader.tagged)


class Hyperparams:
    """Raises `ValueError` for whatever is wrong with the file."""

    def __init__(self, text: str) -> None:
        try:
            self._top = yaml.load(text, _Loader)
        except yaml.YAMLError as error:
            raise ValueError(f"hyperparams.yaml: {' '.join(str(error).split())}") from None

    def get(self, *keys: str) -> Any:
        """What is under these keys, with references followed; None if it is absent."""
        found = self._top
        for key in keys:
            inside = found.value if isinstance(found, Tagged) else found
            found = self._followed(inside.get(key)) if isinstance(inside, dict) else None
        return found

    def check(self, value: Any) -> None:
        """That `build` would make only what is allowed."""
        self._walk(value, False)

    def build(self, value: Any) -> Any:
        return self._walk(value, True)

    def _walk(self, value: Any, makes: bool, depth: int = 0) -> Any:
        if depth > 10:
            raise ValueError("a part of hyperparams.yaml holds itself")
        value = self._followed(value)
        if isinstance(value, list):
            return [self._walk(item, makes, depth + 1) for item in value]
        if isinstance(value, dict):
            return {key: self._walk(item, makes, depth + 1) for key, item in value.items()}
        if not isinstance(value, Tagged):
            return value
        verb, _, name = value.tag.partition(":")
        if verb not in ("new", "name") or name not in ALLOWED:
            raise ValueError(
                f"hyperparams.yaml asks for !{value.tag}. No code of a checkpoint's is run, so only"
                " SpeechBrain's own ECAPA and x-vector networks load"
            )
        given = self._walk(value.value or {}, makes, depth + 1)
        return _made(verb, name, given) if makes else None

    def _followed(self, value: Any, depth: int = 0) -> Any:
        """`!ref <key>` is that key's value. Inside a longer text, it is that value's text."""
        if not (isinstance(value, Tagged) and value.tag == "ref"):
            return value

        def referred(match: re.Match[str]) -> Any:
            if match[1] not in self._top or depth > 10:
                raise ValueError(f"hyperparams.yaml has no value for {match[0]}")
            return self._followed(self._top[match[1]], depth + 1)

        if whole := re.fullmatch("<([^>]*)>", str(value.value)):
            return referred(whole)
        return re.sub("<([^>]*)>", lambda match: str(referred(match)), str(value.value))


def _made(verb: str, name: str, given: Any) -> Any:
    """`!new:` makes an instance, and `!name:` a function that makes one."""
    cls: Any = pydoc.locate(name)
    make = partial(cls, **given) if isinstance(given, dict) else partial(cls, *given)
    try:
        return make() if verb == "new" else make
    except TypeError as error:
        raise ValueError(f"hyperparams.yaml gives {name} wrong arguments: {error}") from None
