"""What happens to the program from outside loses nothing."""

import shutil
import subprocess
from itertools import takewhile

import rig

DEFINITIONS = "src/data_modules/acme/sap/products/sales/definitions"


def visible_files(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_fix_that_is_killed_while_it_writes_leaves_every_file_whole(demo):
    before, findings = visible_files(demo), rig.run(rig.BINARY, "check", cwd=demo, status=1)
    # The system kills a process that writes past this many bytes of a file.
    killed = subprocess.run(["prlimit", "--fsize=100", rig.BINARY, "check", "--fix", "--unsafe-fixes"], cwd=demo)
    assert killed.returncode < 0
    assert visible_files(demo) == before
    assert rig.run(rig.BINARY, "check", cwd=demo, status=1) == findings


def test_it_goes_on_after_an_upgrade_has_replaced_its_file(demo, tmp_path):
    program = shutil.copy(rig.BINARY, tmp_path)
    command = ["timeout", "60", program, "check", "--watch", "--output-format", "concise"]
    with subprocess.Popen(command, cwd=demo, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as watching:

        def report_after_saving(code):
            (tmp_path / "saved.js").write_text(code)
            (tmp_path / "saved.js").replace(demo / DEFINITIONS / "edited.js")
            return next_report()

        def next_report():
            return "".join(takewhile(lambda line: not line.startswith("Watching"), watching.stdout))

        next_report()
        (tmp_path / "cortex-lsp").unlink()
        # This ends the sandbox process, so the next script needs a new one.
        assert "time limit" in report_after_saving("new Array(2 ** 32 - 1).join('');")
        assert "`nope` is not defined" in report_after_saving("nope();")
        watching.terminate()
