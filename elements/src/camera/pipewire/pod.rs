//! PODs, the values in PipeWire's messages.
//!
//! Each is a size, a type and a body, padded to 8 bytes. Words are in this machine's byte order.

const NONE: u32 = 1;
const ID: u32 = 3;
const INT: u32 = 4;
const STRING: u32 = 8;
const STRUCT: u32 = 14;
const CHOICE: u32 = 19;

/// The first `N` words of `bytes`, and the rest.
pub fn words<const N: usize>(mut bytes: &[u8]) -> Option<([u32; N], &[u8])> {
    let mut words = [0; N];
    for word in &mut words {
        let (first, rest) = bytes.split_first_chunk()?;
        (*word, bytes) = (u32::from_ne_bytes(*first), rest);
    }
    Some((words, bytes))
}

/// A value that has been received.
#[derive(Clone, Copy)]
pub struct Pod<'a> {
    kind: u32,
    body: &'a [u8],
}

impl<'a> Pod<'a> {
    /// The value at the start of `bytes`, and the rest.
    pub fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let ([size, kind], rest) = words(bytes)?;
        let body = rest.get(..size as usize)?;
        Some((Self { kind, body }, rest.get(body.len().next_multiple_of(8)..).unwrap_or_default()))
    }

    /// An integer or an ID is one word. A rectangle or a fraction is two.
    pub fn words<const N: usize>(self) -> Option<[u32; N]> {
        Some(words(self.body)?.0)
    }

    pub fn text(self) -> Option<&'a str> {
        str::from_utf8(self.body.strip_suffix(&[0])?).ok().filter(|_| self.kind == STRING)
    }

    /// The members of a struct.
    pub fn members(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Self::split(self.body), |(_, rest)| Self::split(rest)).map(|(pod, _)| pod)
    }

    /// The value of `key` in a dictionary, which is a struct of a count, then keys and values in turn.
    pub fn entry(self, key: &str) -> Option<&'a str> {
        let (keys, values) = (self.members().skip(1), self.members().skip(2));
        keys.zip(values).step_by(2).find(|(name, _)| name.text() == Some(key))?.1.text()
    }

    /// The values that an object allows for `key`. It gives nothing for a range.
    pub fn options(self, key: u32) -> Option<Vec<Self>> {
        const FIXED: u32 = 0;
        const LISTED: u32 = 3;
        let ([_type, _id], mut rest) = words(self.body)?;
        let value = loop {
            let ([name, _flags], property) = words(rest)?;
            let (value, next) = Self::split(property)?;
            if name == key {
                break value;
            }
            rest = next;
        };
        if value.kind != CHOICE {
            return Some(vec![value]);
        }
        let ([form, _flags, size @ 1..=u32::MAX, kind], values) = words(value.body)? else { return None };
        // The first value of a choice is its default.
        let values = values.chunks_exact(size as usize).map(|body| Self { kind, body });
        match form {
            FIXED => Some(values.take(1).collect()),
            LISTED => Some(values.skip(1).collect()),
            _ => None,
        }
    }
}

/// A value to send.
pub enum Value<'a> {
    Nothing,
    Id(u32),
    Int(u32),
    Text(&'a str),
    Struct(&'a [Value<'a>]),
}

impl Value<'_> {
    pub fn to_bytes(&self) -> Vec<u8> {
        let (kind, body) = match self {
            Self::Nothing => (NONE, Vec::new()),
            Self::Id(id) => (ID, id.to_ne_bytes().into()),
            Self::Int(number) => (INT, number.to_ne_bytes().into()),
            Self::Text(text) => (STRING, [text.as_bytes(), &[0]].concat()),
            Self::Struct(members) => (STRUCT, members.iter().flat_map(Self::to_bytes).collect()),
        };
        let mut bytes = [&(body.len() as u32).to_ne_bytes()[..], &kind.to_ne_bytes(), &body].concat();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes
    }
}
