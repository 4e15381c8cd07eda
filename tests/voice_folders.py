"""Small Common Voice folders, as links to the first clips of larger ones."""


def first_clips(source, folder, locales, count):
    for locale in locales:
        (folder / locale).mkdir(parents=True)
        (folder / locale / "clips").symlink_to(source / locale / "clips")
        lines = (source / locale / "validated.tsv").read_bytes().splitlines(keepends=True)
        (folder / locale / "validated.tsv").write_bytes(b"".join(lines[: count + 1]))
    return folder
