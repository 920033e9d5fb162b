//! The models that a runner can ask.

use std::fmt;
use std::sync::Arc;

use super::recovery::Lessons;
use super::{Prices, Runner};
use crate::Request;
use crate::platform::{MaybeSend, MaybeSync};
use crate::transport::Transport;

pub(super) trait Adjust: Fn(Request<'_>) -> Request<'_> + MaybeSend + MaybeSync {}

impl<F: Fn(Request<'_>) -> Request<'_> + MaybeSend + MaybeSync> Adjust for F {}

/// A model for [`Runner::fallback_with`], with prices or request settings of its own.
#[derive(Clone)]
#[must_use]
pub struct Fallback {
    pub(super) transport: Arc<dyn Transport>,
    pub(super) model: Arc<str>,
    pub(super) adjustments: Vec<Arc<dyn Adjust>>,
    pub(super) prices: Option<Prices>,
    pub(super) lessons: Arc<Lessons>,
}

impl Fallback {
    /// The model of this name.
    pub fn new(transport: impl Transport + 'static, model: impl AsRef<str>) -> Self {
        Self {
            transport: Arc::new(transport),
            model: model.as_ref().into(),
            adjustments: Vec::new(),
            prices: None,
            lessons: Arc::default(),
        }
    }

    /// As [`Runner::request`]. A fallback with adjustments of its own gets none of the runner's.
    pub fn request(
        mut self,
        adjust: impl Fn(Request<'_>) -> Request<'_> + MaybeSend + MaybeSync + 'static,
    ) -> Self {
        self.adjustments.push(Arc::new(adjust));
        self
    }

    /// Sets its prices, in place of the runner's.
    pub fn prices(mut self, prices: Prices) -> Self {
        self.prices = Some(prices);
        self
    }
}

impl<C> Runner<C> {
    /// Adds a model that goes on with a run when a request to the models before it has failed for good.
    ///
    /// The run keeps its budget, decisions and observers, and stays with this model. The next run begins with the first
    /// again. This model gets the runner's prices and request settings; [`fallback_with`](Self::fallback_with) gives it
    /// others.
    #[must_use]
    pub fn fallback(self, transport: impl Transport + 'static, model: impl AsRef<str>) -> Self {
        self.fallback_with(Fallback::new(transport, model))
    }

    /// Like [`fallback`](Self::fallback), for a model with settings of its own.
    #[must_use]
    pub fn fallback_with(mut self, fallback: Fallback) -> Self {
        self.settings.models.push(fallback);
        self
    }
}

impl fmt::Debug for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} through {}", self.model, self.transport.provider())
    }
}
