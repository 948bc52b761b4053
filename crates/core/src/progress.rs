//! How long work tells its caller what it is doing.

/// What a task's steps count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    Items,
}

/// Receives progress and notes. `()` ignores them.
pub trait Progress: Sync {
    /// A task begins, and the one before it is over.
    fn start(&self, _task: &str, _total: Option<u64>, _unit: Unit) {}

    fn advance(&self, _steps: u64) {}

    /// Something that the user should read.
    fn note(&self, _message: &str) {}
}

impl Progress for () {}
