import shutil
from pathlib import Path

import pytest

import rig


@pytest.fixture
def demo(tmp_path: Path) -> Path:
    """A copy of the demo workspace, outside the checkout and with a space in its path."""
    return Path(shutil.copytree(rig.DEMO, tmp_path / "my workspace"))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    skipped = terminalreporter.stats.get("skipped", [])
    if skipped:
        terminalreporter.section(f"{len(skipped)} TESTS DID NOT RUN", sep="!", red=True, bold=True)
