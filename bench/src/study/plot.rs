//! Elo against games as SVG: a panel for each problem, and a line for each optimiser.

use std::fmt;

use super::report::Row;

const WIDTH: f64 = 760.0;
const PANEL_HEIGHT: f64 = 320.0;
const LEFT: f64 = 60.0;
/// The legend stands to the right of this.
const RIGHT: f64 = 560.0;
const TOP: f64 = 40.0;
const BOTTOM: f64 = 270.0;
/// Okabe and Ito's colours, which most colour-blind readers can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

/// Names need no escaping, since only known words and numbers are accepted in them.
pub(crate) struct Plot<'a>(pub &'a [Row]);

impl fmt::Display for Plot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let panels: Vec<&[Row]> = self.0.chunk_by(|a, b| a.problem == b.problem).collect();
        let height = PANEL_HEIGHT * panels.len() as f64;
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" "#)?;
        writeln!(f, r#"font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>"#)?;
        for (index, rows) in panels.into_iter().enumerate() {
            writeln!(f, r#"<g transform="translate(0 {})">"#, PANEL_HEIGHT * index as f64)?;
            let panel = Panel::new(rows);
            panel.draw_axes(f)?;
            panel.draw_lines(f)?;
            writeln!(f, "</g>")?;
        }
        writeln!(f, "</svg>")
    }
}

struct Panel<'a> {
    rows: &'a [Row],
    most_games: f64,
    least_elo: f64,
    most_elo: f64,
}

impl<'a> Panel<'a> {
    fn new(rows: &'a [Row]) -> Self {
        Self {
            rows,
            most_games: rows.iter().map(|row| row.games as f64).fold(1.0, f64::max),
            least_elo: rows.iter().map(|row| row.elo - row.elo_error).fold(0.0, f64::min),
            most_elo: rows.iter().map(|row| row.elo + row.elo_error).fold(10.0, f64::max),
        }
    }

    fn x(&self, games: f64) -> f64 {
        (LEFT + (RIGHT - LEFT) * games / self.most_games).round()
    }

    fn y(&self, elo: f64) -> f64 {
        (BOTTOM - (BOTTOM - TOP) * (elo - self.least_elo) / (self.most_elo - self.least_elo)).round()
    }

    fn draw_axes(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let title = format!("{}: Elo gained, with 95% intervals", self.rows[0].problem);
        writeln!(f, r#"<text x="{LEFT}" y="22" font-weight="bold">{title}</text>"#)?;
        for elo in ticks(self.least_elo, self.most_elo) {
            let y = self.y(elo);
            writeln!(f, r##"<path d="M{LEFT} {y}H{RIGHT}" stroke="#ddd"/>"##)?;
            writeln!(f, r#"<text x="{}" y="{}" text-anchor="end">{elo}</text>"#, LEFT - 8.0, y + 4.0)?;
        }
        for games in ticks(0.0, self.most_games) {
            writeln!(f, r#"<text x="{}" y="{}" text-anchor="middle">{games}</text>"#, self.x(games), BOTTOM + 18.0)?;
        }
        let middle = (LEFT + RIGHT) / 2.0;
        writeln!(f, r#"<text x="{middle}" y="{}" text-anchor="middle">cost in tuning games</text>"#, BOTTOM + 38.0)
    }

    fn draw_lines(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut rows: Vec<&Row> = self.rows.iter().collect();
        rows.sort_by_key(|row| (&row.optimiser, row.games));
        for (index, line) in rows.chunk_by(|a, b| a.optimiser == b.optimiser).enumerate() {
            let colour = COLOURS[index % COLOURS.len()];
            writeln!(f, r#"<g stroke="{colour}" fill="{colour}">"#)?;
            let mut path = format!("M{LEFT} {}", self.y(0.0));
            for row in line {
                let (x, y) = (self.x(row.games as f64), self.y(row.elo));
                let (low, high) = (self.y(row.elo - row.elo_error), self.y(row.elo + row.elo_error));
                writeln!(f, r#"<circle cx="{x}" cy="{y}" r="3"/><path d="M{x} {low}V{high}"/>"#)?;
                path += &format!("L{x} {y}");
            }
            writeln!(f, r#"<path d="{path}" fill="none" stroke-width="2"/>"#)?;
            let (x, y) = (RIGHT + 30.0, TOP + 18.0 * index as f64);
            writeln!(f, r#"<text x="{x}" y="{y}" stroke="none">{}</text></g>"#, line[0].optimiser)?;
        }
        Ok(())
    }
}

/// At most eight round numbers from `least` to `most`.
fn ticks(least: f64, most: f64) -> impl Iterator<Item = f64> {
    let roughly = (most - least) / 7.0;
    let power = 10f64.powi(roughly.log10().floor() as i32);
    let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= roughly).unwrap_or(10.0) * power;
    ((least / step).ceil() as i64..=(most / step).floor() as i64).map(move |tick| tick as f64 * step)
}
