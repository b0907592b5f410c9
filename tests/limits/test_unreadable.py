"""What the user may not read gets one finding, and hides nothing else."""

import json
import os

import pytest

import rig

SALES = "src/data_modules/acme/sap/products/sales"
# Root reads anything, unless it gives that up.
AS_OWNER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []


def findings(workspace):
    output = rig.run(*AS_OWNER, rig.BINARY, "check", "--output-format", "json", cwd=workspace, status=1)
    return {(finding["path"], finding["rule"]) for finding in json.loads(output)}


@pytest.mark.parametrize(
    "name",
    ["definitions/order_items.js", "definitions", "annotations/order_items.yaml", "annotations", "manifest.yaml"],
)
def test_it_is_the_only_new_finding(demo, name):
    before, hidden = findings(demo), demo / SALES / name
    hidden.chmod(0)
    after = findings(demo)
    hidden.chmod(0o700)
    assert after - before == {(f"{SALES}/{name}", "unreadable-file")}
    assert {(path, rule) for path, rule in before if not path.startswith(SALES)} <= after
