"""A language client with one document, which times what a server does."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from measuring import seconds_for

Json = dict[str, Any]

# Faster than anyone types, and long enough for a server to start on whatever it does between keystrokes.
_TYPING_PAUSE = 0.03
_CAPABILITIES = {
    "window": {"showDocument": {"support": True}},
    "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename"]}},
    "textDocument": {
        "publishDiagnostics": {},
        "completion": {"completionItem": {"snippetSupport": True}},
        "codeAction": {"resolveSupport": {"properties": ["edit"]}},
    },
}


class Document:
    """The text is ASCII, so an offset counts the protocol's characters too."""

    def __init__(self, path: Path) -> None:
        self.uri, self.text, self.version = path.as_uri(), path.read_text(), 1

    def position(self, offset: int) -> Json:
        line_start = self.text.rfind("\n", 0, offset) + 1
        return {"line": self.text.count("\n", 0, offset), "character": offset - line_start}

    def at(self, offset: int) -> Json:
        """Parameters that suit any request about this place."""
        position = self.position(offset)
        return {
            "textDocument": {"uri": self.uri},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"diagnostics": [], "includeDeclaration": True, "triggerKind": 1, "isRetrigger": False},
        }


class Client:
    def __init__(self, command: Sequence[str | Path], root: Path, file: Path, options: Json | None = None) -> None:
        """Starts the server, opens the file, and returns with its first diagnostics."""
        started = time.perf_counter()
        self._process = subprocess.Popen(
            command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._last_id = 0
        parameters = {"rootUri": root.as_uri(), "capabilities": _CAPABILITIES, "initializationOptions": options}
        sync = self.request("initialize", parameters | {"processId": None})["capabilities"]["textDocumentSync"]
        self._is_incremental = (sync["change"] if isinstance(sync, dict) else sync) == 2
        self._notify("initialized", {})
        self.document = self.open(file)
        self.startup_seconds = time.perf_counter() - started

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.request("shutdown")
        self._notify("exit")
        self._process.communicate()

    def open(self, path: Path) -> Document:
        document = Document(path)
        language = {".js": "javascript"}.get(path.suffix, path.suffix[1:])
        item = {"uri": document.uri, "languageId": language, "version": 1, "text": document.text}
        self._notify("textDocument/didOpen", {"textDocument": item})
        self.await_diagnostics(document)
        return document

    def keystrokes(
        self, before: str, text: str, count: int, pause: float = _TYPING_PAUSE
    ) -> Iterator[Callable[[], int]]:
        """Types `text` ahead of `before` and deletes it, over and over. Each function sends one keystroke, and
        returns the cursor. The document ends as it was."""
        original, start = self.document.text, self.document.text.index(before)
        cursor = start

        def press(is_backspace: bool) -> int:
            nonlocal cursor
            character = "" if is_backspace else text[cursor - start]
            self.edit(self.document, cursor - is_backspace, cursor, character)
            cursor += -1 if is_backspace else 1
            return cursor

        for number in range(count):
            time.sleep(pause)
            yield partial(press, number // len(text) % 2 == 1)
        self.edit(self.document, start, cursor, "")
        self.await_diagnostics(self.document)
        assert self.document.text == original

    def seconds_to_diagnostics(self, press: Callable[[], object]) -> float:
        return seconds_for(lambda: (press(), self.await_diagnostics(self.document)))

    def edit(self, document: Document, start: int, end: int, text: str) -> None:
        replaced = {"start": document.position(start), "end": document.position(end)}
        document.text = document.text[:start] + text + document.text[end:]
        document.version += 1
        change = {"range": replaced, "text": text} if self._is_incremental else {"text": document.text}
        identifier = {"uri": document.uri, "version": document.version}
        self._notify("textDocument/didChange", {"textDocument": identifier, "contentChanges": [change]})

    def await_diagnostics(self, document: Document) -> Any:
        """Those of the latest version, or the next to come from a server that names no versions."""
        while True:
            message = self._receive()
            if message.get("method") == "textDocument/publishDiagnostics":
                published = message["params"]
                if published["uri"] == document.uri and published.get("version") in (None, document.version):
                    return published["diagnostics"]

    def settle(self) -> None:
        """Waits until cortex-lsp has checked the whole workspace."""
        self.request("cortex/status")

    def request(self, method: str, parameters: Json | None = None) -> Any:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method}, parameters)
        while "method" in (message := self._receive()) or message["id"] != self._last_id:
            pass
        assert "error" not in message, f"{method}: {message['error']}"
        return message["result"]

    def memory(self) -> int:
        """The resident bytes of the server and all its descendants. Pages that they share count for each."""
        total, pending = 0, [str(self._process.pid)]
        while pending:
            process = Path("/proc", pending.pop())
            total += int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            pending += [child for file in process.glob("task/*/children") for child in file.read_text().split()]
        return total

    def _notify(self, method: str, parameters: Json | None = None) -> None:
        self._send({"method": method}, parameters)

    def _send(self, message: Json, parameters: Json | None = None) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0"} | message | ({} if parameters is None else {"params": parameters}))
        self._process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self._process.stdin.flush()

    def _receive(self) -> Json:
        assert self._process.stdout
        headers = dict(line.strip().split(b": ") for line in takewhile(bytes.strip, self._process.stdout))
        assert headers, "the server has ended"
        message: Json = json.loads(self._process.stdout.read(int(headers[b"Content-Length"])))
        if "method" in message and "id" in message:
            self._send({"id": message["id"], "result": None})
        return message
