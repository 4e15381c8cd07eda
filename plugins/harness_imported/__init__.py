"""Front-ends for what was computed elsewhere: the `.npy` files of a manifest's `features` column."""

import harness
from harness_imported.embeddings import Embeddings
from harness_imported.posteriors import Posteriors


@harness.hookimpl
def harness_front_ends() -> dict[str, type]:
    return {"embeddings": Embeddings, "posteriors": Posteriors}
