"""The plugin in a real, headless Neovim, driven by keystrokes."""

import contextlib
import json
import shutil
from pathlib import Path

import pynvim
import pytest

import rig
import scenario
from scenario import wait_for

PLUGIN = rig.ROOT / "editors/neovim"
SETTINGS_SCHEMA = rig.ROOT / "editors/vscode/schemas/cortex-lsp.schema.json"


@pytest.fixture
def nvim(demo, tmp_path, monkeypatch):
    for name, value in scenario.terminal_environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(demo)
    load_plugin = f"lua vim.opt.runtimepath:prepend([[{PLUGIN}]])"
    command = [str(rig.tool("nvim")), "--embed", "--headless", "--clean", "-n", "--cmd", load_plugin]
    session = pynvim.attach("child", argv=command)
    yield session
    with contextlib.suppress(EOFError, OSError):
        session.command("qall!")
    session.close()


@pytest.fixture(scope="module")
def parsers(tmp_path_factory):
    """Neovim ships none of these. Two are compiled from the crates that the server uses, and SQL's is Helix's."""
    folder = tmp_path_factory.mktemp("parsers")
    packages = json.loads(rig.run("cargo", "metadata", "--format-version=1", "--filter-platform=host-tuple"))[
        "packages"
    ]
    sources = {package["name"]: Path(package["manifest_path"]).with_name("src") for package in packages}
    for language in ("javascript", "sqlx"):
        source = sources[f"tree-sitter-{language}"]
        rig.run("cc", "-shared", "-fPIC", "-I", source, *source.glob("*.c"), "-o", folder / f"{language}.so")
    return [*folder.iterdir(), rig.installed(rig.RIG / "term/libexec/helix/runtime/grammars/sql.so")]


def test_audit_fix_changes_both_files(nvim, demo):
    diagnostic = open_definition(nvim)
    assert (diagnostic["source"], diagnostic["code"]) == ("cortex", "missing-audit-column")

    nvim.current.window.cursor = (diagnostic["lnum"] + 1, diagnostic["col"])
    nvim.exec_lua(
        """local title = ...
        vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find(title) end })""",
        scenario.AUDIT_FIX,
    )
    wait_for(lambda: not audit_diagnostic(nvim), lambda: messages(nvim))
    nvim.command("wall")
    assert scenario.has_audit_columns(demo)


def test_completes_a_suffixed_field(nvim):
    open_definition(nvim)
    nvim.command("set completeopt=menuone,noinsert,fuzzy")
    nvim.input(f"/{scenario.FIRST_COLUMN},<CR>o{scenario.TYPED}<C-x><C-o>")
    wait_for(nvim.funcs.pumvisible, lambda: messages(nvim))
    nvim.input("<C-y>")
    wait_for(lambda: scenario.COMPLETED in nvim.current.line, lambda: nvim.current.line)


def test_hovers_on_a_helper(nvim):
    open_definition(nvim)
    nvim.input(f"/{scenario.HELPER}<CR>K")
    wait_for(lambda: scenario.HELPER_HOVER in other_windows(nvim), lambda: other_windows(nvim))


def test_compiled_sql_follows_edits(nvim):
    open_definition(nvim)
    nvim.command("CortexCompiledSql s4")
    wait_for(lambda: scenario.FIRST_COLUMN in other_windows(nvim), lambda: messages(nvim))
    assert "${" not in other_windows(nvim)
    assert "S/4" in nvim.windows[1].options["winbar"]

    nvim.input(f"/{scenario.FIRST_COLUMN},<CR>o${{6 * 7}} AS answer,<Esc>")
    wait_for(lambda: "42 AS answer" in other_windows(nvim), lambda: other_windows(nvim))


@pytest.mark.usefixtures("engine")
def test_shows_rows_writes_a_test_and_runs_tests(nvim, demo):
    open_definition(nvim)
    nvim.command(f"CortexRows {scenario.CTE}")
    wait_for(lambda: "JPY" in other_windows(nvim) and "currfix" in other_windows(nvim), lambda: messages(nvim))

    nvim.command(f"CortexNew test {scenario.TABLE}")
    wait_for(lambda: nvim.current.buffer.name.endswith(f"tests/{scenario.TABLE}.yaml"), lambda: messages(nvim))
    nvim.command("CortexTest")
    wait_for(lambda: "passed order_items: sample rows are loaded" in other_windows(nvim), lambda: messages(nvim))

    nvim.command(f"edit {scenario.STRANDING_DEFINITION}")
    nvim.command("CortexTest")
    (failure,) = wait_for(nvim.funcs.getqflist, lambda: messages(nvim))
    assert scenario.STRANDED in failure["text"]
    assert failure["lnum"] == scenario.position_of(demo / scenario.STRANDING_DEFINITION, "kwmeng > 0")[0]


def test_renames_a_table_from_a_ref(nvim, demo):
    nvim.command(f"edit {scenario.READER}")
    wait_for(lambda: attached_servers(nvim))
    nvim.funcs.search(scenario.TABLE)
    nvim.exec_lua("vim.lsp.buf.rename(...)", scenario.NEW_TABLE)
    wait_for(lambda: scenario.NEW_TABLE in nvim.current.line, lambda: messages(nvim))
    nvim.command("wall")
    assert scenario.is_table_renamed(demo)


def test_generates_a_product(nvim, demo):
    open_definition(nvim)
    command = "CortexNew product acme.sap.products.orders --table"
    assert "vbak" in nvim.funcs.getcompletion(f"{command} vb", "cmdline")
    assert "vbeln,vkorg" in nvim.funcs.getcompletion(f"{command} vbak --fields vbeln,vk", "cmdline")
    assert "matnr,vbak.vkorg" in nvim.funcs.getcompletion(f"{command} vbap --join vbak --fields matnr,vbak.", "cmdline")

    nvim.command(f"{command} vbak --fields vbeln,vkorg")
    wait_for(lambda: "/orders/definitions/" in nvim.current.buffer.name, lambda: messages(nvim))
    assert "acme.sap.products.orders" in (demo / "config/config.yaml").read_text()
    assert "vkorg" in rig.run(rig.BINARY, "compile", nvim.current.buffer.name, cwd=demo)


def test_imports_views_by_their_paths_from_the_current_folder(nvim, demo):
    open_definition(nvim)
    assert "acme.sap.products.sales" in nvim.funcs.getcompletion("CortexNew clone acme", "cmdline")
    (demo / "v6").mkdir()
    (demo / "v6/OldOne.sql").write_text("SELECT 1 AS One")
    nvim.chdir(str(demo / "v6"))
    command = "CortexNew from-v6 acme.sap.products.legacy"
    assert nvim.funcs.getcompletion(f"{command} Old", "cmdline") == ["OldOne.sql"]
    nvim.command(f"{command} *.sql")
    wait_for(lambda: nvim.current.buffer.name.endswith("/legacy/definitions/old_one.js"), lambda: messages(nvim))


def test_a_generator_leaves_unsaved_edits_unsaved(nvim, demo):
    config = demo / "config/config.yaml"
    before = config.read_text()
    open_definition(nvim)
    nvim.command("edit config/config.yaml")
    wait_for(lambda: "cortex" in attached_servers(nvim))
    nvim.current.buffer.append("# not yet")
    nvim.command("CortexNew product acme.sap.products.orders --table vbak")
    wait_for(lambda: "/orders/definitions/" in nvim.current.buffer.name, lambda: messages(nvim))
    assert config.read_text() == before
    nvim.command("wall")
    assert "# not yet" in config.read_text() and "acme.sap.products.orders" in config.read_text()


def test_a_rename_in_a_linked_definition_is_made_once(nvim, demo):
    shared = demo / scenario.DEFINITION
    ecc, s4 = (shared.parent / version / shared.name for version in ("ecc", "s4"))
    ecc.parent.mkdir()
    s4.parent.mkdir()
    expected = shared.rename(ecc).read_text().replace("item_posnr", "line_posnr")
    s4.symlink_to(f"../ecc/{shared.name}")
    nvim.command(f"edit {s4.relative_to(demo)}")
    wait_for(lambda: audit_diagnostic(nvim), lambda: messages(nvim))
    nvim.current.window.cursor = scenario.position_of(ecc, "item_posnr")
    nvim.exec_lua("vim.lsp.buf.rename('line_posnr')")
    wait_for(lambda: nvim.current.buffer.options["modified"], lambda: messages(nvim))
    nvim.command("wall")
    assert (ecc.read_text(), s4.is_symlink()) == (expected, True)


def test_shares_a_buffer_with_the_javascript_server(nvim):
    nvim.exec_lua("""
        vim.lsp.config('typescript', {
          cmd = { 'typescript-language-server', '--stdio' },
          filetypes = { 'javascript' },
          init_options = { disableAutomaticTypingAcquisition = true },
        })
        vim.lsp.enable('typescript')""")
    open_definition(nvim)
    wait_for(lambda: attached_servers(nvim) == ["cortex", "typescript"])
    nvim.input("/const moduleConfig<CR>wK")
    wait_for(lambda: "const moduleConfig" in other_windows(nvim), lambda: messages(nvim))
    assert audit_diagnostic(nvim)
    assert nvim.exec_lua("return vim.lsp.get_clients({ name = 'cortex' })[1].offset_encoding") == "utf-16"


def test_the_yaml_server_and_its_schema_agree_with_us_on_settings(nvim, demo):
    offline = {"schemaStore": {"enable": False}, "kubernetesCRDStore": {"enable": False}}
    server = {
        "cmd": ["yaml-language-server", "--stdio"],
        "filetypes": ["yaml"],
        "settings": {"yaml": offline | {"schemas": {SETTINGS_SCHEMA.as_uri(): "cortex-lsp.yaml"}}},
    }
    nvim.exec_lua("vim.lsp.config('yaml', ...) vim.lsp.enable('yaml')", server)
    nvim.command("edit cortex-lsp.yaml")
    wait_for(lambda: attached_servers(nvim) == ["cortex", "yaml"])

    def findings():
        return nvim.exec_lua("return vim.diagnostic.get(0)")

    documented = (rig.ROOT / "docs/configuration.md").read_text().split("```")[1].removeprefix("yaml\n")
    empty = "".join(f"{key}:\n" for key in json.loads(SETTINGS_SCHEMA.read_text())["properties"])
    for wrong, right in [("rules: { unused-cte: loud }", documented), ("excludes: []", empty)]:
        nvim.current.buffer[:] = [wrong]
        wait_for(lambda: len({finding["namespace"] for finding in findings()}) == 2, findings)
        nvim.current.buffer[:] = right.splitlines()
        wait_for(lambda: not findings(), findings)


def test_finds_only_cortex_roots(nvim, demo, tmp_path):
    for file in ("other/config/config.yaml", "other/manifest.yaml", "lone/manifest.yaml", "lone/definitions/a.js"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    (tmp_path / "bare/config").mkdir(parents=True)
    shutil.copy(demo / "config/config.yaml", tmp_path / "bare/config")

    def root(file):
        return nvim.exec_lua("return require('cortex.root').find(...)", str(file))

    assert root(demo / scenario.DEFINITION) == str(demo)
    assert root(tmp_path / "lone/definitions/a.js") == str(tmp_path / "lone")
    assert root(tmp_path / "bare/config/config.yaml") == str(tmp_path / "bare")
    assert root(tmp_path / "other/manifest.yaml") is None


def test_health_names_the_server_or_its_absence(nvim):
    def report():
        nvim.command("checkhealth cortex")
        return wait_for(lambda: "sqlx" in (text := "\n".join(nvim.current.buffer)) and text)

    assert f"at {rig.BINARY}" in report()
    nvim.exec_lua("vim.lsp.config('cortex', { cmd = { 'no-such-server' } })")
    assert "no-such-server was not found" in report()


def test_colours_sqlx_without_parsers(nvim):
    write_buffer(nvim, "a.sqlx", "config { a: { b: 1 }, c: true }\nSELECT '${true}' FROM t")

    def group(line, column):
        return nvim.funcs.synIDattr(nvim.funcs.synID(line, column, True), "name")

    assert [group(1, 26), group(2, 1), group(2, 11)] == ["javaScriptBoolean", "sqlStatement", "javaScriptBoolean"]


@pytest.mark.parametrize(
    ("name", "source", "languages"),
    [
        ("a.sqlx", 'config { type: "view" }\nSELECT a FROM ${ref("t")}', {"type": "javascript", "SELECT": "sql"}),
        ("a.sqlx", "js { const n = 1; }\npre_operations { SET a = ${number} }", {"SET": "sql", "number": "javascript"}),
        ("a.js", "publish().query((ctx) => `SELECT ${number} FROM t`)", {"FROM": "sql", "number": "javascript"}),
        ("a.js", "operate().queries(ctx => { return `DROP TABLE t`; })", {"DROP": "sql"}),
        ("a.js", "app.get((ctx) => `SELECT a`); db.query(`FROM b`)", {"SELECT": "javascript", "FROM": "javascript"}),
    ],
)
def test_injects_languages(nvim, parsers, name, source, languages):
    for parser in parsers:
        nvim.exec_lua("vim.treesitter.language.add(...)", parser.stem, {"path": str(parser)})
    write_buffer(nvim, name, source)

    def language_of(word):
        before = source[: source.index(word)].split("\n")
        return nvim.exec_lua(
            """local row, column = ...
            local parser = vim.treesitter.get_parser()
            parser:parse(true)
            return parser:language_for_range({ row, column, row, column + 1 }):lang()""",
            len(before) - 1,
            len(before[-1]),
        )

    assert {word: language_of(word) for word in languages} == languages
    assert nvim.exec_lua("return vim.treesitter.query.get('sqlx', 'folds').captures") == ["fold"]


def open_definition(nvim):
    nvim.command(f"edit {scenario.DEFINITION}")
    return wait_for(lambda: audit_diagnostic(nvim), lambda: messages(nvim))


def write_buffer(nvim, name, text):
    nvim.command(f"edit ../{name}")
    nvim.current.buffer[:] = text.split("\n")


def audit_diagnostic(nvim):
    diagnostics = nvim.exec_lua("return vim.diagnostic.get(0)")
    return next((diagnostic for diagnostic in diagnostics if scenario.AUDIT_MESSAGE in diagnostic["message"]), None)


def attached_servers(nvim):
    return sorted(
        nvim.exec_lua("return vim.tbl_map(function(c) return c.name end, vim.lsp.get_clients({ bufnr = 0 }))")
    )


def other_windows(nvim):
    return "\n".join(line for window in nvim.windows if window != nvim.current.window for line in window.buffer)


def messages(nvim):
    return nvim.command_output("messages")
