//! Tracks the tables in a stream of HTML tags, so that the text of a cell can be named after its header.

/// The deepest nesting of tables that is tracked.
const MAX_DEPTH: usize = 8;
const MAX_COLUMNS: usize = 200;
const MAX_HEADER_BYTES: usize = 100;

/// The tables that enclose the parser's current position. Description lists and ARIA grids count too.
#[derive(Default)]
pub(super) struct Tables {
    /// The innermost table is last.
    open: Vec<Table>,
}

#[derive(Default)]
struct Table {
    element: OpenElement,
    column_headers: Vec<String>,
    /// The text of the current row's header cells, by column. The entry for a data cell is empty.
    row: Vec<String>,
    /// Whether the current row has a cell that is not a header.
    row_has_data: bool,
    /// Whether the current row is within `<thead>`.
    is_in_head: bool,
    /// The cell that is open, if one is.
    cell: Option<Cell>,
}

struct Cell {
    element: OpenElement,
    column: usize,
    is_header: bool,
}

/// An element whose end tag is still to come.
#[derive(Default)]
struct OpenElement {
    tag: String,
    /// How many elements with the same tag are open within it.
    nested: usize,
}

impl Tables {
    /// Processes a start tag. `role` and `colspan` are its attributes, and are empty if it lacks them.
    pub(super) fn start_tag(&mut self, tag: &str, role: &str, colspan: &str) {
        let is_table = matches!(tag, "table" | "dl") || matches!(role, "table" | "grid" | "treegrid");
        if is_table && self.open.len() < MAX_DEPTH {
            self.open.push(Table {
                element: OpenElement::new(tag),
                ..Table::default()
            });
        } else if let Some(table) = self.open.last_mut() {
            table.start_tag(tag, role, colspan);
        }
    }

    pub(super) fn end_tag(&mut self, tag: &str) {
        let Some(table) = self.open.last_mut() else { return };
        if tag == "thead" {
            table.is_in_head = false;
        }
        if let Some(cell) = &mut table.cell
            && cell.element.is_closed_by(tag)
        {
            table.cell = None;
        }
        if table.element.is_closed_by(tag) {
            self.open.pop();
        }
    }

    /// Processes a text node. If it is in a cell, returns the header of the cell's column or row.
    pub(super) fn header_of(&mut self, text: &str) -> Option<&str> {
        let table = self.open.last_mut()?;
        let Cell { column, is_header, .. } = *table.cell.as_ref()?;
        if is_header {
            // Only a header's first text counts. Later text is probably a hint or a sort arrow.
            let header = table.row.get_mut(column)?;
            if header.is_empty() && text.trim().len() <= MAX_HEADER_BYTES && text.contains(char::is_alphabetic) {
                *header = text.trim().into();
            }
            // A row's header cell is also a value in its column.
            let column_header = table.column_headers.get(column)?;
            return (!table.is_in_head).then_some(column_header.as_str());
        }
        // A row's header names the value only in a two-column table, as in `<th>Password<td>…`.
        let is_value_of_pair = column == 1 && table.column_headers.len() <= 2;
        if is_value_of_pair
            && let Some(row_header) = table.row.first()
            && !row_header.is_empty()
        {
            return Some(row_header);
        }
        let column_header = table.column_headers.get(column)?;
        (!column_header.is_empty()).then_some(column_header.as_str())
    }
}

impl Table {
    fn start_tag(&mut self, tag: &str, role: &str, colspan: &str) {
        self.element.note_start_tag(tag);
        match tag {
            "thead" => self.is_in_head = true,
            "tbody" => self.is_in_head = false,
            _ => {}
        }
        if matches!(tag, "tr" | "dt") || role == "row" {
            self.end_row();
        }
        let is_header = matches!(tag, "th" | "dt") || role.ends_with("header") || (tag == "td" && self.is_in_head);
        let is_cell = is_header || matches!(tag, "td" | "dd") || role.ends_with("cell");
        if is_cell {
            let column = self.row.len();
            let width = colspan.parse().unwrap_or(1).clamp(1, MAX_COLUMNS);
            self.row.resize(MAX_COLUMNS.min(column + width), String::new());
            self.row_has_data |= !is_header;
            self.cell = Some(Cell {
                element: OpenElement::new(tag),
                column,
                is_header,
            });
        } else if let Some(cell) = &mut self.cell {
            cell.element.note_start_tag(tag);
        }
    }

    fn end_row(&mut self) {
        let row = std::mem::take(&mut self.row);
        // A row with several headers names the columns even if it has a plain cell, which is often an empty corner.
        let header_count = row.iter().filter(|words| !words.is_empty()).count();
        let heads_only_column = header_count == 1 && !self.row_has_data && self.column_headers.is_empty();
        if (header_count > 1 || heads_only_column) && self.element.tag != "dl" {
            self.column_headers = row;
        }
        self.row_has_data = false;
        self.cell = None;
    }
}

impl OpenElement {
    fn new(tag: &str) -> Self {
        Self {
            tag: tag.into(),
            nested: 0,
        }
    }

    fn note_start_tag(&mut self, tag: &str) {
        if tag == self.tag {
            self.nested += 1;
        }
    }

    /// Processes an end tag, and returns whether it closes this element and not a nested one with the same tag.
    fn is_closed_by(&mut self, tag: &str) -> bool {
        if tag != self.tag {
            return false;
        }
        if self.nested == 0 {
            return true;
        }
        self.nested -= 1;
        false
    }
}
