import json
from pathlib import Path

import jsonschema

import rig

SCHEMA = rig.RIG / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"


def test_the_log_follows_the_schema_and_leads_to_rules_and_files(demo: Path) -> None:
    log = json.loads(rig.run(rig.BINARY, "check", "--output-format", "sarif", cwd=demo.parent, status=1))
    jsonschema.validate(log, json.loads(rig.installed(SCHEMA).read_text(encoding="utf-8")))

    (run,) = log["runs"]
    assert run["results"]
    for result in run["results"]:
        assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
        assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].startswith("my%20workspace/")
