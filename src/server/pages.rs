//! The web interface, as `npm run build` left it in `web/dist`.

use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;

use super::problem::Problem;

const FILES: [(&str, &str, &[u8]); 3] = [
    ("/", "text/html; charset=utf-8", include_bytes!("../../web/dist/index.html")),
    ("/app.js", "text/javascript; charset=utf-8", include_bytes!("../../web/dist/app.js")),
    ("/app.css", "text/css; charset=utf-8", include_bytes!("../../web/dist/app.css")),
];

/// These hold nothing of the knowledge base, so anyone may have them.
pub fn has(path: &str) -> bool {
    FILES.iter().any(|file| file.0 == path)
}

pub async fn get(uri: Uri) -> Result<impl IntoResponse, Problem> {
    let file = FILES.iter().find(|file| file.0 == uri.path());
    let &(_, kind, bytes) =
        file.ok_or(Problem(StatusCode::NOT_FOUND, "there is no such page".into()))?;
    Ok(([(header::CONTENT_TYPE, kind)], bytes))
}
