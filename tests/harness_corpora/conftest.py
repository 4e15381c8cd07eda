import pytest


@pytest.fixture
def write(tmp_path):
    """Writes `{relative path: text}` under `tmp_path`, and gives that folder."""

    def files(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path

    return files
