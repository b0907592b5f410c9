"""The tree-sitter and TextMate grammars, under their own test tools. The editor suites run the queries."""

import shutil

import rig

SQLX = rig.ROOT / "grammars/tree-sitter-sqlx"
TEXTMATE = rig.ROOT / "grammars/textmate"


def test_corpus(tmp_path):
    rig.run(rig.tool("tree-sitter"), "test", cwd=SQLX, env={"XDG_CACHE_HOME": str(tmp_path)})


def test_committed_parser_is_current(tmp_path):
    copy = shutil.copytree(SQLX, tmp_path / "grammar")
    rig.run(rig.tool("tree-sitter"), "generate", cwd=copy)
    assert (copy / "src/parser.c").read_text() == (SQLX / "src/parser.c").read_text()


def test_textmate_scopes():
    javascript = rig.installed(rig.CODE_SERVER / "lib/vscode/extensions/javascript/syntaxes/JavaScript.tmLanguage.json")
    rig.run(
        rig.ROOT / "node_modules/.bin/vscode-tmgrammar-test",
        *("--config", TEXTMATE / "test/grammars.json", "--grammar", javascript),
        "grammars/textmate/test/*.{js,sqlx}",
    )
