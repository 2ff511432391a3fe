//! A short conversation with PipeWire's daemon, in version 3 of its native protocol.
//!
//! GStreamer's device provider for PipeWire knows the same things, but many releases of it use freed memory.

use std::env::var_os;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::pod::Value::{self, Id, Int, Nothing, Struct, Text};
use super::pod::{Pod, words};

/// How long the whole conversation may hold up a caps query.
const PATIENCE: Duration = Duration::from_secs(3);
const VERSION: u32 = 3;

/// A method or an event: an object of this connection, and an opcode.
type Call = (u32, u32);
const HELLO: Call = (0, 1);
const SYNC: Call = (0, 2);
const GET_REGISTRY: Call = (0, 5);
const UPDATE_PROPERTIES: Call = (1, 2);
const REGISTRY: u32 = 2;
const BIND: Call = (REGISTRY, 1);
const DONE: Call = (0, 1);
const ERROR: Call = (0, 3);
const GLOBAL: Call = (REGISTRY, 0);

/// Something that the daemon lists, such as a node.
pub struct Global {
    pub id: u32,
    interface: String,
    event: Vec<u8>,
}

impl Global {
    pub fn property(&self, key: &str) -> Option<&str> {
        argument(&self.event, 4)?.entry(key)
    }
}

fn argument(event: &[u8], index: usize) -> Option<Pod<'_>> {
    Pod::split(event)?.0.members().nth(index)
}

pub struct Daemon {
    socket: UnixStream,
    deadline: Instant,
    last_object: u32,
}

impl Daemon {
    /// Connects to the socket that PipeWire's own clients use, and lists what is there.
    pub fn connect() -> Option<(Self, Vec<Global>)> {
        let folder = var_os("PIPEWIRE_RUNTIME_DIR").or_else(|| var_os("XDG_RUNTIME_DIR"))?;
        let name = var_os("PIPEWIRE_REMOTE").filter(|name| !name.is_empty()).unwrap_or("pipewire-0".into());
        let socket = UnixStream::connect(PathBuf::from(folder).join(name)).ok()?;
        let mut daemon = Self { socket, deadline: Instant::now() + PATIENCE, last_object: REGISTRY };
        daemon.send(HELLO, &[Int(VERSION)])?;
        // A client is shown nothing until it has described itself.
        daemon.send(UPDATE_PROPERTIES, &[Struct(&[Int(1), Text("application.name"), Text("gridfx")])])?;
        daemon.send(GET_REGISTRY, &[Int(VERSION), Int(REGISTRY)])?;
        let globals = daemon.collect(GLOBAL, |event| {
            let [id] = argument(event, 0)?.words()?;
            Some(Global { id, interface: argument(event, 2)?.text()?.into(), event: event.into() })
        })?;
        Some((daemon, globals))
    }

    /// The value of `key` in a metadata object.
    pub fn setting(&mut self, metadata: &Global, key: &str) -> Option<String> {
        const PROPERTY: u32 = 0;
        let object = self.bind(metadata)?;
        let mut values = self.collect((object, PROPERTY), |event| {
            let value = argument(event, 3)?.text()?;
            (argument(event, 1)?.text()? == key).then(|| value.to_owned())
        })?;
        values.pop()
    }

    /// What `read` makes of each format that a node offers.
    pub fn formats<T>(&mut self, node: &Global, read: impl Fn(Pod) -> Option<T>) -> Option<Vec<T>> {
        const ENUM_PARAMS: u32 = 2;
        const ENUM_FORMAT: u32 = 3;
        const PARAM: u32 = 1;
        let object = self.bind(node)?;
        self.send((object, ENUM_PARAMS), &[Int(0), Id(ENUM_FORMAT), Int(0), Int(u32::MAX), Nothing])?;
        self.collect((object, PARAM), |event| read(argument(event, 4)?))
    }

    fn bind(&mut self, global: &Global) -> Option<u32> {
        self.last_object += 1;
        self.send(BIND, &[Int(global.id), Text(&global.interface), Int(VERSION), Int(self.last_object)])?;
        Some(self.last_object)
    }

    fn send(&mut self, (object, opcode): Call, arguments: &[Value]) -> Option<()> {
        let body = Struct(arguments).to_bytes();
        let header = [object, opcode << 24 | body.len() as u32, 0, 0].map(u32::to_ne_bytes);
        self.socket.write_all(&[header.as_flattened(), &body].concat()).ok()
    }

    fn receive(&mut self, length: usize) -> Option<Vec<u8>> {
        self.socket.set_read_timeout(Some(self.deadline.checked_duration_since(Instant::now())?)).ok()?;
        let mut bytes = vec![0; length];
        self.socket.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }

    /// What `read` makes of each `wanted` event, until the daemon has answered all that it was sent.
    fn collect<T>(&mut self, wanted: Call, read: impl Fn(&[u8]) -> Option<T>) -> Option<Vec<T>> {
        self.send(SYNC, &[Int(0), Int(0)])?;
        let mut found = Vec::new();
        loop {
            let ([object, opcode_and_size], _) = words(&self.receive(16)?)?;
            let event = self.receive(opcode_and_size as usize & 0xff_ffff)?;
            match (object, opcode_and_size >> 24) {
                // The daemon also reports on work of its own, under another ID.
                DONE if argument(&event, 0)?.words() == Some([0]) => return Some(found),
                ERROR => return None,
                call if call == wanted => found.extend(read(&event)),
                _ => {}
            }
        }
    }
}
