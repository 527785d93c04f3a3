//! The geometry of a chart. The template draws it.

use houdini_data::Metrics;
use serde::Serialize;

/// The corners of the plotting area, in the units of the template's view box.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 350.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 172.0;

/// Some points, each with a text for hovering.
#[derive(Serialize)]
pub(super) struct Series {
    pub label: String,
    /// The template's class for it.
    pub style: &'static str,
    pub is_line: bool,
    pub points: Vec<(f64, f64, String)>,
}

#[derive(Serialize)]
pub(super) struct Chart {
    title: &'static str,
    across: &'static str,
    series: Vec<Series>,
    /// Each tick's place and text.
    x_ticks: Vec<(f64, String)>,
    y_ticks: Vec<(f64, String)>,
}

impl Chart {
    /// A chart of errors, or none if no series has a point. `is_share` shows them as percentages.
    pub fn new(title: &'static str, across: &'static str, series: Vec<Series>, is_share: bool) -> Option<Self> {
        let points = || series.iter().flat_map(|series| &series.points);
        let (widest, highest) = points().map(|(x, y, _)| (*x, *y)).reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
        let (x_ticks, y_ticks) = (ticks(widest.max(4.0)), ticks(highest));
        let x = |value: f64| (LEFT + (RIGHT - LEFT) * value / x_ticks[x_ticks.len() - 1]).round();
        let y = |value: f64| (BOTTOM - (BOTTOM - TOP) * value / y_ticks[y_ticks.len() - 1]).round();
        let place = |series: Series| Series {
            points: series.points.into_iter().map(|(a, b, text)| (x(a), y(b), text)).collect(),
            ..series
        };
        let text = |value: f64| {
            Metrics::figure(value)
                .replace(".0000", "")
                .trim_end_matches(|it| it == '0' && value.fract() != 0.0 && value >= 1e-3)
                .to_owned()
        };
        Some(Self {
            title,
            across,
            x_ticks: x_ticks.iter().map(|&tick| (x(tick), text(tick))).collect(),
            y_ticks: y_ticks
                .iter()
                .map(|&tick| (y(tick), if is_share { text((1e8 * tick).round() / 1e6) + "%" } else { text(tick) }))
                .collect(),
            series: series.into_iter().map(place).collect(),
        })
    }
}

/// Round numbers from 0 that reach `most`.
fn ticks(most: f64) -> Vec<f64> {
    let most = if most.is_normal() { most } else { 1.0 };
    let unit = 10f64.powf((most / 4.0).log10().floor());
    let step =
        [1.0, 2.0, 5.0, 10.0].map(|factor| factor * unit).into_iter().find(|step| most / step <= 5.0).unwrap_or(unit);
    (0..=(most / step).ceil() as usize).map(|tick| tick as f64 * step).collect()
}
