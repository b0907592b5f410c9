"""tests/workspaces/clean, with the raw tables' columns that an oracle needs to judge it."""

import shutil
from pathlib import Path

import yaml

import rig

ROOT = rig.ROOT / "tests/workspaces/clean"
RAW_TABLES: dict[str, dict[str, str]] = {
    table: {column: kind for kind, names in by_type.items() for column in names.split()}
    for table, by_type in yaml.safe_load(Path(__file__).with_name("clean_tables.yaml").read_bytes()).items()
}


def copy_with_dictionary(folder: Path) -> Path:
    """A copy in which an export tells the checker of the same columns."""
    root = Path(shutil.copytree(ROOT, folder / "clean"))
    rows = [f"{table},{column},{kind}\n" for table, columns in RAW_TABLES.items() for column, kind in columns.items()]
    export = root / "config/sap_dictionary/columns.csv"
    export.parent.mkdir()
    export.write_text("".join(["table_name,column_name,data_type\n", *rows]), encoding="utf-8")
    return root
