//! The options that several commands share.

use std::path::PathBuf;

use clap::Args;
use factloom::{Columns, DateOrder, Encoding, ModelChoice, ReadOptions};

#[derive(Args)]
pub struct Model {
    /// A model from `factloom train` [default: the knowledge base's own, or else the built-in one]
    #[arg(long, global = true, value_name = "DIR")]
    model: Option<PathBuf>,
    #[command(flatten)]
    backbone: Backbone,
}

#[derive(Args)]
pub struct Backbone {
    /// Read the pretrained backbone from this folder, and not from the model hub
    #[arg(long, global = true, env = "FACTLOOM_BACKBONE", value_name = "DIR")]
    pub backbone: Option<String>,
}

impl From<Model> for ModelChoice {
    fn from(model: Model) -> ModelChoice {
        ModelChoice { folder: model.model, backbone: model.backbone.backbone }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The column or key with the text [default: text, body, content or article]
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// [default: id]
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// [default: title or headline]
    #[arg(long, value_name = "NAME")]
    title_column: Option<String>,
    /// [default: date or published]
    #[arg(long, value_name = "NAME")]
    date_column: Option<String>,
    /// [default: url or link]
    #[arg(long, value_name = "NAME")]
    url_column: Option<String>,
    /// Read 03/04/2019 as 3 April
    #[arg(long, conflicts_with = "month_first")]
    day_first: bool,
    /// Read 03/04/2019 as 4 March
    #[arg(long)]
    month_first: bool,
    /// Such as windows-1252 or macintosh [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
}

impl From<Reading> for ReadOptions {
    fn from(given: Reading) -> ReadOptions {
        let Reading {
            text_column: text,
            id_column: id,
            title_column: title,
            date_column: date,
            url_column: url,
            encoding,
            ..
        } = given;
        let date_order = given
            .day_first
            .then_some(DateOrder::DayFirst)
            .or(given.month_first.then_some(DateOrder::MonthFirst));
        ReadOptions { columns: Columns { text, id, title, date, url }, date_order, encoding }
    }
}
