//! Expands the alternatives of a line.

const BRACKETS: [(char, char); 3] = [('[', ']'), ('<', '>'), ('{', '}')];

/// The rows that `line` stands for. Lists in one kind of brackets advance together, and the kinds are independent.
pub fn expand(line: &str) -> Result<Vec<String>, String> {
    let mut rows = vec![line.to_owned()];
    for (open, close) in BRACKETS {
        let expanded: Result<Vec<_>, _> = rows.iter().map(|row| expand_lists(row, open, close)).collect();
        rows = expanded?.concat();
    }
    Ok(rows)
}

fn expand_lists(line: &str, open: char, close: char) -> Result<Vec<String>, String> {
    let mut pieces = line.split(open);
    let mut rows = vec![pieces.next().unwrap_or_default().to_owned()];
    for (index, piece) in pieces.enumerate() {
        let (list, rest) = piece.split_once(close).ok_or(format!("`{open}` is not closed"))?;
        let choices = alternatives(list);
        if index == 0 {
            rows = vec![rows[0].clone(); choices.len()];
        } else if choices.len() != rows.len() {
            return Err(format!("`{list}` should have {} alternatives", rows.len()));
        }
        rows.iter_mut().zip(choices).for_each(|(row, choice)| row.extend([choice, rest]));
    }
    Ok(rows)
}

/// Splits at each `|` that is not inside other brackets.
fn alternatives(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += BRACKETS.iter().filter(|pair| pair.0 == character).count();
        depth -= BRACKETS.iter().filter(|pair| pair.1 == character).count();
        character == '|' && depth == 0
    };
    list.split(is_separator).collect()
}
