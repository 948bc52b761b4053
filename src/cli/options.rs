//! The options that several commands share.

use std::path::PathBuf;

use clap::Args;
use factloom::{Columns, DateOrder, Device, Encoding, ModelChoice, ReadOptions};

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
    /// Where the encoder runs: cpu, cuda, cuda:N or metal
    #[arg(long, global = true, env = "FACTLOOM_DEVICE", default_value = "cpu")]
    pub device: Device,
}

impl Backbone {
    /// The model in `folder`, on this backbone and device.
    pub fn under(&self, folder: Option<PathBuf>) -> ModelChoice {
        ModelChoice { folder, backbone: self.backbone.clone(), device: self.device }
    }
}

impl From<Model> for ModelChoice {
    fn from(model: Model) -> ModelChoice {
        model.backbone.under(model.model)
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
        ReadOptions {
            columns: Columns { text, id, title, date, url },
            date_order,
            encoding,
            within: Vec::new(),
        }
    }
}
