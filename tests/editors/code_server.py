"""VS Code in a browser: code-server on the loopback interface, and a window of it in Chromium."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlencode

from playwright.sync_api import Browser, Locator, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeout

import rig
from scenario import wait_for

# Nothing may reach for the network, and files change only when a test saves them.
SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "files.autoSave": "off",
    "files.hotExit": "off",
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "telemetry.telemetryLevel": "off",
    "typescript.disableAutomaticTypeAcquisition": True,
    "workbench.enableExperiments": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
CHROMIUM_OPTIONS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = int(os.environ.get("CORTEX_PATIENCE_MS", 90_000))
PALETTE_ATTEMPTS = 3
PALETTE_PATIENCE_MS = PATIENCE_MS // 3


@contextmanager
def serve(home: Path, extension: Path) -> Iterator[str]:
    """Runs code-server with the extension installed, and gives its host and port."""
    settings = home / "user/User/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps(SETTINGS))
    environment = {"EXTENSIONS_GALLERY": "{}", "XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home)}
    # The `code-server` wrapper would run the system's Node, which is too old.
    command: list[str | Path] = [rig.installed(rig.RIG / "cs/bin/node"), rig.CODE_SERVER / "out/node/entry.js"]
    command += ["--user-data-dir", home / "user", "--extensions-dir", home / "extensions"]
    command += ["--disable-telemetry", "--disable-update-check"]
    rig.run(*command, "--install-extension", extension, env=environment)

    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-workspace-trust", "--disable-proxy"]
    log = home / "code-server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, env=os.environ | environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield wait_for(lambda: re.findall(r"listening on http://([\d.:]+)", log.read_text()), log.read_text)[0]
    finally:
        # The whole group, or its file watchers stay behind.
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@contextmanager
def chromium() -> Iterator[Browser]:
    executable = rig.tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_OPTIONS)


class Window:
    def __init__(self, browser: Browser, address: str, folder: Path, file: str) -> None:
        self.folder = folder
        self.page = browser.new_page(viewport={"width": 1400, "height": 800}, locale="en-US")
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        payload = json.dumps([["openFile", f"vscode-remote://{address}{quote(str(folder / file))}"]])
        self.page.goto(f"http://{address}/?{urlencode({'folder': folder, 'payload': payload}, quote_via=quote)}")
        self.find(".view-line").wait_for()
        # With a file in its address, a reloaded window would open that instead of its editors.
        self.page.evaluate("history.replaceState(null, '', location.href.replace(/&payload=.*/, ''))")

    def find(self, selector: str, text: str = "") -> Locator:
        # The editor draws spaces as no-break spaces.
        pattern = re.compile(r"\s".join(map(re.escape, text.split(" "))))
        return self.page.locator(selector, has_text=pattern if text else None).locator("visible=true").first

    def run(self, command: str) -> None:
        """Opens the palette again if need be, as it closes whenever another part of the window takes the focus."""
        palette, entry = self.find(".quick-input-box input"), self.find(".quick-input-list .monaco-list-row", command)
        for _ in range(PALETTE_ATTEMPTS):
            self.page.keyboard.press("F1")
            with suppress(PlaywrightTimeout):
                palette.fill(f">{command}", timeout=PALETTE_PATIENCE_MS)
                entry.click(timeout=PALETTE_PATIENCE_MS)
                return
        raise AssertionError(f"the palette does not offer {command}")

    def answer(self, text: str, choice: str | None = None) -> None:
        """Types into the quick input, and then takes the entry that holds `choice`, or else the text itself."""
        self.find(".quick-input-box input").fill(text)
        if choice is None:
            self.page.keyboard.press("Enter")
        else:
            self.find(".quick-input-list .monaco-list-row", choice).click()

    def await_question(self, start: str) -> None:
        self.find(f'.quick-input-box input[placeholder^="{start}"]').wait_for()

    def tick(self, question: str, *choices: str) -> None:
        """Answers a question that takes several entries, by toggling these."""
        self.await_question(question)
        for choice in choices:
            self.answer(choice, choice)
        self.find(".quick-input-action .monaco-button", "OK").click()

    def await_prompt(self, text: str) -> None:
        """Waits for a question that takes text, or for a complaint about the answer."""
        self.find(".quick-input-message", text).wait_for()

    def open(self, file: Path) -> None:
        """Opens a file in the first group."""
        self.page.keyboard.press("Control+1")
        self.page.keyboard.press("Control+P")
        # Files of the same name are listed until the search has caught up.
        self.answer(str(file), f"{file.name}{file.parent.relative_to(self.folder)}")
        self.editor_of(file).and_(self.page.locator(".focused")).wait_for()

    def editor_of(self, file: Path) -> Locator:
        return self.find(f'.monaco-editor[data-uri$="{quote(str(file))}"]')

    def save_all(self) -> None:
        """Asks again if need be, as a file whose edit is still being applied is left out."""
        for _ in range(PALETTE_ATTEMPTS):
            self.run("File: Save All")
            with suppress(PlaywrightTimeout):
                self.find(".tab.dirty").wait_for(state="hidden", timeout=PALETTE_PATIENCE_MS)
                return
        raise AssertionError("some files are not saved")

    def tidy(self) -> None:
        """Leaves no editor, message or question for the next test."""
        self.page.keyboard.press("Escape")
        self.save_all()
        self.run("View: Close All Editor Groups")
        self.find(".tab").wait_for(state="hidden")
        self.run("Notifications: Clear All Notifications")

    def go_to(self, line: int, column: int) -> None:
        self.page.keyboard.press("F1")
        self.answer(f":{line}:{column}", f"line {line}")
        # Until then, keys go to the palette.
        self.find(".quick-input-widget").wait_for(state="hidden")
        self.find(".monaco-editor.focused").wait_for()
