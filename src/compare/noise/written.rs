//! Finds what could be a date, a time or an age in a text, and splits it into parts.
//!
//! No format is assumed. `dates` decides later which part is the day and which the month, from how they differ between
//! the runs. A *row* is a sequence of adjacent parts, such as "Dec 31, 2026".

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, regex};

use super::times::{DAY, HOUR, MINUTE, SECOND};

/// A number in this range is taken for a year.
pub(super) const LIKELY_YEARS: Range<u32> = 2000..2200;
/// A row with more parts than this is a list of numbers.
const MAX_PARTS: usize = 12;
/// The text between two parts of a row has at most this many characters.
const MAX_GAP_CHARACTERS: usize = 7;
/// At most this many of those characters are letters.
const MAX_GAP_LETTERS: usize = 3;
/// No word in `calendar-words.txt` is longer than this.
const MAX_WORD_BYTES: usize = 48;

/// What a word can mean in some language.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// A month, where January is 1.
    Month(u8),
    /// A day of the week, where Monday is 1.
    Weekday(u8),
    /// A unit of time, with its length in milliseconds.
    Unit(i64),
}

/// One piece of a written date.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part<'a> {
    Number {
        value: u32,
        /// How many digits it is written with, counting a leading zero.
        digits: usize,
    },
    /// The name of a month or a weekday.
    Name {
        word: &'a str,
        /// All that the word means, in any language.
        meanings: &'static [Meaning],
    },
    Time(TimeOfDay),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct TimeOfDay {
    /// The time in milliseconds.
    pub(super) since_midnight: i64,
    /// The smallest unit that is written, which is [`MINUTE`] or [`SECOND`].
    pub(super) precision: i64,
    /// Whether it has an "a.m." or a "p.m.". Without one it may still be on a clock of twelve hours.
    pub(super) names_half_of_day: bool,
    /// Whether the hour has a leading zero. It is `None` from 10 o'clock on, when there is no room for one.
    is_padded: Option<bool>,
}

/// A sequence of adjacent parts in a text, such as "Dec 31, 2026".
pub(super) struct Row<'a> {
    pub(super) range: Range<usize>,
    pub(super) parts: Vec<Part<'a>>,
    /// The text between each part and the next.
    pub(super) gaps: Vec<&'a str>,
}

/// A count of units, as in "3 days ago".
pub(super) struct Age {
    pub(super) range: Range<usize>,
    pub(super) count: i64,
    /// The lengths that its unit can have, in milliseconds. One word may be different units in different languages.
    pub(super) units: Vec<i64>,
}

/// Finds every row of parts in `text`. Most of them are not dates.
pub(super) fn rows(text: &str) -> Vec<Row<'_>> {
    let mut rows = Vec::<Row<'_>>::new();
    for token in TOKEN.find_iter(text) {
        if !has_word_boundaries(text, token.range()) {
            continue;
        }
        let parts = parts_of(token.as_str());
        if parts.is_empty() {
            continue;
        }
        // A token such as `20261231` has several parts, with nothing between them.
        let gaps_within = std::iter::repeat_n("", parts.len() - 1);
        if let Some(row) = rows.last_mut()
            && let gap = &text[row.range.end..token.start()]
            && row.parts.len() < MAX_PARTS
            && can_join_parts(gap)
        {
            row.gaps.push(gap);
            row.gaps.extend(gaps_within);
            row.parts.extend(parts);
            row.range.end = token.end();
        } else {
            rows.push(Row {
                range: token.range(),
                gaps: gaps_within.collect(),
                parts,
            });
        }
    }
    rows
}

/// Returns the row that makes up all of `text`, if one does.
pub(super) fn whole_row(text: &str) -> Option<Row<'_>> {
    rows(text).pop().filter(|row| row.range == (0..text.len()))
}

/// Finds every count of a unit of time in `text`, such as "3 days" or "an hour".
pub(super) fn ages(text: &str) -> impl Iterator<Item = Age> {
    let count_and_word = regex!(r"(?-u:\b)([0-9]{1,4}[ \u{a0}]?|[Aa]n? )([\p{L}\p{M}]+)");
    count_and_word.captures_iter(text).filter_map(|found| {
        let units: Vec<i64> = meanings_of(&found[2]).iter().filter_map(Meaning::unit_length).collect();
        if units.is_empty() {
            return None;
        }
        Some(Age {
            range: found.get(0)?.range(),
            // "A" and "an" mean one.
            count: found[1].trim().parse().unwrap_or(1),
            units,
        })
    })
}

/// Returns the age that makes up all of `text`, if one does.
pub(super) fn whole_age(text: &str) -> Option<Age> {
    ages(text).next().filter(|age| age.range == (0..text.len()))
}

impl Row<'_> {
    /// Whether the row has a year, a name, a time or a date separator, rather than only small numbers with spaces or
    /// English words between them.
    pub(super) fn could_be_date(&self) -> bool {
        let suggests_a_date = |part: &Part<'_>| match part {
            Part::Number { value, .. } => LIKELY_YEARS.contains(value),
            Part::Name { .. } | Part::Time(_) => true,
        };
        let is_date_separator = |gap: &&str| gap.is_empty() || !gap.is_ascii() || gap.starts_with(['.', '/', '-', '%']);
        self.parts.iter().any(suggests_a_date) || self.gaps.iter().any(is_date_separator)
    }
}

impl Part<'_> {
    /// Whether one date format could have produced both parts. No format produces both "Dec" and "December", or "7" and
    /// "08".
    pub(super) fn is_written_like(&self, other: &Self) -> bool {
        match (*self, *other) {
            (
                Self::Number { value, digits },
                Self::Number {
                    value: other_value,
                    digits: other_digits,
                },
            ) => {
                let can_both_be_padded = value < 10 && other_value < 10;
                if can_both_be_padded {
                    digits == other_digits
                } else {
                    // A four-digit year matches only another four-digit year.
                    (digits == 4) == (other_digits == 4)
                }
            }
            (
                Self::Name { word, meanings },
                Self::Name {
                    word: other_word,
                    meanings: other_meanings,
                },
            ) => {
                let mean_the_same = meanings.iter().any(|meaning| other_meanings.contains(meaning));
                word == other_word || !mean_the_same
            }
            (Self::Time(time), Self::Time(other)) => time.is_written_like(other),
            _ => false,
        }
    }
}

impl TimeOfDay {
    /// `fields` has the hour, and perhaps the minute and the second. The hour is written with `hour_digits` digits.
    fn from_fields(fields: &[i64], half_of_day: Option<HalfOfDay>, hour_digits: usize) -> Option<Self> {
        let written_hour = *fields.first()?;
        let minute = fields.get(1).copied().unwrap_or_default();
        let second = fields.get(2).copied().unwrap_or_default();
        let hour = match half_of_day {
            Some(HalfOfDay::Am) => written_hour % 12,
            Some(HalfOfDay::Pm) => written_hour % 12 + 12,
            None => written_hour,
        };
        if hour >= 24 || minute >= 60 || second >= 60 {
            return None;
        }
        Some(Self {
            since_midnight: hour * HOUR + minute * MINUTE + second * SECOND,
            precision: if fields.len() == 3 { SECOND } else { MINUTE },
            names_half_of_day: half_of_day.is_some(),
            is_padded: (written_hour < 10).then_some(hour_digits == 2),
        })
    }

    fn is_written_like(self, other: Self) -> bool {
        let differs_in_padding = matches!((self.is_padded, other.is_padded), (Some(own), Some(other)) if own != other);
        self.precision == other.precision && self.names_half_of_day == other.names_half_of_day && !differs_in_padding
    }
}

enum HalfOfDay {
    Am,
    Pm,
}

impl Meaning {
    /// Parses the label that begins a line of `calendar-words.txt`, such as `month1` or `hour`.
    fn from_label(label: &str) -> Option<Self> {
        let unit = match label {
            "second" => SECOND,
            "minute" => MINUTE,
            "hour" => HOUR,
            "day" => DAY,
            "week" => 7 * DAY,
            "month" => 365 * DAY / 12,
            "year" => 365 * DAY,
            _ => {
                if let Some(number) = label.strip_prefix("month") {
                    return number.parse().ok().map(Self::Month);
                }
                return label.strip_prefix("weekday")?.parse().ok().map(Self::Weekday);
            }
        };
        Some(Self::Unit(unit))
    }

    fn unit_length(&self) -> Option<i64> {
        match self {
            Self::Unit(length) => Some(*length),
            Self::Month(_) | Self::Weekday(_) => None,
        }
    }
}

/// The meanings of each word for a month, a weekday or a unit of time. The words are in lower case.
static MEANINGS: LazyLock<HashMap<&'static str, Vec<Meaning>>> = LazyLock::new(|| {
    let mut meanings = HashMap::<_, Vec<_>>::new();
    for line in include_str!("calendar-words.txt").lines() {
        let mut words = line.split(' ');
        let Some(meaning) = words.next().and_then(Meaning::from_label) else {
            continue;
        };
        for word in words {
            meanings.entry(word).or_default().push(meaning);
        }
    }
    meanings
});

/// Matches a time of day, a number or a word. It matches an escape in a URL too, so that its digits are not a number.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let url_escape = "%[0-9A-F]{2}";
    let half_of_day = r"[ \u{a0}\u{202f}]?(?:[ap]\. ?m\.|[AP]M(?-u:\b)|[ap]m(?-u:\b))";
    let minutes = "(?::|%3A|h|時|시 ?)[0-9]{2}";
    let seconds = "(?::|%3A)[0-9]{2}(?:[.,][0-9]+)?";
    let time = format!("[0-9]{{1,2}}(?:{minutes}(?:{seconds})?(?:{half_of_day})?|{half_of_day})");
    let number = "[0-9]+(?:st|nd|rd|th|er)?";
    let word = r"[\p{L}\p{M}]+";
    Regex::new(&format!("{url_escape}|{time}|{number}|{word}")).expect("the pattern is valid")
});

fn meanings_of(word: &str) -> &'static [Meaning] {
    if word.len() > MAX_WORD_BYTES {
        return &[];
    }
    MEANINGS.get(word.to_lowercase().as_str()).map_or(&[], Vec::as_slice)
}

/// Whether no letter or digit touches the token, since a digit in a hash is no part of a date. An escape in a URL may
/// touch it, and so may the `T` and the `Z` of ISO 8601.
fn has_word_boundaries(text: &str, token: Range<usize>) -> bool {
    let is_free_before = match &text.as_bytes()[..token.start] {
        [.., b'%', _, _] | [.., b'0'..=b'9', b'T'] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    };
    let is_free_after = match &text.as_bytes()[token.end..] {
        [b'T', b'0'..=b'9', ..] | [b'Z', ..] | [] => true,
        [first, ..] => !first.is_ascii_alphanumeric(),
    };
    is_free_before && is_free_after
}

/// Whether `gap` can separate two parts of one date: punctuation, with at most one short word such as "at", "de" or
/// "年".
fn can_join_parts(gap: &str) -> bool {
    let is_short = gap.chars().nth(MAX_GAP_CHARACTERS).is_none();
    is_short
        && gap.matches(char::is_alphabetic).count() <= MAX_GAP_LETTERS
        && !gap.contains(['"', '=', '&', ';', '<', '\n'])
}

/// Splits one match of [`TOKEN`] into parts. There are none if it cannot belong to a date.
fn parts_of(token: &str) -> Vec<Part<'_>> {
    let digit_count = token.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, suffix) = token.split_at(digit_count);
    let is_number = matches!(suffix, "" | "st" | "nd" | "rd" | "th" | "er");
    match digit_count {
        0 => Vec::from_iter(word_part(token)),
        1 | 2 | 4 if is_number => vec![number_part(digits)],
        // These are `YYYYMMDD`, alone or followed by `hhmm` or `hhmmss`.
        8 | 12 | 14 if is_number && digits.starts_with("20") => parts_of_compact_date(digits),
        1 | 2 => Vec::from_iter(time_part(token, digit_count)),
        _ => Vec::new(),
    }
}

fn number_part(digits: &str) -> Part<'static> {
    Part::Number {
        value: digits.parse().unwrap_or_default(),
        digits: digits.len(),
    }
}

/// Splits a date such as `20261231`, which may go on with a time, as `20261231064644` does.
fn parts_of_compact_date(digits: &str) -> Vec<Part<'static>> {
    let mut parts = vec![
        number_part(&digits[0..4]),
        number_part(&digits[4..6]),
        number_part(&digits[6..8]),
    ];
    let field_starts = (8..digits.len()).step_by(2);
    let time_fields: Vec<i64> = field_starts
        .filter_map(|start| digits[start..start + 2].parse().ok())
        .collect();
    if let Some(time) = TimeOfDay::from_fields(&time_fields, None, 2) {
        parts.push(Part::Time(time));
    }
    parts
}

fn time_part(token: &str, hour_digits: usize) -> Option<Part<'static>> {
    let decoded = token.replace("%3A", ":");
    let numbers = decoded.split(|character: char| !character.is_ascii_digit());
    let fields: Vec<i64> = numbers.filter_map(|number| number.parse().ok()).take(3).collect();
    let half_of_day = if !decoded.contains(['m', 'M']) {
        None
    } else if decoded.contains(['p', 'P']) {
        Some(HalfOfDay::Pm)
    } else {
        Some(HalfOfDay::Am)
    };
    TimeOfDay::from_fields(&fields, half_of_day, hour_digits).map(Part::Time)
}

fn word_part(word: &str) -> Option<Part<'_>> {
    match word {
        "noon" => TimeOfDay::from_fields(&[12, 0], Some(HalfOfDay::Pm), 2).map(Part::Time),
        "midnight" => TimeOfDay::from_fields(&[12, 0], Some(HalfOfDay::Am), 2).map(Part::Time),
        _ => {
            let meanings = meanings_of(word);
            let is_month_or_weekday = meanings.iter().any(|meaning| meaning.unit_length().is_none());
            is_month_or_weekday.then_some(Part::Name { word, meanings })
        }
    }
}
