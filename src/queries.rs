//! The queries that ship in the binary.

macro_rules! queries {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../queries/", $name, ".rq")))),*] };
}

/// Each by its name. Its first line is a comment with the question that it answers.
pub const QUERIES: &[(&str, &str)] = queries![
    "deaths",
    "families",
    "finance-ministers",
    "former-leaders",
    "founders",
    "headquarters",
    "leaders",
    "ownership",
    "ownership-chains",
    "parties",
    "revolving-door",
    "sources",
    "staff",
    "unconfirmed"
];
