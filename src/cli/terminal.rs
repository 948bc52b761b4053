//! Progress and messages, on standard error.

use std::io::{self, Write};
use std::time::Duration;

use factloom::{Progress, Unit};
use indicatif::{ProgressBar, ProgressStyle};

/// The bar is drawn only where standard error is a terminal.
pub struct Terminal(ProgressBar);

impl Terminal {
    pub fn new() -> Terminal {
        Terminal(ProgressBar::no_length())
    }

    /// Keeps the bar out of the way of what `write` prints.
    pub fn aside<R>(&self, write: impl FnOnce() -> R) -> R {
        self.0.suspend(write)
    }
}

impl Progress for Terminal {
    fn start(&self, task: &str, total: Option<u64>, unit: Unit) {
        let template = match (total, unit) {
            (Some(_), Unit::Bytes) => {
                "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left"
            }
            (Some(_), Unit::Items) => "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left",
            (None, Unit::Bytes) => "{msg} {spinner} {decimal_bytes}",
            (None, Unit::Items) => "{msg} {spinner}",
        };
        self.0.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        self.0.set_message(task.to_owned());
        self.0.set_length(total.unwrap_or(0));
        self.0.reset();
        self.0.enable_steady_tick(Duration::from_millis(200));
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }

    fn note(&self, message: &str) {
        self.aside(|| tell(message));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// A message that cannot be shown is no reason to stop.
pub fn tell(message: &str) {
    let lines: Vec<String> = message.lines().map(printable).collect();
    writeln!(io::stderr(), "{}", lines.join("\n")).ok();
}

/// An article could otherwise send commands to the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
