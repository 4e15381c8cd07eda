"""A model that changes, on disk or on a hub. The hub is a small server of the test's own."""

import hashlib
import http.server
import os
import subprocess
import sys
import threading

import pytest

from builders import audio_rows

REASON = 'needs the extra: pip install -e ".[neural]"'
torch = pytest.importorskip("torch", reason=REASON)
transformers = pytest.importorskip("transformers", reason=REASON)


def save_whisper(folder, seed):
    torch.manual_seed(seed)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    options = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()}
    network = transformers.WhisperForConditionalGeneration(
        transformers.WhisperConfig(d_model=16, **options)
    )
    network.save_pretrained(folder)
    transformers.WhisperFeatureExtractor().save_pretrained(folder)
    return network


def with_model(project, model):
    rows = audio_rows(project.folder, labelled=False, languages=("de", "en"), each=1, length=8)
    system = {"front_end": {"use": "whisper-embedding", "model": model}, "back_end": "ridge"}
    return project.write(rows, systems={"s": system})


def test_new_weights_in_a_folder_give_the_new_result(project):
    save_whisper(project.folder / "ckpt", 0)
    with_model(project, str(project.folder / "ckpt"))
    torch.set_num_threads(2)
    state, verbosity = torch.get_rng_state(), transformers.logging.get_verbosity()
    first = project.run()
    kept = torch.equal(state, torch.get_rng_state())
    save_whisper(project.folder / "ckpt", 1)
    assert project.run().scores("s") != first.scores("s") and not project.run().worked
    assert kept and torch.get_num_threads() == 2
    assert transformers.logging.get_verbosity() == verbosity


@pytest.fixture
def hub(tmp_path):
    """It serves the commit that the file `main` names. Gives the environment that uses it."""

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
            commit = (tmp_path / "main").read_text() if revision == "main" else revision
            found = name and (tmp_path / commit / name).is_file()
            data = (tmp_path / commit / name).read_bytes() if found else b""
            if "/tree/" in self.path:
                found, data = True, b"[]"
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("Content-Length", str(len(data)))
            if not found:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "TRANSFORMERS_"))}
        yield kept | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hub-cache"),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        server.shutdown()


NOTEBOOK = """
import pathlib, unittest.mock
import harness, transformers.modeling_utils

def run(commit):
    pathlib.Path("main").write_text(commit * 40)
    return harness.run_experiment("suite.yaml", jobs=1, cache="cache")

with unittest.mock.patch("transformers.modeling_utils.auto_conversion", side_effect=OSError) as convert:
    only_bin = run("c")
    assert not convert.called, "it asked for a conversion"
    assert "safetensors" in only_bin.results.systems[0].failure
    first, second, again = run("a"), run("b"), run("b")
assert (first.test.scores["s"] != second.test.scores["s"]).any(), "the old revision's scores"
assert all(stage.cached for stage in again.results.stages)
assert "b" * 40 in (again.folder / "suite.yaml").read_text()
"""


def test_a_new_revision_gives_the_new_result_and_nothing_asks_for_a_conversion(project, hub):
    for seed, commit in enumerate("abc"):
        network = save_whisper(project.folder / (commit * 40), seed)
    (project.folder / ("c" * 40) / "model.safetensors").unlink()
    torch.save(network.state_dict(), project.folder / ("c" * 40) / "pytorch_model.bin")
    with_model(project, "lab/whisper")
    subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=project.folder, env=hub, check=True)
