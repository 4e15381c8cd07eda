"""A trained model as one pickle-free file."""

import zipfile
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

import harness


class ModelFile:
    """Gives `read` and `write` to a model that turns itself into named arrays and back."""

    noun: ClassVar[str]
    inventory: harness.Inventory
    speakers: tuple[str, ...]

    def arrays(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        raise NotImplementedError

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as file:
                return cls.from_arrays(dict(file))
        except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise harness.InputError(f"{path}: not a saved {cls.noun}: {error}") from None

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, **self.arrays())
