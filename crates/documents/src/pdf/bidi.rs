//! Scripts that are read from right to left. A PDF holds their letters in the order they are seen.

pub fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
        && !character.is_numeric()
}

fn is_rightward(character: char) -> bool {
    character.is_alphanumeric() && !is_right_to_left(character)
}

/// Turns the text of one glyph, such as a ligature, into the order in which it is seen.
pub fn as_seen(spelling: &str) -> String {
    let mut characters: Vec<char> = spelling.chars().collect();
    reverse_runs(&mut characters, is_right_to_left, is_rightward);
    characters.into_iter().collect()
}

/// Turns a line from the order in which it is seen into the order in which it is read.
pub fn as_read(line: &str) -> String {
    let mut characters: Vec<char> = line.chars().collect();
    let leftward = characters.iter().filter(|character| is_right_to_left(**character)).count();
    if leftward >= characters.iter().filter(|letter| letter.is_alphabetic() && is_rightward(**letter)).count() {
        characters.reverse();
        reverse_runs(&mut characters, is_rightward, is_right_to_left);
    } else {
        reverse_runs(&mut characters, is_right_to_left, is_rightward);
    }
    characters.into_iter().collect()
}

/// A run reaches from one member to the last before a stop, with the punctuation in between.
fn reverse_runs(characters: &mut [char], is_member: impl Fn(char) -> bool, is_stop: impl Fn(char) -> bool) {
    for stretch in characters.split_mut(|character| is_stop(*character)) {
        let first = stretch.iter().position(|character| is_member(*character));
        if let (Some(first), Some(last)) = (first, stretch.iter().rposition(|character| is_member(*character))) {
            stretch[first..=last].reverse();
        }
    }
}
