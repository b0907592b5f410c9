"""The packaged extension, with its bundled server, in VS Code.

A window is slow to start, so most tests share one. Each has a workspace of its own inside that window's folder.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import TimeoutError as PageTimeout

import code_server
import rig
import scenario
from scenario import wait_for

PREVIEW = '.monaco-editor[data-uri^="cortex-sql"]'
MODULE_PATH = scenario.MODULE.removeprefix("src/data_modules/").replace("/", ".")
GRAPH = "document.getElementById('graph')._cyreg.cy"
DIALOG = ".monaco-dialog-box"
TWIN = f"{scenario.MODULE}/definitions/{{}}/order_items.js"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    home = tmp_path_factory.mktemp("vscode")
    extension = home / "cortex-lsp.vsix"
    rig.run("npm", "run", "vsix", "--", "--server", rig.BINARY, "--out", extension)
    with code_server.serve(home, extension) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with code_server.chromium() as browser:
        yield browser


@pytest.fixture
def open_window(browser, address):
    windows = []

    def open_one(folder, file):
        windows.append(code_server.Window(browser, address, folder, file))
        return windows[-1]

    yield open_one
    for window in windows:
        window.page.context.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("my folder")


@pytest.fixture
def workspace(folder):
    workspace = Path(shutil.copytree(rig.DEMO, tempfile.mkdtemp(dir=folder), dirs_exist_ok=True))
    yield workspace
    shutil.rmtree(workspace)


@pytest.fixture(scope="module")
def tidy_windows():
    """Empty at first, and after a test has left its window in a state that could not be tidied."""
    return []


@pytest.fixture
def window(browser, address, folder, workspace, tidy_windows, tmp_path):
    if tidy_windows:
        window = tidy_windows.pop()
        window.open(workspace / scenario.DEFINITION)
    else:
        window = code_server.Window(browser, address, folder, f"{workspace.name}/{scenario.DEFINITION}")
    window.find(".statusbar-item:has(.codicon-check)", "Cortex").wait_for()
    yield window
    window.page.screenshot(path=tmp_path / "last.png")
    window.tidy()
    tidy_windows.append(window)


def test_diagnostic_hover_fix_and_completion(window, workspace):
    keyboard = window.page.keyboard

    go_to(window, workspace, scenario.HELPER)
    window.run("Show or Focus Hover")
    window.find(".monaco-hover", scenario.HELPER_HOVER).wait_for()
    keyboard.press("Escape")

    window.run("Problems: Focus on Problems View")
    problem = window.find(".markers-panel .monaco-list-row", "missing-audit-column")
    problem.dblclick()
    window.find(".codicon-lightbulb-autofix, .codicon-gutter-lightbulb-auto-fix").wait_for()
    keyboard.press("Control+.")
    window.find(".action-widget .monaco-list-row.focused", scenario.AUDIT_FIX).wait_for()
    keyboard.press("Enter")
    problem.wait_for(state="hidden")
    window.run("File: Save All")
    wait_for(lambda: scenario.has_audit_columns(workspace))

    type_in_output_list(window, workspace, scenario.TYPED)
    window.find(".suggest-widget .monaco-list-row.focused", scenario.FIELD).wait_for()
    keyboard.press("Enter")
    window.find(".view-line", scenario.COMPLETED).wait_for()


def test_compiled_sql_follows_edits_and_switches(window, workspace):
    window.run("Cortex: Show Compiled SQL")
    window.find(".codelens-decoration a", "S/4").click()
    window.find(".codelens-decoration a", "ECC").wait_for()

    window.page.keyboard.press("Control+1")
    type_in_output_list(window, workspace, "${6 * 7} AS answer,")
    window.find(f"{PREVIEW} .view-line", "42 AS answer").wait_for()

    window.open(workspace / scenario.INCREMENTAL_DEFINITION)
    window.find(".codelens-decoration a", "Full load").click()
    window.find(".codelens-decoration a", "Incremental load").wait_for()


def test_lineage_follows_the_theme_and_opens_a_table(window):
    window.run("Cortex: Show Table Lineage")
    frame = drawn_graph(window)
    assert frame.evaluate(f"{GRAPH}.$('.focus').data('table')") == scenario.TABLE

    def text_colour():
        return frame.evaluate(f"{GRAPH}.$('.focus').style('color')")

    before = text_colour()
    window.run("Preferences: Toggle between Light/Dark Themes")
    wait_for(lambda: text_colour() != before)
    assert not edges_behind_boxes(frame)

    source = f"{GRAPH}.$('node[?location]').difference('.focus')[0]"
    frame.click(position=frame.evaluate(f"{source}.renderedPosition()"))
    window.find(".tab.active", frame.evaluate(f"{source}.data('table')") + ".").wait_for()


def test_generates_a_date_dimension(window, workspace):
    window.run("Cortex: New Date Dimension")
    window.await_question("Module")
    window.answer(MODULE_PATH, MODULE_PATH)
    for question, answer in [("Table name", "days"), ("First date", "2020-01-01"), ("Last date", "2020-12-31")]:
        window.find(".quick-input-message", question).wait_for()
        window.answer(answer)
    window.find(".quick-input-list .monaco-list-row", "weekly").click()

    window.find(".tab.active", "days.js").wait_for()
    assert "2020-12-31" in rig.run(rig.BINARY, "compile", f"{scenario.MODULE}/definitions/days.js", cwd=workspace)


def test_generates_a_product_with_a_field_of_a_joined_table(window, workspace):
    window.run("Cortex: New Product")
    window.find(".quick-input-message", "Module path").wait_for()
    window.answer("acme.sap.products.credits")
    window.await_question("Main SAP table")
    window.answer("vbrp", "vbrp")
    window.tick("Tables to join", "vbrk")
    window.tick("Fields", "matnr", "vbrk.fkart")

    window.find(".tab.active", "credits.js").wait_for()
    module = "src/data_modules/acme/sap/products/credits"
    sql = rig.run(rig.BINARY, "compile", f"{module}/definitions/credits.js", cwd=workspace)
    assert "vbrp.matnr" in sql and "vbrk.fkart" in sql
    assert "acme.sap.products.credits" in (workspace / "config/config.yaml").read_text()
    rig.run(rig.BINARY, "check", module, cwd=workspace)


def test_adds_a_table_clones_a_product_and_imports_a_view(window, workspace):
    window.run("Cortex: New Table")
    window.await_question("Module")
    window.answer(MODULE_PATH, MODULE_PATH)
    window.await_question("SAP version")
    window.answer("ecc", "ecc")
    window.await_prompt("Table name")
    window.answer("statuses")
    window.await_question("Main SAP table")
    window.answer("vbak", "vbak")
    window.tick("Tables to join")
    window.tick("Fields", "vkorg")
    window.editor_of(workspace / scenario.MODULE / "definitions/ecc/statuses.js").wait_for()

    window.run("Cortex: Clone a Product")
    window.await_question("Product to copy")
    window.answer("acme.sap.products.billing", "acme.sap.products.billing")
    window.await_prompt("Module path of the copy")
    window.answer("north.sap.products.billing")
    copy = workspace / "src/data_modules/north/sap/products/billing"
    window.editor_of(copy / "definitions/invoice_items.js").wait_for()

    (workspace / "OldOne.sql").write_text("SELECT '{{ mandt }}' AS Client")
    window.run("Cortex: Import Version 6 Views")
    window.await_prompt("Module path, new or existing")
    window.answer("north.sap.products.legacy")
    window.tick("Views to import", "OldOne.sql")
    imported = copy.with_name("legacy") / "definitions/old_one.js"
    window.editor_of(imported).wait_for()
    assert "SELECT '100' AS Client" in rig.run(rig.BINARY, "compile", imported)


def test_generates_effective_dates(window, workspace):
    window.run("Cortex: New Effective Dates Table")
    window.await_question("Module")
    window.answer(MODULE_PATH, MODULE_PATH)
    window.await_question("Source table")
    window.answer("vbak", "vbak")
    window.find(".quick-input-message", "Table name").wait_for()
    window.page.keyboard.press("Enter")
    window.await_question("Effective date")
    window.answer("audat", "audat")
    window.tick("Key", "vbeln", "kunnr")
    window.await_question("Sequence")
    window.answer("vbeln", "vbeln")
    window.tick("Options", "--inclusive")

    window.find(".tab.active", "vbak_history.js").wait_for()
    definition = f"{scenario.MODULE}/definitions/vbak_history.js"
    sql = rig.run(rig.BINARY, "compile", definition, cwd=workspace)
    assert "vbeln DESC" in sql and "INTERVAL 1 DAY" in sql
    rig.run(rig.BINARY, "check", definition, cwd=workspace)


def test_a_renamed_definition_takes_its_companions_along(window, workspace):
    rename_in_explorer(window, scenario.NEW_TABLE)
    window.find(f"{DIALOG} .monaco-button", "OK").click()
    await_explorer(window, scenario.NEW_TABLE)
    window.find(".tab.dirty", f"{scenario.NEW_TABLE}.js").click()
    window.save_all()
    wait_for(lambda: scenario.is_table_renamed(workspace))


def test_a_definition_with_a_twin_is_renamed_in_one_dialog_and_one_undo(window, workspace):
    split_by_version(window, workspace)
    before = files_in(workspace)
    rename_in_explorer(window, scenario.NEW_TABLE)
    window.find(f"{DIALOG} .monaco-button", "OK").click()
    # The user's file is renamed last, so a second dialog would hold this up.
    await_explorer(window, scenario.NEW_TABLE)
    assert twins_named(workspace, scenario.NEW_TABLE) == 2
    assert not window.find(DIALOG).is_visible()

    undo(window, lambda: twins_named(workspace, scenario.TABLE) == 2 and (workspace / scenario.ANNOTATION).exists())
    await_unchanged(window, workspace, before)


def test_a_table_is_renamed_from_a_ref_and_back_in_one_undo(window, workspace):
    split_by_version(window, workspace)
    before = files_in(workspace)

    def rename():
        window.open(workspace / scenario.READER)
        line, column = scenario.position_of(workspace / scenario.READER, f'"{scenario.TABLE}"')
        window.go_to(line, column + 2)
        window.page.keyboard.press("F2")
        window.find(".rename-box input").fill(scenario.NEW_TABLE)
        window.page.keyboard.press("Enter")
        wait_for(lambda: twins_named(workspace, scenario.NEW_TABLE) == 2)
        # VS Code saves what a rename has changed, once all of it has worked.
        wait_for(lambda: f'"{scenario.NEW_TABLE}"' in scenario.saved_text(workspace / scenario.READER))
        window.find(".tab.dirty").wait_for(state="hidden")

    rename()
    assert not window.find(DIALOG).is_visible()
    assert not any(
        f'"{scenario.TABLE}"' in text or scenario.TABLE in name for name, text in files_in(workspace).items()
    )

    window.open(workspace / scenario.READER)
    undo(window, lambda: twins_named(workspace, scenario.TABLE) == 2)
    await_unchanged(window, workspace, before)


def test_a_file_does_not_take_the_name_of_another_table(window, workspace):
    before = files_in(workspace)
    rename_in_explorer(window, "customers")
    window.find(".notification-list-item", "already publishes a table `customers`").wait_for()
    # The Explorer closes its box after its own rename, so what follows is the way back.
    window.find(".explorer-folders-view input").wait_for(state="hidden")
    wait_for(lambda: (workspace / scenario.DEFINITION).exists())
    assert files_in(workspace) == before
    assert not window.find(".tab.dirty").is_visible()


def test_the_preview_shows_a_file_of_the_other_version_and_reaches_its_twin(window, workspace):
    window.run("Cortex: Show Compiled SQL")
    window.find(".codelens-decoration a", "S/4").click()
    window.find(".codelens-decoration a", "ECC").wait_for()

    for version in ("ecc", "s4"):
        file = workspace / scenario.MODULE / "definitions" / version / "marks.js"
        file.parent.mkdir()
        file.write_text(f'publish("marks").query("SELECT 1 AS only_{version}");')
    window.open(file)
    window.find(f"{PREVIEW} .view-line", "only_s4").wait_for()
    window.run("Cortex: Switch Compiled SQL between ECC and S/4")
    window.find(f"{PREVIEW} .view-line", "only_ecc").wait_for()
    window.editor_of(file.parents[1] / "ecc/marks.js").wait_for()
    window.find(".codelens-decoration a", "ECC").click()
    window.find(f"{PREVIEW} .view-line", "only_s4").wait_for()


def test_the_preview_of_a_file_without_sql_is_empty(window, workspace):
    silent = workspace / scenario.MODULE / "definitions/silent.js"
    silent.write_text("const nothing = 1;\n")
    window.run("Cortex: Show Compiled SQL")
    window.find(f"{PREVIEW} .view-line", "currency_decimal").click()
    window.run("View: Close Editor")
    window.find(PREVIEW).wait_for(state="hidden")

    window.open(silent)
    window.run("Cortex: Show Compiled SQL")
    window.find(".codelens-decoration", "silent.js").wait_for()
    wait_for(lambda: not window.find(f"{PREVIEW} .view-lines").inner_text().strip())


def test_commands_in_the_preview_act_on_its_definition(window):
    def run_in_preview(command):
        window.find(".tab", "Compiled SQL").click()
        window.find(f"{PREVIEW}.focused").wait_for()
        window.run(command)

    window.run("Cortex: Show Compiled SQL")
    run_in_preview("Cortex: New Date Dimension")
    window.find(".quick-input-list .monaco-list-row", MODULE_PATH).wait_for()
    window.page.keyboard.press("Escape")
    run_in_preview("Cortex: Show Table Lineage")
    assert drawn_graph(window).evaluate(f"{GRAPH}.$('.focus').data('table')") == scenario.TABLE


def test_a_product_takes_its_tables_in_any_order_and_leaves_unsaved_edits_unsaved(window, workspace):
    config = workspace / "config/config.yaml"
    before = config.read_text()
    window.open(config)
    window.page.keyboard.type("# not yet\n")
    window.find(".tab.dirty", "config.yaml").wait_for()

    window.run("Cortex: New Product")
    window.await_prompt("Module path")
    window.answer("acme.sap.products.customers")
    window.await_prompt("The name `customers` is taken")
    window.answer("acme.sap.products.goods")
    window.await_question("Main SAP table")
    window.answer("vbak", "vbak")
    window.tick("Tables to join", "mara", "vbap")
    window.tick("Fields", "mara.mtart")

    window.find(".notification-list-item", "Changed but not saved").wait_for()
    assert config.read_text() == before
    window.save_all()
    assert config.read_text().startswith("# not yet") and "acme.sap.products.goods" in config.read_text()
    sql = rig.run(rig.BINARY, "compile", "src/data_modules/acme/sap/products/goods/definitions/goods.js", cwd=workspace)
    assert "mara.mtart" in sql and sql.index("AS vbap") < sql.index("AS mara")


def test_a_wizard_checks_each_answer_at_its_step_and_goes_back(window, workspace):
    window.run("Cortex: New Date Dimension")
    window.await_question("Module")
    window.answer(MODULE_PATH, MODULE_PATH)
    window.await_prompt("Table name")
    for answer, response in [
        (scenario.TABLE, "is taken"),
        ("days", "First date"),
        ("2020-02-30", "`2020-02-30` is no date. Give “First date” as"),
        ("2021-01-01", "Last date"),
        ("2020-12-31", "lies before the start"),
    ]:
        window.answer(answer)
        window.await_prompt(response)

    window.find(".quick-input-titlebar .codicon-quick-input-back").click()
    window.await_prompt("First date")
    assert window.find(".quick-input-box input").input_value() == "2021-01-01"
    window.answer("2020-06-01")
    window.await_prompt("Last date")
    window.answer("2020-12-31")
    window.find(".quick-input-list .monaco-list-row", "daily").click()
    window.find(".tab.active", "days.js").wait_for()
    assert "2020-06-01" in (workspace / scenario.MODULE / "definitions/days.js").read_text()


def test_a_column_in_the_middle_of_a_list_brings_its_comma(window, workspace):
    for typed, label, line_end in [
        (scenario.TYPED, scenario.FIELD, f"{scenario.COMPLETED},"),
        ("vbap.wavwr", "wavwr shifted", "_wavwr,"),
        ("vbak.erdat", "erdat with breakdown", "_erdat,"),
    ]:
        type_in_output_list(window, workspace, typed)
        suggestion(window, label).click()
        window.find(".view-line", line_end).wait_for()
        window.save_all()
        rig.run(rig.BINARY, "check", "--select", "sql-syntax,js-syntax,unknown-alias", scenario.MODULE, cwd=workspace)


def test_the_graph_follows_edits_and_its_edges_go_round_the_boxes(window, workspace):
    reader = workspace / scenario.READER
    window.open(reader)
    line, column = scenario.position_of(reader, "AS revenue")
    window.go_to(line, column + len("AS r"))
    window.run("Cortex: Show Column Lineage")
    frame = drawn_graph(window)
    assert all(frame.evaluate(f"{GRAPH}.edges('.{kind}').length") for kind in ("value", "join", "group"))

    window.open(reader)
    window.go_to(*scenario.position_of(reader, "GROUP BY"))
    # Its edge has to cross the column of the boxes in between.
    window.page.keyboard.insert_text("WHERE '1' IN (SELECT vbak.vbeln FROM ${ctx.ref('sap_foundation', 'vbak')})\n")
    window.go_to(1, 1)
    window.page.keyboard.insert_text("\n" * 5)
    wait_for(lambda: frame.evaluate(f"{GRAPH}.$('.focus').incomers('edge.filter').length"))
    assert frame.evaluate(f"{GRAPH}.$('.focus').incomers('edge.filter').segmentPoints().length") > 2
    assert not edges_behind_boxes(frame)
    frame.click(position=frame.evaluate(f"{GRAPH}.$('.focus').renderedPosition()"))
    window.find(".statusbar-item", f"Ln {line + 5},").wait_for()

    page = frame.locator("..")
    page.locator("label.join").click()
    wait_for(lambda: not frame.evaluate(f"{GRAPH}.edges('.join').length"))
    page.locator("#version", has_text="S/4").click()
    page.locator("#version", has_text="ECC").wait_for()


def test_a_reload_restores_the_preview_and_the_graph(window):
    window.run("Cortex: Show Table Lineage")
    drawn_graph(window)
    window.run("Cortex: Show Compiled SQL")
    window.find(".codelens-decoration a", "S/4").click()
    window.find(".codelens-decoration a", "ECC").wait_for()

    with window.page.expect_navigation():
        window.run("Developer: Reload Window")
    window.find(".codelens-decoration a", "ECC").wait_for()
    window.find(f"{PREVIEW} .view-line", "currency_decimal").wait_for()
    assert not window.find(".editor-group-container.empty").is_visible()
    window.find(".tab", "Lineage of").click()
    assert drawn_graph(window).evaluate(f"{GRAPH}.$('.focus').data('table')") == scenario.TABLE


@pytest.mark.usefixtures("engine")
def test_shows_the_rows_of_a_cte_and_of_a_new_test(window):
    window.find(".codelens-decoration:not(:has-text('Run tests')) a", "Show rows").click()
    grid = window.page.frame_locator("iframe.webview").frame_locator("#active-frame")
    grid.locator("td", has_text="JPY").first.wait_for()
    window.find(".tab", f"Rows of {scenario.CTE}").wait_for()

    window.run("Cortex: New Test")
    window.find(".tab.active", f"{scenario.TABLE}.yaml").wait_for()
    window.find(".codelens-decoration a", "Run test").click()
    window.find(".glyph-margin-widgets .codicon-testing-passed-icon").wait_for()


@pytest.mark.usefixtures("engine")
def test_shows_a_failed_test_at_its_cause(open_window, demo):
    window = open_window(demo, scenario.STRANDING_DEFINITION)
    window.find(".codelens-decoration a", "Run tests").click()
    window.find(".glyph-margin-widgets .codicon-testing-failed-icon").wait_for()
    # The results open below the editor, and hide the line.
    window.find(".part.panel .monaco-list-row", "generated").wait_for()
    window.run("View: Toggle Panel Visibility")
    window.find(".test-error-content-widget", scenario.STRANDED).wait_for()


def test_explains_a_missing_server(open_window, demo):
    settings = demo / ".vscode/settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"cortex.server.path": "bin/nothing"}))
    window = open_window(demo, scenario.SQLX_DEFINITION)
    window.find(".notification-list-item", "cortex-lsp was not found at").wait_for()

    settings.write_text(json.dumps({"cortex.server.path": str(rig.BINARY)}))
    window.find(".statusbar-item:has(.codicon-check)", "Cortex").wait_for()
    window.find(".statusbar-item", "SQLX").wait_for()


def test_stays_off_in_other_projects(open_window, tmp_path):
    project = tmp_path / "other"
    project.mkdir()
    (project / "manifest.yaml").write_text("applications: []\n")
    (project / "index.js").write_text("const = 1;\n")
    window = open_window(project, "index.js")
    # Once the JavaScript server has answered, extensions have had their turn to start.
    window.page.locator(".squiggly-error").first.wait_for(state="attached")
    assert not window.find(".statusbar-item", "Cortex").is_visible()


def go_to(window, workspace, text):
    window.go_to(*scenario.position_of(workspace / scenario.DEFINITION, text))


def type_in_output_list(window, workspace, text):
    go_to(window, workspace, scenario.FIRST_COLUMN + ",")
    window.page.keyboard.press("Control+Enter")
    window.page.keyboard.type(text, delay=30)


def suggestion(window, label):
    """Asks again until it shows, as only the list for the whole word is sure to stay."""
    row = window.find(".suggest-widget .monaco-list-row", label)

    def is_offered():
        window.page.keyboard.press("Escape")
        window.page.keyboard.press("Control+Space")
        with contextlib.suppress(PageTimeout):
            row.wait_for(timeout=5000)
        return row.is_visible()

    wait_for(is_offered)
    return row


def files_in(workspace):
    files = (file for file in workspace.rglob("*") if file.is_file())
    return {str(file.relative_to(workspace)): scenario.saved_text(file) for file in files}


def await_unchanged(window, workspace, before):
    """Saves until then, as an undo goes from file to file and nothing shows when it is over."""

    def is_unchanged():
        window.run("File: Save All")
        return files_in(workspace) == before

    wait_for(is_unchanged, lambda: set(files_in(workspace).items()) - set(before.items()))


def split_by_version(window, workspace):
    """Gives the definition a file for each SAP version, and opens that for S/4."""
    window.tidy()
    for version in ("ecc", "s4"):
        twin = workspace / TWIN.format(version)
        twin.parent.mkdir()
        shutil.copy(workspace / scenario.DEFINITION, twin)
    (workspace / scenario.DEFINITION).unlink()
    window.open(twin)


def twins_named(workspace, table):
    return len(list((workspace / scenario.MODULE).glob(f"definitions/*/{table}.js")))


def rename_in_explorer(window, table):
    window.run("File: Reveal Active File in Explorer View")
    window.find(".explorer-folders-view .monaco-list:focus .monaco-list-row.focused", scenario.TABLE).wait_for()
    window.page.keyboard.press("F2")
    window.find(".explorer-folders-view input").fill(f"{table}.js")
    window.page.keyboard.press("Enter")


def await_explorer(window, table):
    """The Explorer takes the focus back when a rename is over, which would close the command palette."""
    window.find(".explorer-folders-view input").wait_for(state="hidden")
    window.find(".explorer-folders-view .monaco-list-row.focused", table).wait_for()


def undo(window, is_done):
    """Undoes once, and agrees where VS Code asks whether that is meant for all files."""
    window.page.keyboard.press("Control+Z")

    def agree():
        if window.find(DIALOG).is_visible():
            window.page.keyboard.press("Enter")
        return is_done()

    wait_for(agree)


def drawn_graph(window):
    frame = window.page.frame_locator("iframe.webview").frame_locator("#active-frame").locator("#graph")
    wait_for(lambda: frame.evaluate("(graph) => graph._cyreg?.cy.edges().length"))
    return frame


def edges_behind_boxes(frame):
    """The edges with a point, of a hundred along each segment, inside a box that is neither of their ends."""
    return frame.evaluate(f"""{GRAPH}.edges().filter((edge) => {{
        const corners = [edge.sourceEndpoint(), ...edge.segmentPoints(), edge.targetEndpoint()];
        const points = corners.slice(1).flatMap((end, index) => Array.from({{ length: 100 }}, (_, step) => {{
            const start = corners[index];
            return [start.x + (end.x - start.x) * step / 100, start.y + (end.y - start.y) * step / 100];
        }}));
        const boxes = edge.cy().nodes().difference(edge.connectedNodes()).map((node) => node.boundingBox());
        return boxes.some((box) => points.some(([x, y]) => x > box.x1 && x < box.x2 && y > box.y1 && y < box.y2));
    }}).map((edge) => edge.connectedNodes().map((node) => node.data('name')))""")
