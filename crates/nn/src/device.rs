//! Where the encoder runs.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The processor, in int8.
    #[default]
    Cpu,
    /// An Nvidia GPU by its number, in half precision. It needs the feature `cuda`.
    Cuda(usize),
    /// Apple's GPU, in half precision. It needs the feature `metal`.
    Metal,
}

impl Device {
    /// `None` for the processor.
    pub(crate) fn gpu(self) -> Result<Option<candle_core::Device>> {
        let opened = match self {
            Device::Cpu => return Ok(None),
            Device::Cuda(number) if cfg!(feature = "cuda") => candle_core::Device::new_cuda(number),
            Device::Metal if cfg!(feature = "metal") => candle_core::Device::new_metal(0),
            Device::Cuda(_) | Device::Metal => {
                let feature = if self == Device::Metal { "metal" } else { "cuda" };
                return Err(Error::Device(format!(
                    "this factloom has no {feature}; install it with `--features {feature}`"
                )));
            }
        };
        opened.map(Some).map_err(|error| Error::Device(format!("cannot open {self}: {error}")))
    }
}

impl FromStr for Device {
    type Err = String;

    fn from_str(name: &str) -> Result<Device, String> {
        let device = match &*name.to_lowercase() {
            "cpu" => Some(Device::Cpu),
            "cuda" => Some(Device::Cuda(0)),
            "metal" => Some(Device::Metal),
            other => {
                other.strip_prefix("cuda:").and_then(|number| number.parse().ok()).map(Device::Cuda)
            }
        };
        device.ok_or_else(|| "the devices are cpu, cuda, cuda:N and metal".into())
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Device::Cpu => f.write_str("cpu"),
            Device::Cuda(number) => write!(f, "cuda:{number}"),
            Device::Metal => f.write_str("metal"),
        }
    }
}
