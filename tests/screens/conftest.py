import json
import shutil
import subprocess
import tempfile

import pytest
from tmux import Terminal
from training import training_trace


@pytest.fixture
def terminal(tmp_path):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    # Not under tmp_path, which can be longer than a socket's path may be.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/socket", tmp_path)
        yield terminal
        subprocess.run(
            ["tmux", "-S", terminal.socket, "kill-server"], capture_output=True, check=False
        )


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "train.json").write_text(json.dumps(training_trace()))
    return "train.json"
