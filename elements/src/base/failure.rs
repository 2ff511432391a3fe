use gridfx::Error;
use gst::glib;
use gst::prelude::*;

/// What stops a stream.
pub enum Failure {
    Effect(Error),
    Flow(gst::FlowError),
}

impl Failure {
    /// Puts it on the bus, unless it came from a neighbour.
    pub fn post(self, element: &gst::Element) -> gst::FlowError {
        match self {
            Self::Flow(error) => error,
            Self::Effect(error) => {
                element.post_error_message(to_message(&error));
                gst::FlowError::Error
            }
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Effect(error)
    }
}

impl From<glib::BoolError> for Failure {
    fn from(error: glib::BoolError) -> Self {
        Self::Effect(Error::Frame(format!("the buffer does not match its caps ({error})")))
    }
}

/// Calls `$report` with the GStreamer error code that goes with one of the library's errors.
macro_rules! with_code {
    ($error:expr, $report:ident) => {
        match $error {
            Error::Runtime { .. } | Error::Provider { .. } => $report!(gst::LibraryError::Init),
            Error::ModelNotInstalled { .. } => $report!(gst::ResourceError::NotFound),
            Error::Inference { .. } | Error::Gl(_) => $report!(gst::LibraryError::Failed),
            Error::Setting(_) => $report!(gst::LibraryError::Settings),
            Error::Frame(_) | Error::HighDynamicRange => $report!(gst::StreamError::Format),
            _ => $report!(gst::ResourceError::OpenRead),
        }
    };
}

pub fn to_message(error: &Error) -> gst::ErrorMessage {
    macro_rules! message {
        ($code:expr) => {
            gst::error_msg!($code, ("{error}"))
        };
    }
    with_code!(error, message)
}

/// `consequence` says what the element does instead.
pub fn warn(element: &gst::Element, error: &Error, consequence: &str) {
    macro_rules! warning {
        ($code:expr) => {
            gst::element_warning!(element, $code, ("{error}. {consequence}"))
        };
    }
    with_code!(error, warning)
}
