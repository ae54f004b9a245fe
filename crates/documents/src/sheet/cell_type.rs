//! Tells numbers and dates from text, however they are spelled. No value is converted, so `01/02/2024` and `1.234`
//! need no guess at their meaning.

use unicode_normalization::UnicodeNormalization;

const MONTHS: &[&str] = &[
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const MISSING: &[&str] = &["-", "–", "—", "na", "n/a", "#n/a", "nan", "inf", "-inf", "infinity", "null", "none", "\\n"];
const TOTALS: &[&str] =
    &["total", "total:", "totals", "grand total", "sum", "summe", "gesamt", "totale", "合計", "合计"];
const BOOLEANS: &[&str] = &["true", "false", "yes", "no"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellType {
    Text,
    Number,
    Date,
    Time,
    Boolean,
    /// A number that might also head a column.
    Year,
    /// A way of writing "no value".
    Missing,
    /// A word that may open a row of totals.
    Total,
}

impl CellType {
    pub fn is_value(self) -> bool {
        !matches!(self, Self::Text | Self::Missing | Self::Total)
    }

    /// `text` has no white space at its ends.
    pub fn of(text: &str) -> Self {
        let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        if text.len() > 40 {
            Self::Text
        } else if text.starts_with('#') && text.ends_with(['!', '?']) {
            Self::Missing
        } else if !text.is_ascii() && text.contains(|digit| ('０'..='９').contains(&digit)) {
            Self::of(&text.nfkc().collect::<String>())
        } else if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            match () {
                () if is_one_of(MISSING) => Self::Missing,
                () if is_one_of(TOTALS) => Self::Total,
                () if is_one_of(BOOLEANS) => Self::Boolean,
                () => Self::Text,
            }
        } else if text.len() == 4 && text.parse().is_ok_and(|year: u16| (1900..2100).contains(&year)) {
            Self::Year
        } else if is_number(text) {
            Self::Number
        } else if is_time(text) {
            Self::Time
        } else if is_date(text) {
            Self::Date
        } else {
            Self::Text
        }
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_number(text: &str) -> bool {
    let bare = text.trim_matches(|mark: char| mark.is_whitespace() || "+-−()%$€£¥₹".contains(mark));
    if bare.parse::<f64>().is_ok() {
        return true;
    }
    // Every group between the first and the last has three digits, or two as written in India before one of three.
    let groups: Vec<&str> = bare.split([',', '.', ' ', '\'', '’', '\u{A0}', '\u{202F}']).collect();
    let has_fraction = bare.trim_end_matches(|digit: char| digit.is_ascii_digit()).ends_with([',', '.']);
    let is_grouped = |groups: &[&str]| match groups {
        [_] => true,
        [first, middle @ .., last] => {
            first.len() <= 3 && last.len() == 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        }
        [] => false,
    };
    let mixes_or_has_one_mark =
        || groups.len() == 2 || bare.matches('.').count() == 1 || bare.matches(',').count() == 1;
    groups.iter().all(|group| is_digits(group))
        && (is_grouped(&groups) || has_fraction && is_grouped(&groups[..groups.len() - 1]) && mixes_or_has_one_mark())
}

fn is_time(text: &str) -> bool {
    text.split_once(':').is_some_and(|(hours, rest)| {
        is_digits(hours)
            && hours.len() <= 2
            && rest.get(..2).is_some_and(is_digits)
            && rest.bytes().all(|byte| byte.is_ascii_digit() || b":.,+- apmAPMZUTCG".contains(&byte))
    })
}

fn is_date(text: &str) -> bool {
    let date = match text.find(':').and_then(|colon| text[..colon].rfind([' ', 'T'])) {
        Some(cut) if is_time(&text[cut + 1..]) => &text[..cut],
        _ => text,
    };
    let is_month = |field: &str| {
        field.len() >= 3
            && MONTHS
                .iter()
                .any(|month| month.get(..field.len()).is_some_and(|start| start.eq_ignore_ascii_case(field)))
    };
    let (mut numbers, mut months) = (Vec::with_capacity(3), 0);
    for field in date.split(['-', '/', '.', ' ', ',', '年', '月', '日']).filter(|field| !field.is_empty()) {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| field.strip_suffix(ending)).unwrap_or(field);
        match digits.parse::<u16>() {
            Ok(number) => numbers.push((number, digits.len())),
            Err(_) if is_month(field) => months += 1,
            Err(_) => return false,
        }
    }
    let is_day_and_month = |one: u16, other: u16| (1..=12).contains(&one.min(other)) && one.max(other) <= 31;
    match (months, &numbers[..]) {
        (1, [_] | [_, _]) => true,
        (0, [(_, 4), (one, _), (other, _)] | [(one, _), (other, _), (_, 2 | 4)]) => is_day_and_month(*one, *other),
        (0, [(1900..2100, _), (1..=12, 2)]) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::CellType::{self, Boolean, Date, Missing, Number, Text, Time, Year};

    #[test]
    fn every_common_spelling_has_its_type() {
        let table: &[(CellType, &[&str])] = &[
            (
                Number,
                &[
                    "7",
                    "-1.5",
                    "1,5",
                    "1,234.50",
                    "1.234,50",
                    "1 234,5",
                    "1'234",
                    "12,34,567",
                    "$5",
                    "5 €",
                    "(81)",
                    "12%",
                    "1e-3",
                ],
            ),
            (
                Date,
                &[
                    "2024-03-09",
                    "9.3.2024",
                    "03/09/24",
                    "9 Mar 2024",
                    "March 9th, 2024",
                    "09-MAR-24",
                    "2024-03-09T10:30:00Z",
                ],
            ),
            (Date, &["3/9/2024 1:05 PM", "2024-03", "2024年3月9日", "10.11.12"]),
            (Time, &["10:30", "1:05:59 PM"]),
            (Year, &["1999", "１９９９"]),
            (Boolean, &["TRUE", "no"]),
            (Missing, &["N/A", "-", "#DIV/0!", "-Inf"]),
            (Text, &["A-17", "1.2.3", "192.168.0.1", "555-0100", "Room 101", "40/50/2024", "é:é1"]),
        ];
        for (expected, spellings) in table {
            spellings.iter().for_each(|spelling| assert_eq!(CellType::of(spelling), *expected, "{spelling}"));
        }
    }
}
