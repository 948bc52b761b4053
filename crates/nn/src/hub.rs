//! Finds a pretrained model in a folder, in the cache, or on the model hub.
//!
//! The hub's own client ignores `HF_HUB_OFFLINE` and sends telemetry, so this uses plain HTTP.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use factloom_core::{Progress, Unit};
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{At, Error, Result};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";

const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));

/// The folder that holds the model's files. `name` is a folder, or `owner/model` on the hub.
pub(crate) fn folder(name: &str, progress: &dyn Progress) -> Result<PathBuf> {
    let path = Path::new(name);
    if path.is_dir() {
        return Ok(path.into());
    }
    let is_word = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let Some((owner, model)) = name.split_once('/').filter(|(a, b)| is_word(a) && is_word(b))
    else {
        return Err(Error::file(path, "no such folder, and not a name like owner/model"));
    };
    let folder = cache()?.join(format!("{owner}--{model}"));
    for file in [CONFIG, TOKENIZER, WEIGHTS] {
        if !folder.join(file).is_file() {
            download(name, file, &folder, progress)?;
        }
    }
    Ok(folder)
}

fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("FACTLOOM_CACHE").map(PathBuf::from);
    let cache = chosen.or_else(|| Some(dirs::cache_dir()?.join("factloom")));
    cache.ok_or("there is no home folder; set this variable").at(Path::new("FACTLOOM_CACHE"))
}

/// The file appears under its name only when it is whole.
fn download(name: &str, file: &str, folder: &Path, progress: &dyn Progress) -> Result<()> {
    let endpoint = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let url = format!("{}/{name}/resolve/main/{file}", endpoint.trim_end_matches('/'));
    let failed = |problem: String| Error::Fetch { name: name.into(), url: url.clone(), problem };
    let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    if ["1", "on", "yes", "true"].contains(&offline.as_str()) {
        return Err(failed("HF_HUB_OFFLINE is set".into()));
    }
    let agent = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(PATIENCE)
        .timeout_recv_response(PATIENCE)
        .build()
        .new_agent();
    let body = agent.get(&url).call().map_err(|error| failed(error.to_string()))?.into_body();
    progress.start(&format!("Fetching {name} {file}"), body.content_length(), Unit::Bytes);

    fs::create_dir_all(folder).at(folder)?;
    let mut partial = tempfile::NamedTempFile::new_in(folder).at(folder)?;
    let (mut reader, mut buffer) = (body.into_reader(), vec![0; 1 << 18]);
    while let count @ 1.. = reader.read(&mut buffer).map_err(|error| failed(error.to_string()))? {
        partial.write_all(&buffer[..count]).at(folder)?;
        progress.advance(count as u64);
    }
    partial.as_file().sync_all().at(folder)?;
    partial.persist(folder.join(file)).at(folder).map(drop)
}
