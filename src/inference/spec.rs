//! The tensors that a model must have.

use ort::session::Session;
use ort::value::{Outlet, TensorElementType};

/// A float tensor.
pub struct TensorSpec {
    pub name: &'static str,
    /// [`Self::ANY`] leaves a size to the model.
    pub shape: &'static [i64],
}

/// The amount of work in a network's run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    /// One thread runs it in less time than a GPU takes to answer.
    Small,
    Large,
}

/// What a network is to an effect. The model has exactly these inputs, and at least these outputs.
pub struct Signature {
    pub inputs: &'static [TensorSpec],
    pub outputs: &'static [TensorSpec],
    pub size: Size,
}

impl TensorSpec {
    pub const ANY: i64 = -1;

    pub(super) fn fits(&self, shape: &[i64]) -> bool {
        shape.len() == self.shape.len()
            && shape.iter().zip(self.shape).all(|(&a, &b)| a == b || a == Self::ANY || b == Self::ANY)
    }

    /// The shape of the model's tensor that meets this.
    pub(super) fn find<'a>(&self, outlets: &'a [Outlet]) -> Option<&'a [i64]> {
        let outlet = outlets.iter().find(|outlet| outlet.name() == self.name)?;
        let shape = outlet.dtype().tensor_shape()?;
        (outlet.dtype().tensor_type() == Some(TensorElementType::Float32) && self.fits(shape))
            .then_some(&shape[..])
    }
}

impl Signature {
    /// What is wrong with a model, if anything.
    pub(super) fn check(&self, session: &Session) -> Result<(), String> {
        let (inputs, outputs) = (session.inputs(), session.outputs());
        let has = |specs: &[TensorSpec], outlets| specs.iter().all(|spec| spec.find(outlets).is_some());
        if inputs.len() == self.inputs.len() && has(self.inputs, inputs) && has(self.outputs, outputs) {
            return Ok(());
        }
        let wanted = |spec: &TensorSpec| describe(spec.name, TensorElementType::Float32, spec.shape);
        let found = |outlet: &Outlet| match (outlet.dtype().tensor_type(), outlet.dtype().tensor_shape()) {
            (Some(element), Some(shape)) => describe(outlet.name(), element, shape),
            _ => format!("{} (not a tensor)", outlet.name()),
        };
        let wanted =
            [self.inputs, self.outputs].map(|specs| specs.iter().map(wanted).collect::<Vec<_>>().join(", "));
        let found = [inputs, outputs].map(|outlets| outlets.iter().map(found).collect::<Vec<_>>().join(", "));
        Err(format!("expected {}, but found {}", wanted.join(" -> "), found.join(" -> ")))
    }

    /// Whether a model that has passed the check fixes all of its inputs' sizes.
    pub(super) fn has_fixed_shapes(&self, session: &Session) -> bool {
        self.input_shapes(session, 1) == self.input_shapes(session, 2)
    }

    /// The inputs' shapes in a model that has passed the check, with `side` for each size that is left open.
    pub(super) fn input_shapes(&self, session: &Session, side: usize) -> Vec<Vec<usize>> {
        let shape = |spec: &TensorSpec| {
            let sizes = spec.find(session.inputs()).expect("the model was checked").iter().zip(spec.shape);
            sizes.map(|(&found, &wanted)| usize::try_from(found.max(wanted)).unwrap_or(side)).collect()
        };
        self.inputs.iter().map(shape).collect()
    }
}

pub(super) fn describe(name: &str, element: TensorElementType, shape: &[i64]) -> String {
    let sizes: Vec<_> =
        shape.iter().map(|&size| if size < 0 { "?".into() } else { size.to_string() }).collect();
    format!("{name} {element}[{}]", sizes.join("x"))
}
