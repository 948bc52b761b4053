//! gzip, zstd and ZIP.

use std::fs::File;
use std::io::{self, BufReader, Read};

use zip::ZipArchive;

use super::docx;
use crate::inputs::is_clutter;
use crate::part::Part;

pub(super) fn compressed(part: &mut Part, decoder: impl Read) -> io::Result<()> {
    let mut bytes = part.unpacked(decoder)?;
    super::read(part, &mut bytes, None)
}

pub(super) fn zip(file: File, part: &mut Part) -> io::Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(file))?;
    if let Some(body) = archive.index_for_name(docx::BODY) {
        let xml = part.unpacked(archive.by_index(body)?)?;
        return docx::read(part, xml);
    }
    // Other office files are ZIP archives too, whose members are no articles.
    if ["[Content_Types].xml", "mimetype"].iter().any(|name| archive.index_for_name(name).is_some())
    {
        return Err(super::unknown(&part.extension().unwrap_or_default()));
    }
    let names = archive.file_names().map(|name| Ok(name?.replace('\\', "/")));
    for (at, name) in names.collect::<io::Result<Vec<_>>>()?.iter().enumerate() {
        let steps: Vec<&str> =
            name.split('/').filter(|step| !["", ".", ".."].contains(step)).collect();
        if !name.ends_with('/') && !steps.iter().any(|step| is_clutter(step)) {
            part.member(&steps.join("/"))
                .attempt(|member| compressed(member, archive.by_index(at)?));
        }
    }
    Ok(())
}
