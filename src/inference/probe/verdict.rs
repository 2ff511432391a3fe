//! The result of a trial, and its form as a line of text.

use std::fmt::{self, Display};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The provider works, on a real GPU.
    Hardware,
    /// The provider works, on a driver that uses the CPU.
    Software,
    Failed(String),
}

impl Verdict {
    pub fn parse(line: &str) -> Option<Self> {
        match line.trim_end() {
            "hardware" => Some(Self::Hardware),
            "software" => Some(Self::Software),
            line => line.strip_prefix("failed: ").map(|cause| Self::Failed(cause.into())),
        }
    }
}

impl Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hardware => formatter.write_str("hardware"),
            Self::Software => formatter.write_str("software"),
            Self::Failed(cause) => write!(formatter, "failed: {}", cause.replace('\n', " ")),
        }
    }
}
