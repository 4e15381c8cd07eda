"""Front-ends for what was made elsewhere: a corpus's phone labels, posteriors or embeddings."""

import harness
from harness_imported.embeddings import Embeddings
from harness_imported.posteriors import Posteriors
from harness_imported.transcripts import Transcripts

__all__ = ["Embeddings", "Posteriors", "Transcripts"]


@harness.hookimpl
def harness_front_ends() -> dict[str, type[harness.FrontEnd]]:
    return {"embeddings": Embeddings, "posteriors": Posteriors, "transcripts": Transcripts}
