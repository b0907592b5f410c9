//! Carries messages between standard input and output and the service.
//!
//! This stands in for `tower_lsp::Server`, which exits on invalid JSON, hangs when a handler panics, and keeps running
//! after `exit`.

use std::io;
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;

use futures::{FutureExt, SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tower_lsp::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

use super::framing;
use crate::threads;

#[derive(Serialize)]
#[serde(untagged)]
enum Message {
    Request(Request),
    Response(Response),
}

/// Serves until `exit` or the end of the input. It is a success only if `shutdown` came first.
pub async fn serve(mut service: LspService<impl LanguageServer>, mut socket: ClientSocket) -> ExitCode {
    let mut incoming = spawn_reader();
    let (outgoing, writer) = spawn_writer();
    let (answer, mut answers) = unbounded_channel();
    let mut code = ExitCode::FAILURE;
    loop {
        // In this order, no answer overtakes a notification that was sent before it, nor is lost at the exit.
        tokio::select! {
            biased;
            Some(request) = socket.next() => drop(outgoing.send(Message::Request(request))),
            Some(response) = answers.recv() => drop(outgoing.send(Message::Response(response))),
            message = incoming.recv() => match message {
                None => break,
                Some(Err((id, error))) => drop(answer.send(Response::from_error(id, Error::new(error)))),
                Some(Ok(Message::Response(response))) => drop(socket.send(response).await),
                Some(Ok(Message::Request(request))) => match request.method() {
                    "exit" => break,
                    "initialize" => handle(&mut service, request, answer.clone()).await,
                    "shutdown" => {
                        handle(&mut service, request, answer.clone()).await;
                        code = ExitCode::SUCCESS;
                    }
                    _ => {
                        tokio::spawn(handle(&mut service, request, answer.clone()));
                        // The handler runs up to its first `await` now, so it sees every earlier edit and no later one.
                        tokio::task::yield_now().await;
                    }
                },
            },
        }
    }
    drop(outgoing);
    let _ = writer.join();
    code
}

fn handle<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
    answer: UnboundedSender<Response>,
) -> impl Future<Output = ()> + use<S> {
    let id = request.id().cloned();
    AssertUnwindSafe(service.call(request)).catch_unwind().map(move |outcome| {
        let response = match outcome {
            Ok(Ok(response)) => response,
            Ok(Err(_)) | Err(_) => id.map(|id| Response::from_error(id, super::internal_error())),
        };
        if let Some(response) = response {
            let _ = answer.send(response);
        }
    })
}

/// Each message that arrives, or why it cannot be understood.
fn spawn_reader() -> UnboundedReceiver<Result<Message, (Id, ErrorCode)>> {
    let (sender, receiver) = unbounded_channel();
    threads::spawn("read", move || {
        let mut input = io::stdin().lock();
        while let Some(json) = framing::read(&mut input) {
            let json = json.map_err(|_| (Id::Null, ErrorCode::ParseError));
            let _ = sender.send(json.and_then(classify));
        }
    });
    receiver
}

fn classify(mut json: Value) -> Result<Message, (Id, ErrorCode)> {
    let id = Id::deserialize(&json["id"]).unwrap_or(Id::Null);
    // Some clients send `null` or `{}` with a shutdown, which the library would refuse.
    if let Some(message) = json.as_object_mut().filter(|message| message.get("method") == Some(&"shutdown".into())) {
        message.remove("params");
    }
    let message = match json.get("method") {
        Some(_) => serde_json::from_value(json).map(Message::Request),
        None => serde_json::from_value(json).map(Message::Response),
    };
    message.map_err(|_| (id, ErrorCode::InvalidRequest))
}

/// Writes on a thread of its own, as a client that is busy writing to us may not be reading.
fn spawn_writer() -> (std::sync::mpsc::Sender<Message>, std::thread::JoinHandle<io::Result<()>>) {
    let (sender, receiver) = std::sync::mpsc::channel();
    let writer = threads::spawn("write", move || {
        receiver.iter().try_for_each(|message| framing::write(&mut io::stdout().lock(), &message))
    });
    (sender, writer)
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tower_lsp::async_trait;
    use tower_lsp::jsonrpc::Result;
    use tower_lsp::lsp_types::{InitializeParams, InitializeResult, SymbolInformation, WorkspaceSymbolParams};

    use super::*;

    struct Faulty;

    #[async_trait]
    impl LanguageServer for Faulty {
        async fn initialize(&self, _: InitializeParams) -> Result<InitializeResult> {
            Ok(InitializeResult::default())
        }

        async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
            assert_ne!(params.query, "fault");
            Ok(None)
        }

        async fn shutdown(&self) -> Result<()> {
            Ok(())
        }
    }

    #[tokio::test]
    async fn a_request_that_panics_gets_an_error_and_the_next_is_answered() {
        let (mut service, _socket) = LspService::new(|_| Faulty);
        let (answer, mut answers) = unbounded_channel();
        let mut ask = async |id: i64, method: &'static str, params: Value| {
            handle(&mut service, Request::build(method).params(params).id(id).finish(), answer.clone()).await;
            answers.recv().await.unwrap().error().map(|error| error.code)
        };
        assert_eq!(ask(1, "initialize", json!({ "capabilities": {} })).await, None);
        assert_eq!(ask(2, "workspace/symbol", json!({ "query": "fault" })).await, Some(ErrorCode::InternalError));
        assert_eq!(ask(3, "workspace/symbol", json!({ "query": "orders" })).await, None);
    }
}
