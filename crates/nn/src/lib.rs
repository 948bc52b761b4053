//! The encoder that turns sentences into mentions and pair vectors, and its training.

mod backbone;
mod baselines;
mod cores;
mod device;
mod encoder;
mod error;
mod heads;
mod hub;
mod model;
mod parameters;
mod tagging;
mod tokens;
pub mod train;
mod vector;

pub use baselines::Method;
pub use device::Device;
pub use error::Error;
pub use model::{Model, ModelFiles, ModelOptions, Precision};
pub use vector::principal_axes;
