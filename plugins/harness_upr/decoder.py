"""Features to phones, by the phone loop over the GMMs' emissions (Shih §2.1)."""

import numpy as np

import harness
from harness_acoustics.phone_loop import LONGEST_SEARCH, as_phones, search
from harness_upr.model import PhoneModels


def decode(
    models: PhoneModels, features: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    parts = np.array_split(features, len(features) // LONGEST_SEARCH + 1)
    entry = -np.log(len(models.inventory)) - penalty
    return search(map(models.mixtures.emissions, parts), *models.transitions, entry)


def recognise(models: PhoneModels, features: np.ndarray, penalty: float) -> harness.Phones:
    return as_phones(models.inventory, *decode(models, features, penalty))
