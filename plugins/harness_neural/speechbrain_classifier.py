"""A language classifier of SpeechBrain's, such as its VoxLingua107 ECAPA: scores or an embedding."""

import ast
import pickle
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any, ClassVar, Literal

import numpy as np

from harness_neural.audio_parts import LONGEST_PART, log_posteriors, parts
from harness_neural.pretrained import (
    Checkpoint,
    ModelFrontEnd,
    device,
    file_of,
    loading,
    one_thread,
)

STEPS = ("compute_features", "mean_var_norm", "embedding_model", "classifier")
"""The modules of SpeechBrain's `EncoderClassifier`, in order."""


@dataclass
class SpeechBrainClassifier(ModelFrontEnd):
    """Each clip goes through the network alone."""

    gives: ClassVar[str] = "vectors"
    requires: ClassVar[tuple[str, ...]] = ("speechbrain", *ModelFrontEnd.requires)
    extra: ClassVar[str] = "speechbrain"
    main_file: ClassVar[str] = "hyperparams.yaml"

    model: str = "speechbrain/lang-id-voxlingua107-ecapa"
    """A name on Hugging Face."""
    output: Literal["scores", "embedding"] = "scores"
    """Log-posteriors in the order of `score_labels`, or what the classifier makes them from."""

    def check_before_run(self, languages: list[str]) -> None:
        checkpoint = self.checkpoint
        with loading(checkpoint.source):
            _Layout(checkpoint).modules(self._steps)
        self.score_labels()

    def score_labels(self) -> list[str] | None:
        if self.output != "scores":
            return None
        checkpoint = self.checkpoint
        with loading(checkpoint.source):
            return _Layout(checkpoint).labels()

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        import torch

        features, normalise, embed, *classifier = _load(self.checkpoint, self._steps)
        rate, whole = features.compute_STFT.sample_rate, torch.ones(1, device=device())

        def vector(part: np.ndarray) -> np.ndarray:
            frames = features(torch.from_numpy(part)[None].to(whole.device))
            found = embed(normalise(frames, whole), whole)
            return (classifier[0](found) if classifier else found).flatten().cpu().numpy()

        vectors = []
        for samples in signals:
            each = [vector(part) for part in parts(samples, self.sample_rate, rate, LONGEST_PART)]
            vectors.append(log_posteriors(each) if classifier else np.mean(each, axis=0))
        return vectors

    @property
    def _steps(self) -> tuple[str, ...]:
        return STEPS if self.output == "scores" else STEPS[:-1]


class _Layout:
    """What a checkpoint's hyperparams.yaml says of its modules and files."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        from harness_neural.hyperparams import Hyperparams

        self._checkpoint = checkpoint
        path = file_of(checkpoint, SpeechBrainClassifier.main_file)
        self.settings = Hyperparams(path.read_text(encoding="utf-8"))

    def modules(self, steps: Sequence[str]) -> dict[str, Any]:
        """As they are written: checked, and not yet made."""
        modules = {step: self.settings.get("modules", step) for step in steps}
        for step, module in modules.items():
            if not getattr(module, "tag", None):
                raise ValueError(f"hyperparams.yaml has no {step} among its modules")
            self.settings.check(module)
        return modules

    def file(self, written: Any) -> Path | None:
        """Its file, if the pretrainer loads it. That is the checkpoint's own, whatever its path says."""
        for key in self.settings.get("pretrainer", "loadables") or ():
            if self.settings.get("pretrainer", "loadables", key) is written:
                # SpeechBrain's downloads are under the second name.
                given = [self.settings.get("pretrainer", "paths", key), f"{key}.ckpt"]
                names = [PureWindowsPath(str(path)).name for path in given if path]
                there = {name for name, *_ in self._checkpoint.files}
                return file_of(self._checkpoint, next((n for n in names if n in there), names[0]))
        return None

    def labels(self) -> list[str]:
        """From lines such as `'th: Thai' => 94`, which a line of `=` ends."""
        if not (path := self.file(self.settings.get("label_encoder"))):
            raise ValueError("hyperparams.yaml names no file of labels")
        lines = path.read_text(encoding="utf-8").splitlines()
        pairs = [line.rpartition(" => ") for line in takewhile(lambda line: line.strip("="), lines)]
        try:
            found = {int(column): str(ast.literal_eval(label)) for label, _, column in pairs}
            return [found[column] for column in range(len(pairs))]
        except KeyError, SyntaxError, ValueError:
            raise ValueError(f"{path.name} is no list of labels, numbered from 0") from None


@cache
def _load(checkpoint: Checkpoint, steps: tuple[str, ...]) -> list[Any]:
    import torch

    _import_speechbrain()
    modules = []
    # A module begins with random weights. A run would take those draws for the stage's own.
    with loading(checkpoint.source), torch.random.fork_rng([]):
        layout = _Layout(checkpoint)
        for step, written in layout.modules(steps).items():
            module = layout.settings.build(written)
            learnt = any(weights.requires_grad for weights in module.parameters())
            if learnt or getattr(module, "norm_type", None) == "global":
                if not (path := layout.file(written)):
                    raise ValueError(f"hyperparams.yaml names no weights for its {step}")
                _fill(module, path)
            modules.append(module.requires_grad_(False).eval().to(device()))
    return modules


def _fill(module: Any, path: Path) -> None:
    """The file is a pickle, from which only tensors and plain values are taken."""
    import torch

    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError, RuntimeError, EOFError:
        raise ValueError(f"{path.name} is damaged, or holds more than weights") from None
    try:
        if hasattr(module, "glob_mean"):
            module.glob_mean, module.glob_std = state["glob_mean"], state["glob_std"]
        elif missing := module.load_state_dict(state, strict=False).missing_keys:
            raise ValueError(f"{path.name} lacks {len(missing)} weights, such as {missing[0]}")
    except (KeyError, RuntimeError, TypeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"{path.name} does not fit its network: {cause}") from None


def _import_speechbrain() -> None:
    """And undo two things that its import does to the rest of the process."""
    import torch

    matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    before = matmul.allow_tf32, cudnn.allow_tf32
    from speechbrain.utils.importutils import DeprecatedModuleRedirect

    matmul.allow_tf32, cudnn.allow_tf32 = before  # it lowers the precision of a GPU's products
    # Old names of its optional parts raise ImportError in whatever looks through all the modules.
    for name, module in list(sys.modules.items()):
        if type(module) is DeprecatedModuleRedirect and ".integrations." in f"{module.target}.":
            del sys.modules[name]
