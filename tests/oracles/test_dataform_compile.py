"""`cortex-lsp compile` gives the very bytes that the real Dataform compiler gives."""

import json
import shutil
from collections import defaultdict

import pytest

import rig
from dataform_oracle import SAP_VERSIONS, compile_workspace

WORKSPACES = sorted(config.parent.parent for config in (rig.ROOT / "tests").glob("**/config/config.yaml"))


def assert_same_sql(root, version):
    compilation = compile_workspace(root, version)
    assert compilation.errors == []
    by_file = defaultdict(list)
    for action in compilation.actions:
        by_file[action.source].append(action)
    assert by_file

    for source, actions in by_file.items():
        for incremental in {False, *(action.kind == "incremental" for action in actions)}:
            run = ["--sap-version", version, *(["--incremental"] if incremental else [])]
            ours = defaultdict(list)
            for statement in json.loads(rig.run(rig.BINARY, "compile", source, *run, "--json")):
                ours[statement["table"]].append(statement["sql"])
            assert ours == {action.name: action.statements(incremental) for action in actions}, (source, run)


@pytest.mark.parametrize("version", SAP_VERSIONS)
@pytest.mark.parametrize("root", WORKSPACES, ids=lambda root: root.name)
def test_every_definition_and_variant(root, version):
    assert_same_sql(root, version)


def test_files_with_a_byte_order_mark_and_crlf(tmp_path):
    root = shutil.copytree(rig.ROOT / "tests/workspaces/lexing", tmp_path / "saved on windows")
    for file in [*root.rglob("*.js"), *root.rglob("*.sqlx")]:
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert_same_sql(root, "s4")


def test_a_lone_query_is_printed_as_it_is():
    action = compile_workspace(rig.ROOT / "tests/workspaces/clean", "s4").action("order_items")
    assert rig.run(rig.BINARY, "compile", action.source, "--incremental") == action.query(incremental=True)
