//! What the text of a cell means.

use std::{borrow::Cow, cmp::Ordering};

const MISSING: [&str; 10] = ["", "na", "n/a", "nan", "null", "none", "?", "-", "--", "#n/a"];

/// Whether a cell says that a number is missing.
pub(crate) fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|word| text.eq_ignore_ascii_case(word))
}

pub(crate) fn truth(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    [(["true", "yes"], true), (["false", "no"], false)]
        .into_iter()
        .find(|(words, _)| is_any(*words))
        .map(|(_, truth)| truth)
}

/// A number with a decimal point or comma, or a truth value. It is NaN if it is missing.
pub(crate) fn number(text: &str) -> Option<f64> {
    let respelled = || text.replacen(',', ".", 1).replacen('−', "-", 1).parse().ok();
    text.parse()
        .ok()
        .or_else(|| is_missing(text).then_some(f64::NAN))
        .or_else(respelled)
        .or_else(|| truth(text).map(f64::from))
}

/// Whether the one `mark` in a number could as well separate thousands, as in 1,234.
pub(crate) fn may_group_thousands(text: &str, mark: char) -> bool {
    let digits = |part: &str, lengths: std::ops::RangeInclusive<usize>| {
        lengths.contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    text.trim_start_matches(['-', '+'])
        .split_once(mark)
        .is_some_and(|(before, after)| digits(before, 1..=3) && !before.starts_with('0') && digits(after, 3..=3))
}

/// What tells one level of a category from another. Letter case does so only in one or two letters, as in `Co` and `CO`.
pub(crate) fn level_key(text: &str) -> Cow<'_, str> {
    // A spreadsheet or pandas may write the class 3 as 3.0.
    let whole = text
        .split_once(['.', ','])
        .filter(|(before, after)| before.parse::<i64>().is_ok() && after.bytes().all(|byte| byte == b'0'));
    match whole {
        Some((before, _)) => before.into(),
        None if text.chars().nth(2).is_some() && text.chars().any(char::is_uppercase) => text.to_lowercase().into(),
        None => text.into(),
    }
}

/// The order that people sort names in: runs of digits by their value, so that 2 comes before 10.
pub(crate) fn natural(left: &str, right: &str) -> Ordering {
    fn runs(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
        text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|run| {
            let significant = &run[run.iter().take_while(|&&digit| digit == b'0').count().min(run.len() - 1)..];
            (if run[0].is_ascii_digit() { significant.len() } else { usize::MAX }, significant)
        })
    }
    runs(left).cmp(runs(right)).then_with(|| left.cmp(right))
}
