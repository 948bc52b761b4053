//! Finds a pretrained model in a folder, in the cache, or on the model hub.
//!
//! The hub's own client ignores `HF_HUB_OFFLINE` and sends telemetry, so this uses plain HTTP.

mod torch;
mod vocabulary;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use factloom_core::{Progress, Unit};
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{At, Error, Result};

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
const TORCH_WEIGHTS: &str = "pytorch_model.bin";

const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));

/// Where a model's files are.
#[derive(Clone, Debug)]
pub(crate) struct Files {
    pub folder: PathBuf,
    pub config: PathBuf,
    pub tokenizer: PathBuf,
    pub weights: PathBuf,
}

/// `name` is a folder, or `owner/model` on the hub. Older checkpoints, such as SpanBERT's and
/// LUKE's, have PyTorch's weights and a bare vocabulary; those are converted once, into the cache.
pub(crate) fn find(name: &str, progress: &dyn Progress) -> Result<Files> {
    let source = Source::new(name, progress)?;
    let config = source.need(CONFIG)?;
    let tokenizer = source.or_converted(TOKENIZER, || vocabulary::tokenizer(&source))?;
    let weights =
        source.or_converted(WEIGHTS, || torch::safetensors(&source.need(TORCH_WEIGHTS)?))?;
    Ok(Files { folder: source.folder, config, tokenizer, weights })
}

struct Source<'a> {
    /// `None` for a user's folder, which is only read.
    on_hub: Option<&'a str>,
    folder: PathBuf,
    progress: &'a dyn Progress,
}

impl<'a> Source<'a> {
    fn new(name: &'a str, progress: &'a dyn Progress) -> Result<Source<'a>> {
        let path = Path::new(name);
        if path.is_dir() {
            return Ok(Source { on_hub: None, folder: path.into(), progress });
        }
        let is_word = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let Some((owner, model)) = name.split_once('/').filter(|(a, b)| is_word(a) && is_word(b))
        else {
            return Err(Error::file(path, "no such folder, and not a name like owner/model"));
        };
        Ok(Source {
            on_hub: Some(name),
            folder: cache()?.join(format!("{owner}--{model}")),
            progress,
        })
    }

    /// `None` if the model has no such file.
    fn get(&self, file: &str) -> Result<Option<PathBuf>> {
        let path = self.folder.join(file);
        if let Some(name) = self.on_hub.filter(|_| !path.is_file()) {
            download(name, file, &self.folder, self.progress)?;
        }
        Ok(path.is_file().then_some(path))
    }

    fn need(&self, file: &str) -> Result<PathBuf> {
        self.get(file)?.ok_or_else(|| match self.on_hub {
            Some(name) => Error::Fetch {
                name: name.into(),
                url: url(name, file),
                problem: "not found (404)".into(),
            },
            None => {
                let needed = format!("a model has {CONFIG}, {TOKENIZER} and {WEIGHTS}");
                Error::file(
                    &self.folder,
                    format!("there is no {file}; {needed}, or their older forms"),
                )
            }
        })
    }

    fn or_converted(&self, file: &str, convert: impl Fn() -> Result<Vec<u8>>) -> Result<PathBuf> {
        if let Some(path) = self.get(file)? {
            return Ok(path);
        }
        let folder = match self.on_hub {
            Some(_) => self.folder.clone(),
            None => cache()?.join(format!("converted-{}", self.stamp()?)),
        };
        if !folder.join(file).is_file() {
            let bytes = convert()?;
            keep(&folder, file, |partial| partial.write_all(&bytes).at(&folder))?;
        }
        Ok(folder.join(file))
    }

    /// Changes when any file of the folder does.
    fn stamp(&self) -> Result<String> {
        let mut files = Vec::new();
        for entry in fs::canonicalize(&self.folder).and_then(fs::read_dir).at(&self.folder)? {
            let path = entry.at(&self.folder)?.path();
            let metadata = path.metadata().at(&path)?;
            files.push((path, metadata.len(), metadata.modified().ok()));
        }
        files.sort();
        Ok(blake3::hash(format!("{files:?}").as_bytes()).to_hex()[..16].into())
    }
}

fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("FACTLOOM_CACHE").map(PathBuf::from);
    let cache = chosen.or_else(|| Some(dirs::cache_dir()?.join("factloom")));
    cache.ok_or("there is no home folder; set this variable").at(Path::new("FACTLOOM_CACHE"))
}

fn url(name: &str, file: &str) -> String {
    let endpoint = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    format!("{}/{name}/resolve/main/{file}", endpoint.trim_end_matches('/'))
}

/// Writes nothing if the hub lacks the file.
fn download(name: &str, file: &str, folder: &Path, progress: &dyn Progress) -> Result<()> {
    let url = url(name, file);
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
    let body = match agent.get(&url).call() {
        Err(ureq::Error::StatusCode(404)) => return Ok(()),
        answer => answer.map_err(|error| failed(error.to_string()))?.into_body(),
    };
    progress.start(&format!("Fetching {name} {file}"), body.content_length(), Unit::Bytes);

    let (mut reader, mut buffer) = (body.into_reader(), vec![0; 1 << 18]);
    keep(folder, file, |partial| {
        while let count @ 1.. =
            reader.read(&mut buffer).map_err(|error| failed(error.to_string()))?
        {
            partial.write_all(&buffer[..count]).at(folder)?;
            progress.advance(count as u64);
        }
        Ok(())
    })
}

/// The file appears under its name only when it is whole, also if two processes write it at once.
fn keep(folder: &Path, file: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    fs::create_dir_all(folder).at(folder)?;
    let mut partial = tempfile::NamedTempFile::new_in(folder).at(folder)?;
    write(&mut partial)?;
    partial.as_file().sync_all().at(folder)?;
    partial.persist(folder.join(file)).at(folder).map(drop)
}
