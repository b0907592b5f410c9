//! A small editor: it keeps buffers, applies the server's edits, and remembers what it was sent.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use super::text::{edited, position_at, position_of};
use super::{Folder, items, strings};

/// Only a hang takes this long, however busy the machine is.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor<'a> {
    pub folder: &'a Folder,
    pub server: Child,
    /// What the server announced.
    pub capabilities: Value,
    /// Every request and notification from the server.
    pub received: Vec<Value>,
    incoming: Receiver<Value>,
    buffers: BTreeMap<String, (i32, String)>,
    last_id: u32,
}

pub fn every_capability() -> Value {
    json!({
        "window": { "workDoneProgress": true, "showDocument": { "support": true } },
        "workspace": {
            "applyEdit": true,
            "workspaceEdit": { "documentChanges": true, "resourceOperations": ["create", "rename"] },
        },
        "textDocument": {
            "completion": { "completionItem": { "snippetSupport": true, "documentationFormat": ["markdown"] } },
            "hover": { "contentFormat": ["markdown"] },
            "definition": { "linkSupport": true },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "codeAction": { "resolveSupport": { "properties": ["edit"] } },
            "rename": { "prepareSupport": true },
        },
    })
}

impl<'a> Editor<'a> {
    pub fn start(folder: &'a Folder) -> Self {
        Self::with_capabilities(folder, every_capability())
    }

    pub fn with_capabilities(folder: &'a Folder, capabilities: Value) -> Self {
        Self::with_parameters(folder, json!({ "rootUri": folder.uri(""), "capabilities": capabilities }))
    }

    pub fn with_parameters(folder: &'a Folder, parameters: Value) -> Self {
        let mut server =
            folder.command(&["server", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = channel();
        thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|message| sender.send(message))
        });
        let (capabilities, received, buffers) = Default::default();
        let mut editor = Self { folder, server, capabilities, received, incoming, buffers, last_id: 0 };
        editor.capabilities = editor.request("initialize", parameters)["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn text(&self, name: &str) -> String {
        self.buffers.get(name).map_or_else(|| self.folder.read(name), |(_, text)| text.clone())
    }

    pub fn open(&mut self, name: &str) {
        self.open_as(name, &self.folder.read(name));
    }

    pub fn open_as(&mut self, name: &str, text: &str) {
        self.buffers.insert(name.into(), (1, text.into()));
        let document = json!({ "uri": self.folder.uri(name), "languageId": "", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", self.document(name));
    }

    /// Types `new` over the first `old`, opening the file if need be.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self.text(name).find(old).unwrap_or_else(|| panic!("{name} lacks {old:?}"));
        self.splice(name, start..start + old.len(), new);
    }

    pub fn splice(&mut self, name: &str, bytes: Range<usize>, new: &str) {
        if !self.buffers.contains_key(name) {
            self.open(name);
        }
        let (version, text) = self.buffers.get_mut(name).unwrap();
        let range = json!({ "start": position_at(text, bytes.start), "end": position_at(text, bytes.end) });
        text.replace_range(bytes, new);
        *version += 1;
        let document = json!({ "uri": self.folder.uri(name), "version": version });
        let changes = json!([{ "range": range, "text": new }]);
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    pub fn apply_edits(&mut self, name: &str, edits: &[Value]) {
        let text = self.text(name);
        self.splice(name, 0..text.len(), &edited(&text, edits));
    }

    pub fn apply(&mut self, workspace_edit: &Value) {
        for (uri, edits) in workspace_edit["changes"].as_object().into_iter().flatten() {
            self.apply_edits(&self.folder.name(&json!(uri)), items(edits));
        }
        for change in items(&workspace_edit["documentChanges"]) {
            match change["kind"].as_str() {
                Some("create") => self.folder.write(self.folder.name(&change["uri"]), ""),
                Some(_) => self.rename(&self.folder.name(&change["oldUri"]), &self.folder.name(&change["newUri"])),
                None => self.apply_edits(&self.folder.name(&change["textDocument"]["uri"]), items(&change["edits"])),
            }
        }
    }

    pub fn rename(&mut self, old: &str, new: &str) {
        self.folder.write(new, self.text(old));
        fs::remove_file(self.folder.path(old)).unwrap();
        self.close(old);
    }

    /// Waits until the server has sent the diagnostics for all that has happened.
    pub fn settle(&mut self) -> Value {
        self.request("cortex/status", Value::Null)
    }

    /// The diagnostics of every file that has any, once they have settled.
    pub fn all_diagnostics(&mut self) -> BTreeMap<String, Value> {
        self.settle();
        let named = |params: &Value| (self.folder.name(&params["uri"]), params["diagnostics"].clone());
        let mut latest: BTreeMap<_, _> = self.published().map(named).collect();
        latest.retain(|_, diagnostics| !items(diagnostics).is_empty());
        latest
    }

    pub fn diagnostics(&mut self, name: &str) -> Value {
        self.all_diagnostics().remove(name).unwrap_or_default()
    }

    pub fn rules(&mut self, name: &str) -> Vec<String> {
        strings(&self.diagnostics(name), "/code")
    }

    #[track_caller]
    pub fn assert_clean(&mut self) {
        assert_eq!(self.all_diagnostics(), BTreeMap::new());
    }

    /// Sends nothing, and waits until the file shows exactly these rules.
    pub fn await_rules(&mut self, name: &str, rules: &[&str]) {
        loop {
            let latest = self.published().filter(|params| self.folder.name(&params["uri"]) == name).last();
            if latest.is_some_and(|params| strings(&params["diagnostics"], "/code") == rules) {
                return;
            }
            self.receive();
        }
    }

    pub fn published(&self) -> impl Iterator<Item = &Value> {
        self.sent("textDocument/publishDiagnostics")
    }

    /// The parameters of each message with this method that the server has sent.
    pub fn sent(&self, method: &str) -> impl Iterator<Item = &Value> {
        self.received.iter().filter(move |message| message["method"] == method).map(|message| &message["params"])
    }

    pub fn document(&self, name: &str) -> Value {
        json!({ "textDocument": { "uri": self.folder.uri(name) } })
    }

    /// Parameters that suit any request about the `|` of `marked`.
    pub fn cursor(&self, name: &str, marked: &str) -> Value {
        self.cursor_at(name, position_of(&self.text(name), marked))
    }

    pub fn cursor_at(&self, name: &str, position: Value) -> Value {
        json!({
            "textDocument": { "uri": self.folder.uri(name) },
            "position": position,
            "range": { "start": position, "end": position },
            "context": { "diagnostics": [], "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false },
        })
    }

    /// Sends `textDocument/{feature}` for the `|` of `marked`.
    pub fn ask(&mut self, feature: &str, name: &str, marked: &str) -> Value {
        self.request(&format!("textDocument/{feature}"), self.cursor(name, marked))
    }

    pub fn execute(&mut self, command: &str, argument: Value) -> Value {
        self.respond_to("workspace/executeCommand", json!({ "command": command, "arguments": [argument] }))
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.respond_to(method, params);
        assert_eq!(response["error"], Value::Null, "{method}");
        response["result"].take()
    }

    /// The whole response, which may be an error.
    pub fn respond_to(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.response(&id)
    }

    pub fn begin(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        json!(self.last_id)
    }

    pub fn response(&mut self, id: &Value) -> Value {
        std::iter::repeat_with(|| self.receive())
            .find(|message| message["method"].is_null() && message["id"] == *id)
            .unwrap()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn send_body(&mut self, body: &str) {
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        self.send_body(&message.to_string());
    }

    pub fn receive(&mut self) -> Value {
        let message = self.incoming.recv_timeout(PATIENCE).expect("the server should send more");
        let Some(method) = message["method"].as_str() else { return message };
        let result = match method {
            "workspace/applyEdit" => {
                self.apply(&message["params"]["edit"]);
                json!({ "applied": true })
            }
            "window/showDocument" => json!({ "success": true }),
            _ => Value::Null,
        };
        if let Some(id) = message.get("id") {
            self.send(json!({ "id": id, "result": result }));
        }
        self.received.push(message.clone());
        message
    }
}

impl Drop for Editor<'_> {
    /// The end of its input ends the server.
    fn drop(&mut self) {
        self.server.wait().unwrap();
    }
}

fn read_message(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let header = output.lines().next()?.ok()?;
    let mut body = vec![0; "\r\n".len() + header.strip_prefix("Content-Length: ").unwrap().parse::<usize>().unwrap()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
