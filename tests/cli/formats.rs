use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::support::*;

const ROE: &str = "Renée Røe, the chief executive of Tarn Shipping, spoke to the staff.";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn docx(paragraphs: &str) -> Vec<u8> {
    let run = |words| {
        format!(
            "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>{words}</w:t></w:r><w:del><w:r><w:delText>No.</w:delText></w:r></w:del></w:p>"
        )
    };
    let body: String = paragraphs.lines().map(run).collect();
    zip(&[
        ("[Content_Types].xml", b""),
        (
            "word/document.xml",
            format!("<w:document><w:body>{body}</w:body></w:document>").as_bytes(),
        ),
    ])
}

fn latin(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

fn pdf(lines: &[&str]) -> Vec<u8> {
    let shown: String = lines.iter().map(|line| format!("({line}) Tj 0 -13 Td ")).collect();
    let content = format!("BT /F1 12 Tf 72 720 Td {shown}ET");
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".into(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".into(),
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>".into(),
        format!("<< /Length {} >>\nstream\n{content}\nendstream", latin(&content).len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>".into(),
    ];
    let (mut file, mut table) = (latin("%PDF-1.4\n"), String::new());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend(latin(&format!("{number} 0 obj\n{object}\nendobj\n")));
    }
    let start = file.len();
    file.extend(latin(&format!("xref\n0 6\n0000000000 65535 f \n{table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n")));
    file
}

fn page() -> String {
    let filler = "<p>The weather stayed calm all week, and the harbour was quiet, with few boats coming in or going out before the holiday.</p>".repeat(6);
    format!(
        "<!DOCTYPE html><html><head><title>New chief</title><meta property='article:published_time' content='2019-01-14T09:00:00Z'></head>\
         <body><nav><a href='/'>Ada Moe, the chief executive of Menu Media, spoke.</a></nav><article><p>{ROE}</p>{filler}</article></body></html>"
    )
}

fn warc() -> Vec<u8> {
    let body = gzip(page().as_bytes());
    let mut http = format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n", body.len()).into_bytes();
    http.extend(body.iter().chain(b"\r\n0\r\n\r\n"));
    let record = |kind: &str, block: &[u8]| {
        let head = format!(
            "WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:x:{kind}>\r\nWARC-Date: 2020-01-01T00:00:00Z\r\n\
             WARC-Target-URI: https://example.org/a\r\nContent-Type: application/http\r\nContent-Length: {}\r\n\r\n",
            block.len()
        );
        gzip(&[head.as_bytes(), block, b"\r\n\r\n"].concat())
    };
    [record("request", b"GET /a HTTP/1.1\r\n\r\n"), record("response", &http)].concat()
}

/// The one record of `leads`, after checking its names.
#[track_caller]
fn leader(run: &Run, name: &str) -> Value {
    assert_eq!(run.facts("leads"), ["Renée Røe > Tarn Shipping"], "{name}: {}", run.err);
    run.records().into_iter().find(|record| record["relation"] == "leads").unwrap()
}

#[test]
fn each_format_gives_the_fact_with_its_title_and_date() {
    let record =
        json!({"Headline": "New chief", "publishedAt": "2019-01-14T09:00:00Z", "BODY": ROE});
    let csv = format!("title,date,text\nNew chief,2019-01-14,\"{ROE}\"\n");
    let utf16 = |text: String| {
        "\u{feff}".chars().chain(text.chars()).flat_map(|c| (c as u16).to_le_bytes()).collect()
    };
    let files: [(&str, Vec<u8>); 19] = [
        ("a.jsonl", format!("\u{feff}\r\n{record}\r\n\r\n").into()),
        ("array.json", format!("{:#}", json!([record])).into()),
        ("one.json", format!("{record:#}").into()),
        ("api.json", json!({"status": "ok", "response": {"articles": [record]}}).to_string().into()),
        ("a.csv", csv.clone().into()),
        ("excel.CSV", latin(&format!("sep=;\r\nArticles;;\r\n;;\r\n Headline ;Published;Content\r\nNew chief;14.01.2019;{ROE}\r\n;;\r\n"))),
        ("mac.csv", csv.replace('\n', "\r").into()),
        ("unicode.txt", utf16(format!("Title\tDate\tArticle\r\nNew chief\t43479\t{ROE}\r\n"))),
        ("a.csv.gz", gzip(csv.as_bytes())),
        ("a.jsonl.zst", zstd::encode_all(record.to_string().as_bytes(), 1).unwrap()),
        ("a.zip", zip(&[("__MACOSX/._a.csv", b"\0"), ("in/b.zip", &zip(&[("a.csv", csv.as_bytes())]))])),
        ("a.parquet", include_bytes!("../files/articles.parquet").into()),
        ("a.md", format!("---\ntitle: \"New chief\"\ndate: 2019-01-14\n---\n{}", ROE.replace("Tarn Shipping", "[Tarn\n**Shipping**](http://example.org)")).into()),
        ("a.html", page().into()),
        ("latin.htm", latin(&page())),
        ("a.warc.gz", warc()),
        ("rss.xml", format!("<?xml version='1.0'?><rss version='2.0'><channel><title>Courier</title><item><title>New chief</title><pubDate>Mon, 14 Jan 2019 09:00:00 GMT</pubDate><description>&lt;p&gt;{ROE}&lt;/p&gt;</description></item></channel></rss>").into()),
        ("a.atom", format!("<feed xmlns='http://www.w3.org/2005/Atom'><entry><id>1</id><title>New chief</title><updated>2019-01-14T09:00:00Z</updated><summary>{ROE}</summary></entry></feed>").into()),
        ("feed.json", json!({"version": "https://jsonfeed.org/version/1.1", "title": "Courier", "items": [{"id": "1", "title": "New chief", "date_published": "2019-01-14T09:00:00Z", "content_text": ROE}]}).to_string().into()),
    ];
    let desk = Desk::new();
    for (name, bytes) in files {
        let record = leader(&desk.write(name, bytes).run(&["extract", name]).ok(), name);
        assert_eq!([&record["title"], &record["date"]], ["New chief", "2019-01-14"], "{name}");
    }
}

#[test]
fn word_processors_files_give_the_fact() {
    let rtf = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}New chief\par Ren\'e9e R\u248?e, the chief executive of {\b Tarn Shipping}, spoke.\par}";
    let desk = Desk::new();
    for (name, bytes) in [
        ("a.txt", latin(ROE)),
        ("a.docx", docx(&format!("New chief &amp; more\n{}", ROE.replace('é', "&#233;")))),
        ("a.rtf", rtf.into()),
        ("a.pdf", pdf(&["Renée Røe, the chief execu-", "tive of Tarn  Shipping, spoke."])),
    ] {
        assert_eq!(
            leader(&desk.write(name, bytes).run(&["extract", name]).ok(), name)["doc"],
            name
        );
    }
}

#[test]
fn an_export_is_split_into_articles_with_their_outlets_and_dates() {
    let both = |article: &dyn Fn(u8, &str, &str, &str) -> String| {
        article(1, "New chief", "The Invented Courier", ROE)
            + &article(2, "Firm moves", "Harbour Post", SEAT)
    };
    let nexis = both(&|n, title, outlet, text| {
        format!(
            "{title}\n{outlet}\nJanuary 1{n}, 2019 Monday\nCopyright 2019 Invented Ltd All Rights Reserved\nSection: NEWS; Pg. 3\nLength: 12 words\nByline: Kiri Vane\nBody\n{text}\nLoad-Date: March 3, 2020\nEnd of Document\n"
        )
    });
    let numbered = both(&|n, title, outlet, text| {
        format!(
            "\r\n     {n} of 2 DOCUMENTS\r\n\r\n     {outlet}\r\n\r\n     January 1{n}, 2019 Monday\r\n     Late Edition\r\n\r\n{title}\r\n\r\nBYLINE: By Kiri Vane\r\n\r\nLENGTH: 12 words\r\n\r\n{text}\r\n\r\nLOAD-DATE: March 3, 2020\r\n\r\n  Copyright 2019 Invented Ltd\r\n"
        )
    });
    let factiva = both(&|n, title, outlet, text| {
        format!(
            "Business\n{title}\nBy Kiri Vane\n12 words\n1{n} January 2019\n09:30\n{outlet}\nINVC\nEnglish\n(c) 2019 Invented Ltd\n{text}\nDocument INVC00002019011{n}ef1e0000{n}\n"
        )
    });
    let coded = both(&|n, title, outlet, text| {
        format!(
            "HD\t{title}\nBY\tKiri Vane\nWC\t12 words\nPD\t1{n} January 2019\nSN\t{outlet}\nLA\tEnglish\nLP\n{text}\nTD\nIN THE END it rained.\nCO\ttarn : Tarn\nAN\tDocument INVC00002019011{n}ef1e0000{n}\n"
        )
    });
    let rtf = format!(r"{{\rtf1 {}}}", factiva.replace('\n', "\\par\n"));
    let html = format!("<html><body><p>{}</p></body></html>", factiva.replace('\n', "</p><p>"));
    let files = [
        ("nexis.docx", docx(&format!("Documents (2)\n1. New chief\n2. Firm moves\n{nexis}"))),
        ("numbered.txt", numbered.into()),
        ("factiva.rtf", latin(&rtf)),
        ("factiva.html", html.into()),
        ("coded.txt", coded.into()),
    ];
    for (name, bytes) in files {
        let desk = Desk::new();
        desk.write(name, bytes).run(&["build", name, "--no-expand"]).ends(0, &["2 added"]);
        let query = "SELECT ?t ?d ?o ?a { ?x dct:title ?t ; dct:date ?d ; meta:outlet ?o ; meta:author ?a } ORDER BY ?d";
        assert_eq!(
            desk.run(&["query", query, "--format", "csv"])
                .ok()
                .out
                .lines()
                .skip(1)
                .collect::<Vec<_>>(),
            [
                "New chief,2019-01-11,The Invented Courier,Kiri Vane",
                "Firm moves,2019-01-12,Harbour Post,Kiri Vane"
            ],
            "{name}"
        );
        let hits = desk.run(&["search", "2019", "--format", "jsonl"]).ok().records();
        assert_eq!((desk.facts("leads").len(), hits.len()), (1, 0), "{name}");
    }
}

#[test]
fn options_name_other_columns_and_a_dry_run_shows_them() {
    let desk = Desk::new();
    desk.write("a.csv", format!("Ref,When,Copy\n7,03/04/2019,\"{ROE}\"\n"));
    desk.run(&["build", "a.csv", "--dry-run"]).ends(1, &["Ref, When, Copy", "--text-column"]);
    let named = ["a.csv", "--text-column", "copy", "--id-column", "ref", "--date-column", "When"];
    let run = |first: &[&str]| desk.run(&[first, &named].concat());
    run(&["extract"]).ends(3, &["a.csv:2", "--day-first"]);
    run(&["extract", "--title-column", "Head"]).ends(1, &["no column \"Head\""]);
    let record = leader(&run(&["extract", "--day-first"]).ok(), "a.csv");
    assert_eq!([&record["doc"], &record["date"]], ["7", "2019-04-03"]);

    let plan = run(&["build", "--dry-run", "--month-first"]).ok().out;
    assert_eq!(
        plan,
        "a.csv: table, text from \"Copy\", id from \"Ref\", date from \"When\"\nInput: 1 added.\n"
    );
    assert!(!desk.path("kb").exists());
}

#[test]
fn damaged_and_oversized_files_are_named_and_the_rest_is_read() {
    let nested = (0..5).fold(SEAT.as_bytes().to_vec(), |inner, _| gzip(&inner));
    let whole = gzip(
        format!("{}\n{}", json!({"text": ROE}), "{\"text\": \"It rained.\"}\n".repeat(20_000))
            .as_bytes(),
    );
    let mut cut = pdf(&["It rained."]);
    cut.truncate(200);
    let desk = Desk::new();
    desk.write(
        "in/a.csv",
        format!("id,text\n1,It rained, and rained.\n2,{SEAT}\n3,\"It snowed.\n4,It thawed.\n"),
    )
    .write("in/b.pdf", cut)
    .write("in/c.txt.gz", nested)
    .write(
        "in/d.jsonl.zst",
        zstd::encode_all(std::io::Read::take(std::io::repeat(b' '), 300_000_000), 1).unwrap(),
    )
    .write("in/e.html", "<div>".repeat(100_000))
    .write("in/f.jsonl.gz", &whole[..whole.len() - 4])
    .write("in/g.xlsx", zip(&[("[Content_Types].xml", b"")]))
    .write("in/h.json", format!("[{}, 7, {}", json!({"text": "It hailed."}), "[".repeat(5000)))
    .write("in/i.parquet", "PAR1 nothing PAR1")
    .write("in/scan.pdf", pdf(&[]));
    let run = desk.run(&["extract", "in"]).ends(
        3,
        &[
            "a.csv:2: this row has 3 cells",
            "a.csv:4: a quote opens here and never closes",
            "b.pdf: this PDF is damaged",
            "c.txt.gz: archives may nest 4 deep",
            "d.jsonl.zst: it unpacks to over 200 times",
            "e.html: a page's elements may nest 512 deep",
            "f.jsonl.gz: ",
            "g.xlsx: cannot read .xlsx files; save it as CSV",
            "h.json, item 2: not a JSON object",
            "h.json: recursion limit",
            "i.parquet: ",
            "scan.pdf: this PDF has no text",
        ],
    );
    assert_eq!((run.facts("leads").len(), run.facts("headquartered_in").len()), (1, 1));
}

#[test]
fn members_of_an_archive_keep_their_own_ids_and_are_not_read_twice() {
    let line = |text| json!({"id": 1, "text": text}).to_string();
    let desk = Desk::new();
    desk.write(
        "a.zip",
        zip(&[("x/n.jsonl", line(ROE).as_bytes()), ("y/n.jsonl", line(SEAT).as_bytes())]),
    );
    desk.run(&["build", "a.zip"]).ends(0, &["2 added"]);
    desk.run(&["build", "a.zip", "--prune"]).ends(0, &["Input: 2 unchanged."]);
    desk.run(&["remove", "1", "--source", "y/n.jsonl"]).ok();
    desk.run(&["remove", "1", "--undo"]).ok();
    desk.run(&["build", "a.zip"]).ends(0, &["1 added, 1 unchanged"]);
}

#[test]
fn bare_quotes_a_cut_character_and_a_time_zone_misread_nothing() {
    let quoted = format!("\"We are glad,\" said Renée Røe. {SEAT}");
    let feed = format!(
        "<rss version='2.0'><channel><item><pubDate>Mon, 14 Jan 2019 21:00:00 -0500</pubDate><description>{SEAT}</description></item></channel></rss>"
    );
    let desk = Desk::new();
    desk.write("a.tsv", [format!("id\ttext\n1\t{quoted}\n2\tcut").as_bytes(), b"\xc3\n"].concat())
        .write("b.rss", feed);
    let records =
        desk.run(&["extract", "a.tsv", "b.rss"]).ends(3, &["a.tsv:3: this is not UTF-8"]).records();
    let seats: Vec<_> =
        records.iter().filter(|own| own["relation"] == "headquartered_in").collect();
    assert_eq!(seats[0]["subject"]["start"], quoted.chars().count() - SEAT.len());
    assert_eq!(seats[1]["date"], "2019-01-14");
}
