//! Runs each `sh` block of the manual, a page at a time. A line that starts with `#` is a part of
//! what the command above it prints. Blocks marked `bash` need data or machines that tests lack.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::*;

const ADDRESS: &str = "http://127.0.0.1:7878/";

fn pages() -> Vec<String> {
    let docs = fs::read_dir(repository("docs")).unwrap();
    let docs = docs.map(|own| format!("docs/{}", own.unwrap().file_name().display()));
    let outer = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(String::from);
    docs.filter(|name| name.ends_with(".md")).chain(outer).collect()
}

/// Returns how many lines of output it checked.
fn follow(page: &str) -> usize {
    let desk = Desk::new();
    for file in ["data/fiction.jsonl", "schemas/business.toml"] {
        desk.write(file, fs::read(repository(file)).unwrap());
    }
    let folder = Path::new(env!("CARGO_BIN_EXE_factloom")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), env::var("PATH").unwrap());
    let (mut printed, mut checks, mut address, mut servers) =
        (String::new(), 0, ADDRESS.to_owned(), Vec::new());
    for line in
        page.split("```sh\n").skip(1).flat_map(|block| block.split("```").next().unwrap().lines())
    {
        if let Some(expected) = line.strip_prefix("# ") {
            assert!(printed.contains(expected), "{expected} in {printed}");
            checks += 1;
        } else if line.starts_with("factloom serve") {
            let mut server = Running(desk.command(&["serve", "--port", "0"]).spawn().unwrap());
            let said = BufReader::new(server.0.stderr.as_mut().unwrap()).lines().next();
            address = said.unwrap().unwrap().strip_prefix("Serving at ").unwrap().into();
            servers.push(server);
        } else {
            let mut shell = Command::new("sh");
            shell.args(["-c", &line.replace(ADDRESS, &address)]).current_dir(desk.path(""));
            let output = shell
                .env("PATH", &path)
                .env("no_proxy", "*")
                .env_remove("FACTLOOM_KB")
                .output()
                .unwrap();
            printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(output.status.success(), "{line}: {printed}");
        }
    }
    checks
}

#[test]
fn its_commands_run() {
    let read = |name: String| follow(&fs::read_to_string(repository(&name)).unwrap());
    assert!(pages().into_iter().map(read).sum::<usize>() > 10);
}

#[test]
fn its_links_lead_somewhere() {
    for name in pages() {
        let page = repository(&name);
        for link in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = link.split(')').next().unwrap();
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone().into()
            } else {
                Path::new(&page).with_file_name("").join(file)
            };
            assert!(link.contains("://") || target.exists(), "{name}: {link}");
            let is_it = |line: &str| {
                line.trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['\'', '`'], "")
                    == heading
            };
            assert!(
                heading.is_empty() || fs::read_to_string(target).unwrap().lines().any(is_it),
                "{name}: {link}"
            );
        }
    }
}
