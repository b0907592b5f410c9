"""Where the suites find the checkout, the binary under test and the tools that tests/setup-rig installs."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DEMO = ROOT / "tests/demo"
RIG = (ROOT / os.environ.get("CORTEX_RIG", ".rig")).resolve()
CODE_SERVER = RIG / "cs/share/code-server"
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
BINARY = Path(os.environ.get("CORTEX_LSP", TARGET / "debug/cortex-lsp")).resolve()

# The editors' tests have homes of their own, and must not each compile the SQL engine.
CACHE = Path(os.environ.setdefault("CORTEX_CACHE_DIR", str(Path.home() / ".cache/cortex-lsp")))

_TOOL_FOLDERS = [RIG / folder for folder in ("node_modules/.bin", "venv/bin", "term/bin", "tools/bin")]


def tool(name: str) -> Path:
    """A program of the rig, or else of the system."""
    search_path = os.pathsep.join([*map(str, _TOOL_FOLDERS), os.environ["PATH"]])
    return installed(Path(shutil.which(name, path=search_path) or RIG / name))


def installed(path: Path) -> Path:
    """Fails in CI if the path is missing. Elsewhere it skips the test, which the summary then points out."""
    if not path.exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{path.name} is not installed; run tests/setup-rig")
    return path


def run(
    *command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None, status: int = 0, timeout: int = 120
) -> str:
    """Runs a command with `env` added to the environment, checks its exit status, and returns its standard output."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    assert result.returncode == status, f"{command} exited with {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result.stdout


def commit_all(folder: Path) -> None:
    """Makes the folder a git repository, if it is none, and commits all that it holds."""
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "--all"], ["commit", "--message", "Everything"]):
        run("git", *author, *command, cwd=folder)
