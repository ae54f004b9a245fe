//! The order in which a PDF's text is read, whatever the order in which it was drawn.

use super::output_for;
use super::samples::{lines_at, page, pdf};
use crate::support::assert_contains;

#[track_caller]
fn read(name: &str, content: impl Into<Vec<u8>>) -> String {
    output_for("read-file", name, content)
}

/// The text of each of these pages.
#[track_caller]
fn read_pages(drawings: &[String]) -> Vec<String> {
    let text = read("a.pdf", pdf(drawings));
    let pages: Vec<_> =
        text.split("--- page ").skip(1).map(|page| page.split_once('\n').unwrap().1.to_owned()).collect();
    assert_eq!(pages.len(), drawings.len());
    pages
}

/// The drawing as it is given, backwards, and in several random orders.
fn in_many_orders(mut pieces: Vec<String>) -> Vec<String> {
    let mut drawings = vec![pieces.concat(), pieces.iter().rev().cloned().collect()];
    let mut random = fastrand::Rng::with_seed(6);
    drawings.extend((0..12).map(|_| {
        random.shuffle(&mut pieces);
        pieces.concat()
    }));
    drawings
}

/// Twelve lines of running text.
fn prose(name: &str) -> Vec<String> {
    (10..22).map(|line| format!("some words of part {name} on line {line}")).collect()
}

fn column_at(x: u32, y: u32, lines: &[String]) -> String {
    lines_at(x, y, &lines.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn columns_are_read_in_turn_however_they_were_drawn() {
    let column =
        |side: &str| (1..=6).map(|line| format!("some words of the {side} column line {line}")).collect::<Vec<_>>();
    let (left, right) = (column("left"), column("right"));
    let at = |x, lines: &[String], line: usize| lines_at(x, 700 - 12 * line as u32, &[&lines[line]]);
    let in_turn: String =
        (0..6).map(|line| at(50, &left, line)).chain((0..6).map(|line| at(250, &right, line))).collect();
    let across: String = (0..6).map(|line| at(50, &left, line) + &at(250, &right, line)).collect();
    let title = lines_at(50, 760, &["A title that is drawn last and is wide enough to span both columns"]);
    for drawing in [in_turn, across] {
        let text = read("paper.pdf", pdf(&[drawing + &title]));
        assert!(text.starts_with("--- page 1 ---\nA title"), "{text}");
        assert!(text.ends_with(&format!("\n\n{}\n\n{}\n", left.join(" "), right.join(" "))), "{text}");
    }
}

#[test]
fn values_drawn_apart_join_their_labels_and_overprinted_text_counts_once() {
    let cells = [(50, 700, "Name:"), (50, 670, "Total:"), (200, 670, "42.00"), (200, 700, "Acme"), (50, 700, "Name:")];
    let drawing: String = cells.iter().map(|(x, y, text)| lines_at(*x, *y, &[text])).collect();
    assert_eq!(read("form.pdf", pdf(&[drawing])), "--- page 1 ---\nName:\tAcme\n\nTotal:\t42.00\n");
}

/// Drawn cell by cell.
fn table(rows: &[&[&str]], lefts: &[u32], row_height: u32) -> String {
    let row = |(cells, line): (&&[&str], u32)| {
        cells.iter().zip(lefts).map(|(text, x)| lines_at(*x, 700 - row_height * line, &[text])).collect::<String>()
    };
    rows.iter().zip(0..).map(row).collect()
}

#[test]
fn a_blank_cell_keeps_its_column() {
    let rows: [&[&str]; 4] =
        [&["Payee", "Debit", "Credit"], &["Rent", "900.00", ""], &["Salary", "", "2500.00"], &["", "4.50", "1.00"]];
    let text = read("statement.pdf", pdf(&[table(&rows, &[50, 200, 300], 12)]));
    assert_eq!(text, "--- page 1 ---\nPayee\tDebit\tCredit\nRent\t900.00\nSalary\t\t2500.00\n\t4.50\t1.00\n");
}

#[test]
fn text_that_runs_leftward_comes_in_reading_order() {
    // As it is seen from the left: a number, then the letters of a Hebrew word from last to first.
    let letter = |code: &str| format!("/Span<</ActualText<FEFF{code}>>>BDC (x) Tj EMC ");
    let drawing = format!("BT /F 10 Tf 50 700 Td (25 ) Tj {}ET", ["05DD", "05D5", "05DC", "05E9"].map(letter).concat());
    assert_contains(&read("hebrew.pdf", pdf(&[drawing])), "שלום 25\n");
}

#[test]
fn headers_footers_and_stacked_columns_have_their_visual_place() {
    let across = "A caption that runs right across the page, over all three of its columns and both of the gutters between them.";
    let mut pieces = vec![
        lines_at(50, 780, &["Annual report"]) + &lines_at(500, 780, &["Page 7"]),
        lines_at(50, 560, &[across]),
        lines_at(50, 300, &["Printed in March"]) + &lines_at(500, 300, &["Draft"]),
    ];
    let places = [(50, 740), (220, 740), (390, 740), (50, 520), (300, 520)];
    let parts = ["1", "2", "3", "4", "5"].map(prose);
    pieces.extend(places.iter().zip(&parts).map(|((x, y), lines)| column_at(*x, *y, lines)));
    let [one, two, three, four, five] = parts.map(|lines| lines.join(" "));
    let expected =
        ["Annual report\tPage 7", &one, &two, &three, across, &four, &five, "Printed in March\tDraft\n"].join("\n\n");
    for text in read_pages(&in_many_orders(pieces)) {
        assert_eq!(text, expected);
    }
}

#[test]
fn a_row_stays_together_however_its_table_was_drawn() {
    let names =
        ["Vintage Estates", "Kabam", "Boeing Company", "Direct Energy", "Circor", "Lyra Sound", "NetApp", "TiVo"];
    let row = |(name, index): (&str, u32)| {
        [format!("0{index}/02/2016"), name.into(), format!("Town {name}"), format!("{index}7")]
    };
    let rows: Vec<_> = names.into_iter().zip(1..).map(row).collect();
    let cell =
        |row: usize, column: usize| lines_at([50, 130, 250, 400][column], 700 - 12 * row as u32, &[&rows[row][column]]);
    let by_columns = (0..4).flat_map(|column| (0..8).map(move |row| (row, column)));
    let expected: String = rows.iter().map(|row| row.join("\t") + "\n").collect();
    for text in read_pages(&in_many_orders(by_columns.map(|(row, column)| cell(row, column)).collect())) {
        assert_eq!(text, expected);
    }
}

#[test]
fn wrapped_cells_stay_in_their_row_whether_centred_or_not() {
    let rows: [[&[&str]; 3]; 3] = [
        [&["Editor"], &["Converts icons to", "and from pictures", "of many kinds"], &["221"]],
        [&["Scanner", "front end"], &["Scans"], &["2339"]],
        [&["Viewer"], &["Shows photos and", "sorts them"], &["5395"]],
    ];
    let drawing = |lift: u32| {
        let cell =
            |row: usize, lines: &[&str], x| lines_at(x, 700 - 40 * row as u32 + lift * (lines.len() as u32 - 1), lines);
        let row = |index: usize| rows[index].iter().zip([50, 150, 300]).map(move |(lines, x)| cell(index, lines, x));
        (0..3).flat_map(row).collect::<String>()
    };
    let expected = rows.map(|row| row.map(|lines| lines.join(" ")).join("\t"));
    for text in read_pages(&[drawing(0), drawing(6)]) {
        assert_eq!(text.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_table_inside_a_column_takes_in_nothing_of_the_other_column() {
    let (left, right) = (prose("1"), prose("2"));
    let row =
        |line: u32| lines_at(50, 640 - 12 * line, &["Item"]) + &lines_at(180, 640 - 12 * line, &[&line.to_string()]);
    let drawing = column_at(50, 700, &left[..4]) + &(0..5).map(row).collect::<String>() + &column_at(250, 700, &right);
    let table: String = (0..5).map(|line| format!("Item\t{line}\n")).collect();
    assert_eq!(read_pages(&[drawing]), [format!("{}\n\n{table}\n{}\n", left[..4].join(" "), right.join(" "))]);
}

#[test]
fn ragged_columns_drawn_across_are_parted_though_their_lines_are_not_level() {
    let ragged = |name: &str| {
        let endings = [" or so", "", " and on", " to it"].into_iter().cycle();
        prose(name).into_iter().zip(endings).map(|(line, ending)| line + ending).collect::<Vec<_>>()
    };
    let columns = ["1", "2", "3"].map(ragged);
    let line = |line: usize, column: usize| {
        lines_at(30 + 190 * column as u32, 700 - 12 * line as u32 - [0, 5, 0][column], &[&columns[column][line]])
    };
    let drawing =
        (0..12).flat_map(|row| (0..3).map(move |column| (row, column))).map(|(row, column)| line(row, column));
    let text = &read_pages(&[drawing.collect()])[0];
    assert_eq!(text.split_whitespace().collect::<Vec<_>>().join(" "), columns.concat().join(" "));
}

#[test]
fn short_lists_side_by_side_are_two_cells_and_do_not_mix() {
    let list = |x: u32, items: [&str; 3]| {
        let item = |(item, y): (&&str, u32)| lines_at(x, y, &["\\225"]) + &lines_at(x + 18, y, &[item]);
        items.iter().zip([700, 688, 676]).map(item).collect::<String>()
    };
    let drawing = list(50, ["Fast", "Cheap", "Small"]) + &list(300, ["Loud", "Heavy", "Old"]);
    assert_eq!(read_pages(&[drawing]), ["• Fast • Cheap • Small\t• Loud • Heavy • Old\n"]);
}

#[test]
fn characters_placed_one_under_another_are_read_down_and_from_the_right() {
    let column = |x: u32, text: &str| {
        let character =
            |character: char| format!("/Span<</ActualText<FEFF{:04X}>>>BDC (m) Tj EMC T* ", u32::from(character));
        format!("BT /F 10 Tf 10 TL {x} 700 Td {}ET ", text.chars().map(character).collect::<String>())
    };
    assert_eq!(
        read_pages(&[column(300, "道路を3横断") + &column(286, "してはならない")]),
        ["道路を3横断\nしてはならない\n"]
    );
}

#[test]
fn an_index_is_no_table() {
    let entries: Vec<String> = ('a'..='p').map(|letter| format!("{letter}word, 12")).collect();
    let text = &read_pages(&[column_at(50, 700, &entries[..8]) + &column_at(300, 700, &entries[8..])])[0];
    assert_eq!(text.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>(), entries);
}

#[test]
fn numbers_stay_under_a_heading_that_is_aligned_otherwise() {
    let row = |y, name, x, value| lines_at(50, y, &[name]) + &lines_at(x, y, &[value]);
    let drawing = row(700, "Payee", 200, "Sum") + &row(688, "Rent", 260, "900") + &row(676, "Tea", 271, "4");
    assert_eq!(read_pages(&[drawing]), ["Payee\tSum\nRent\t900\nTea\t4\n"]);
}

#[test]
fn the_right_column_comes_first_in_a_script_that_runs_leftward() {
    let column = |x: u32, code: &str| {
        let word = format!("/Span<</ActualText<FEFF{code}>>>BDC (mmmmmmmmmmmmmmmm) Tj EMC T* ");
        format!("BT /F 10 Tf 12 TL {x} 700 Td {}ET ", word.repeat(12))
    };
    let text = &read_pages(&[column(50, "05D1") + &column(300, "05D0")])[0];
    assert_eq!(text.split_whitespace().collect::<String>(), "א".repeat(12) + &"ב".repeat(12));
}

#[test]
fn a_hyphen_at_the_end_of_a_line_stays_only_in_a_word_that_has_one() {
    let text = "Two well-known words of com-\nputing are well-\nknown in com-\nputing.";
    assert_eq!(read_pages(&[page(text)]), ["Two well-known words of computing are well-known in computing.\n"]);
}

#[test]
fn no_layout_loses_or_repeats_a_word() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut drawing = || {
        let (mut x, mut y) = (50, 700);
        let word = |number: u32| {
            match random.u8(..8) {
                0 => (x, y) = (50 * random.u32(1..10), 6 * random.u32(40..120)),
                1..4 => (x, y) = (50 + (x + random.u32(..40)) % 450, y + 6 * random.u32(..3)),
                _ => y = if y > 50 { y - 12 } else { 700 },
            }
            lines_at(x, y, &[&format!("<{number}>{}", [".", " text", " and a longer run of words"][random.usize(..3)])])
        };
        (0..60).map(word).collect::<String>()
    };
    for text in read_pages(&(0..12).map(|_| drawing()).collect::<Vec<_>>()) {
        assert!((0..60).all(|number| text.matches(&format!("<{number}>")).count() == 1), "{text}");
    }
}

#[test]
fn columns_as_narrow_as_cells_are_still_read_in_turn() {
    let column = |name: &str| (10..24).map(|line| format!("in {name} {line}. It goes")).collect::<Vec<_>>();
    let columns = ["one", "two", "six"].map(column);
    let drawing: String = columns.iter().zip([50, 160, 270]).map(|(lines, x)| column_at(x, 700, lines)).collect();
    let text = read_pages(&[drawing]).remove(0);
    assert_eq!(text.split_whitespace().collect::<Vec<_>>().join(" "), columns.concat().join(" "));
}

#[test]
fn headings_on_their_side_stay_over_their_columns() {
    let heading = |(x, text)| format!("BT /F 10 Tf 0 1 -1 0 {x} 700 Tm ({text}) Tj ET\n");
    let mut drawing: String = [(205, "Read"), (230, "Write"), (255, "No access")].map(heading).concat();
    for (line, (name, x)) in
        (0..).zip([("Owners of the file", 198), ("Guests on a visit", 248), ("Staff of the site", 198)])
    {
        drawing += &(lines_at(50, 682 - 16 * line, &[name]) + &lines_at(x, 682 - 16 * line, &["X"]));
    }
    let text = read_pages(&[drawing]).remove(0);
    assert_contains(&text, "\tRead\tWrite\tNo access\n");
    assert_contains(&text, "Guests on a visit\t\t\tX\n");
}

#[test]
fn a_lone_value_or_a_bullet_keeps_its_column() {
    let sums = table(
        &[&["Name", "Debit", "Credit"], &["Rent", "500"], &["Pay", "", "900"], &["", "", "40"]],
        &[50, 200, 300],
        14,
    );
    let marks = table(&[&["Plan", "A", "B"], &["Team", "\\225", "-"], &["Guest", "\\225", "5"]], &[50, 200, 228], 14);
    assert_eq!(
        read_pages(&[sums, marks]),
        ["Name\tDebit\tCredit\nRent\t500\nPay\t\t900\n\t\t40\n", "Plan\tA\tB\nTeam\t•\t-\nGuest\t•\t5\n"]
    );
}

#[test]
fn a_table_of_two_wrapped_columns_is_no_page_of_two_columns() {
    let row = |line: u32| {
        let cell = |x, side| {
            lines_at(x, 700 - 26 * line, &[&format!("The {side} of row {line} runs on for a while and"), "then ends"])
        };
        cell(50, "left") + &cell(300, "last")
    };
    let heading = lines_at(50, 714, &["Problem"]) + &lines_at(300, 714, &["Remedy"]);
    let text = read_pages(&[heading + &(0..6).map(row).collect::<String>()]).remove(0);
    assert_contains(&text, "row 2 runs on for a while and then ends\tThe last of row 2");
}
