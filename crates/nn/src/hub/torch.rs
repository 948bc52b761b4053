//! PyTorch's checkpoints as safetensors. Their pickles are parsed, and never run.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::pickle::{self, Object, Stack, TensorInfo};
use candle_core::{Device, Tensor, bail};

use crate::error::{At, Result};

/// What `torch.save` began a file with until version 1.6. Since then it writes ZIP archives.
const LEGACY: &[u8] = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.";

pub(super) fn safetensors(path: &Path) -> Result<Vec<u8>> {
    let tensors = match fs::read(path).at(path)?.strip_prefix(LEGACY) {
        Some(rest) => legacy(rest),
        None => pickle::read_all(path),
    };
    safetensors::serialize(tensors.at(path)?, None).at(path)
}

/// Four pickles (a version, the machine, the tensors, the keys of their storages), and then each
/// storage after its length.
fn legacy(mut bytes: &[u8]) -> candle_core::Result<Vec<(String, Tensor)>> {
    let mut next = || {
        let mut stack = Stack::empty();
        stack.read_loop(&mut bytes).and_then(|()| stack.finalize())
    };
    let (_, _, Object::Dict(entries), Object::List(keys)) = (next()?, next()?, next()?, next()?)
    else {
        bail!("it is not a dictionary of tensors");
    };
    let info = |(name, value): (Object, Object)| value.into_tensor_info(name, Path::new(""));
    let infos: Vec<TensorInfo> = entries
        .into_iter()
        .filter_map(|entry| info(entry).transpose())
        .collect::<Result<_, _>>()?;
    let mut storages = HashMap::new();
    for key in keys {
        let key = format!("/{}", key.unicode()?);
        let user = infos.iter().find(|info| info.path == key);
        let size = user.map(|info| 8 + info.storage_size * info.dtype.size_in_bytes());
        let Some(storage) = size.and_then(|size| bytes.split_off(..size)) else {
            bail!("it is cut short");
        };
        storages.insert(key, &storage[8..]);
    }
    let tensor = |TensorInfo { name, dtype, layout, path, .. }| {
        let (start, size) =
            (layout.start_offset(), layout.shape().elem_count() * dtype.size_in_bytes());
        let storage = storages.get(&path).filter(|_| layout.is_contiguous());
        let Some(data) = storage.and_then(|storage| storage.get(start..start + size)) else {
            bail!("{name} is not stored in one piece");
        };
        Ok((name, Tensor::from_raw_buffer(data, dtype, layout.dims(), &Device::Cpu)?))
    };
    infos.into_iter().map(tensor).collect()
}
