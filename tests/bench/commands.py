"""The targets of the command line, in the large workspace."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import peers
import rig
from generated import RENAMED_COLUMN
from measuring import Row, Setup, at_most, beside, command_seconds

_MODULE = "acme.sap.products.module_0"
# Those that should cost only what they read.
NARROW = {
    "lineage": f"lineage table_0.{RENAMED_COLUMN}",
    "new product": "new product acme.sap.products.extra --table vbap --join vbak --diff",
    "new table": f"new table {_MODULE} extra --table vbap --join vbak --diff",
    "new clone": f"new clone {_MODULE} acme.sap.products.extra --diff",
    "new from-v6": f"new from-v6 {_MODULE} v6/Orders.sql --diff",
    "new date-dimension": f"new date-dimension {_MODULE} days --start 2020-01-01 --end 2030-12-31 --diff",
    "new effective-dates": f"new effective-dates {_MODULE} past --from vbak --key vbeln --effective-date audat --diff",
}


def check(setup: Setup) -> Iterator[Row]:
    ours = command_seconds(setup.runs, setup.workspaces.get(setup.large).root, rig.BINARY, "check")
    yield beside("`check`", ours, "sqruff lint", peers.sqruff_lint(setup), 20)
    yield beside("The same", ours, "dataform compile", peers.dataform_compile(setup), 90)
    yield beside("The same", ours, "polyglot-sql", peers.polyglot(setup), 10)


def narrow(setup: Setup) -> Iterator[Row]:
    workspace = setup.workspaces.get(setup.large)
    file = workspace.definitions[0]
    compiling = command_seconds(setup.runs, workspace.root, rig.BINARY, "compile", file)
    for name, words in ({"check FILE": f"check {file.relative_to(workspace.root)}"} | NARROW).items():
        ours = command_seconds(setup.runs, workspace.root, rig.BINARY, *words.split())
        yield at_most(f"`{name}`", ours, "compile FILE", compiling, 3)


def formatting(setup: Setup) -> Iterator[Row]:
    root = setup.workspaces.get(setup.large).root
    ours = command_seconds(setup.runs, root, rig.BINARY, "format", "--check", statuses=(1,))
    seconds, name = min((peers.sqlfmt(setup), "sqlfmt"), (peers.sqruff_fix(setup), "sqruff fix"))
    yield beside("`format --check`, with half the files to change", ours, name, seconds, 50)


def diff(setup: Setup) -> Iterator[Row]:
    workspace = setup.workspaces.get(setup.large)
    root = Path(shutil.copytree(workspace.root, setup.workspaces.scratch("diff"), dirs_exist_ok=True))
    rig.commit_all(root)
    edited = root / workspace.definitions[0].relative_to(workspace.root)
    edited.write_text(edited.read_text().replace("item.loekz AS", "TRIM(item.loekz) AS"))
    ours = command_seconds(setup.runs, root, rig.BINARY, "diff", "--fail-on", "refresh", statuses=(1,))
    yield at_most("`diff` after one edit", ours, "check", command_seconds(setup.runs, root, rig.BINARY, "check"), 2)
