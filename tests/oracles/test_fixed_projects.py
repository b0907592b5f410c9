"""Every project that the Rust tests have fixed compiles in the real Dataform and passes ZetaSQL's analyser.

`cargo test` writes them to $CORTEX_FIXED_DIR; tests/run sets that for both.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import rig
import zetasql_oracle as zetasql
from dataform_oracle import SAP_VERSIONS, compile_workspace

HOME = Path(os.environ.get("CORTEX_FIXED_DIR", rig.TARGET / "fixed"))
PROJECTS = sorted(HOME.glob("*"))


def compile_versions(root):
    """ECC is compiled too only where it may differ, as each compilation takes a second."""
    s4 = compile_workspace(root, "s4")
    differs = not s4.actions or any(path.name in SAP_VERSIONS for path in root.rglob("definitions/*"))
    return [s4, compile_workspace(root, "ecc")] if differs else [s4]


@pytest.fixture(scope="module")
def compilations():
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield {root: pool.submit(compile_versions, root) for root in PROJECTS}
        pool.shutdown(cancel_futures=True)


def test_there_are_fixed_projects():
    if not PROJECTS and not os.environ.get("CI"):
        pytest.skip("CORTEX_FIXED_DIR was not set for both cargo test and pytest; use tests/run")
    assert PROJECTS


@pytest.mark.parametrize("root", PROJECTS, ids=lambda root: root.name)
def test_fixed_project(root, compilations):
    raw_tables = json.loads((root / "schema.json").read_bytes())
    for compilation in compilations[root].result():
        assert compilation.errors == []
        assert "\n".join(zetasql.analyse_actions(compilation.actions, raw_tables)[1]) == ""
