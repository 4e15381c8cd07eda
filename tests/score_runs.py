"""Runs of any size in a moment: every system is a file of random scores."""

import numpy as np

from builders import Project, write_rows

ODD = ["<b>x</b>", "a_b%", "$x$", "[red]", "=1+1", "../x"]


def score_run(folder, systems, languages=("de", "en", "es"), tested=40, arguments=(), **suite):
    """`systems` gives each name's gap between target and non-target scores, in deviations.

    Each language has `tested` test utterances, two a speaker. A name always gets the same noise.
    """
    folder.mkdir(parents=True, exist_ok=True)
    rows = [
        {
            "id": f"u{k}-{n}",
            "language": language,
            "speaker": f"s{k}-{n // 2}",
            "split": "train" if n < 2 else "dev" if n < 4 else "test",
            "phones": "a t" + " i" * (n % 7),
        }
        for k, language in enumerate(languages)
        for n in range(4 + tested)
    ]
    is_target = np.array([[row["language"] == name for name in languages] for row in rows])
    files = {}
    for number, (name, gap) in enumerate(systems.items()):
        noise = np.random.default_rng(list(name.encode())).normal(size=is_target.shape)
        scores = (gap * (noise + gap * is_target)).round(3).tolist()
        table = [
            {"id": row["id"], **dict(zip(languages, values, strict=True))}
            for row, values in zip(rows, scores, strict=True)
        ]
        files[name] = {"scores": str(write_rows(folder / f"scores{number}.tsv", table))}
    return Project(folder).write(rows, systems=files, **suite).run(*arguments)
