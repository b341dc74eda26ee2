"""Starts Ollama on a free port, with SmolLM2 imported as `smol`."""

import os
import shutil
import socket
import subprocess
import time

import pytest
from huggingface_hub import snapshot_download

CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    """The server's URL."""
    home = tmp_path_factory.mktemp("ollama")
    weights = snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        allow_patterns=["config.json", "model.safetensors", "token*.json", "special_tokens*.json"],
    )
    # Ollama follows no link out of the folder, and the cache is made of links.
    shutil.copytree(weights, home / "weights")
    (home / "Modelfile").write_text(
        f'FROM ./weights\nTEMPLATE """{CHATML}"""\n'
        "PARAMETER num_ctx 512\nPARAMETER num_predict 300\nPARAMETER repeat_penalty 1.3\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    env = {"PATH": os.environ["PATH"], "HOME": home, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}

    def command(*args):
        return subprocess.run([os.environ["OLLAMA"], *args], env=env, cwd=home, capture_output=True)

    log = home / "serve.log"
    with (
        log.open("w") as errors,
        subprocess.Popen([os.environ["OLLAMA"], "serve"], env=env, stderr=errors) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while command("list").returncode != 0:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            created = command("create", "smol")
            assert created.returncode == 0, created.stderr.decode()
            yield f"http://{host}"
        finally:
            server.terminate()
