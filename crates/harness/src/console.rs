//! A WebSocket client.

use std::net::TcpStream;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message, WebSocket};

use super::{PATIENCE, Server, Value, base64, json};

pub struct Console {
    pub socket: WebSocket<TcpStream>,
}

/// Streams until it is dropped.
pub struct Puppeteer {
    _alive: mpsc::Sender<()>,
}

impl Server {
    pub fn console(&self) -> Console {
        self.console_with(&[]).unwrap()
    }

    /// A refusal gives its HTTP status.
    pub fn console_with(&self, headers: &[(&'static str, &str)]) -> Result<Console, u16> {
        let mut request = format!("ws://{}/api/v1/websocket", self.address).into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        match tungstenite::client(request, stream) {
            Ok((socket, _)) => Ok(Console { socket }),
            Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => {
                Err(response.status().as_u16())
            }
            Err(error) => panic!("{error}"),
        }
    }
}

impl Console {
    pub fn say(&mut self, text: &str) {
        self.socket.send(Message::text(text)).unwrap();
    }

    pub fn command(&mut self, command: &str, payload: Value) {
        self.say(&json!({"command": command, "payload": payload}).to_string());
    }

    pub fn stream(&mut self, creature: &str, universe: u16, frame: &[u8]) {
        self.command(
            "stream-frame",
            json!({"creature_id": creature, "universe": universe, "data": base64(frame)}),
        );
    }

    /// Sends one frame on universe 1 every 20 ms, and never reads.
    pub fn hold(mut self, creature: &str, frame: &[u8]) -> Puppeteer {
        let message = json!({"command": "stream-frame", "payload": {"creature_id": creature, "universe": 1, "data": base64(frame)}});
        let (alive, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            while self.socket.send(Message::text(message.to_string())).is_ok()
                && dropped.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout)
            {
            }
        });
        Puppeteer { _alive: alive }
    }

    pub fn receive(&mut self) -> Value {
        loop {
            if let Message::Text(text) = self.socket.read().unwrap() {
                return serde_json::from_str(&text).unwrap();
            }
        }
    }

    /// The payload of the next such command whose JSON has these words.
    #[track_caller]
    pub fn hears(&mut self, command: &str, words: &str) -> Value {
        let started = Instant::now();
        loop {
            let message = self.receive();
            if message["command"] == command && message["payload"].to_string().contains(words) {
                return message["payload"].clone();
            }
            assert!(started.elapsed() < PATIENCE, "no {command} with {words:?} came");
        }
    }
}
