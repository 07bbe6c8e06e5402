//! The RTDE socket: the handshake, and then data both ways.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use menagerie_formats::rtde::{Decoder, Field, Inputs, Outputs, Reply, Request};

use crate::output::robot::LONGEST_SILENCE;

/// The most that every model can do.
const OUTPUT_HZ: f64 = 125.0;

/// The time allowed for connecting, and for each answer of the handshake.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Connection {
    socket: TcpStream,
    decoder: Decoder,
    output_recipe: u8,
    input_recipe: u8,
    heard: Instant,
}

impl Connection {
    pub fn open(address: SocketAddr, register_base: u8) -> Result<Self, String> {
        let socket = connect(address).map_err(|error| {
            format!(
                "cannot connect to {address}: {error}; check that the controller is on, with RTDE enabled"
            )
        })?;
        let mut connection = Self {
            socket,
            decoder: Decoder::default(),
            output_recipe: 0,
            input_recipe: 0,
            heard: Instant::now(),
        };
        connection.shake_hands(register_base)?;
        connection.socket.set_nonblocking(true).map_err(broken)?;
        connection.heard = Instant::now();
        Ok(connection)
    }

    fn shake_hands(&mut self, register_base: u8) -> Result<(), String> {
        if self.ask(Request::Protocol)? != Reply::Accepted(true) {
            return Err("the controller does not speak RTDE version 2; update its software".into());
        }
        if let Reply::ControllerVersion { major, minor } = self.ask(Request::ControllerVersion)? {
            tracing::debug!("a Universal Robots controller answers, with software {major}.{minor}");
        }
        let fields = &Outputs::recipe(register_base);
        self.output_recipe = recipe_id(fields, self.ask(Request::Outputs { hz: OUTPUT_HZ, fields })?)?;
        let fields = &Inputs::recipe(register_base);
        self.input_recipe = recipe_id(fields, self.ask(Request::Inputs { fields })?)?;
        match self.ask(Request::Start)? {
            Reply::Accepted(true) => Ok(()),
            _ => Err("the controller would not start RTDE; see the pendant's log".into()),
        }
    }

    fn ask(&mut self, request: Request) -> Result<Reply, String> {
        self.socket.write_all(&request.encode()).map_err(broken)?;
        let asked = Instant::now();
        while asked.elapsed() < PATIENCE {
            match self.next_reply()? {
                None | Some(Reply::Data { .. } | Reply::Text(_) | Reply::Other) => {}
                Some(answer) => return Ok(answer),
            }
        }
        Err(silent())
    }

    /// The next outputs that have arrived, if any.
    pub fn read(&mut self) -> Result<Option<Outputs>, String> {
        while let Some(reply) = self.next_reply()? {
            match reply {
                Reply::Data { recipe, values } if recipe == self.output_recipe => {
                    self.heard = Instant::now();
                    return Outputs::decode(&values).map(Some).map_err(broken);
                }
                Reply::Text(text) => tracing::info!("a Universal Robots controller says {text:?}"),
                _ => {}
            }
        }
        if self.heard.elapsed() > LONGEST_SILENCE { Err(silent()) } else { Ok(None) }
    }

    /// A full buffer is an error too: what is in it is long out of date.
    pub fn write(&mut self, inputs: &Inputs) -> Result<(), String> {
        self.socket.write_all(&Request::Data { recipe: self.input_recipe, inputs }.encode()).map_err(broken)
    }

    fn next_reply(&mut self) -> Result<Option<Reply>, String> {
        let mut bytes = [0; 4096];
        loop {
            if let Some(reply) = self.decoder.next_reply().map_err(broken)? {
                return Ok(Some(reply));
            }
            match self.socket.read(&mut bytes) {
                Ok(0) => return Err(broken("it hung up")),
                Ok(count) => self.decoder.feed(&bytes[..count]),
                Err(error) => match error.kind() {
                    ErrorKind::WouldBlock | ErrorKind::TimedOut => return Ok(None),
                    ErrorKind::Interrupted => {}
                    _ => return Err(broken(error)),
                },
            }
        }
    }
}

fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let socket = TcpStream::connect_timeout(&address, PATIENCE)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    Ok(socket)
}

fn recipe_id(fields: &[Field], reply: Reply) -> Result<u8, String> {
    let (id, kinds) = match reply {
        Reply::Recipe { id, kinds } if kinds.len() == fields.len() => (id, kinds),
        _ => return Err(broken("its answer does not fit our recipe")),
    };
    match fields.iter().zip(&kinds).find(|(field, kind)| field.kind != *kind) {
        None => Ok(id),
        Some((Field { name, .. }, kind)) if kind == "IN_USE" => Err(format!(
            "{name} is IN_USE; close the other RTDE client or fieldbus, or choose another link.register_base"
        )),
        Some((Field { name, .. }, kind)) => Err(format!(
            "the controller gives {name} as {kind}; update its software, or lower link.register_base"
        )),
    }
}

fn broken(why: impl Display) -> String {
    format!("the connection to the controller broke: {why}; check the controller and the network")
}

fn silent() -> String {
    "the controller does not answer; check the controller and the network".into()
}
