//! Learning curves, as SVG.

use std::{error::Error, path::Path};

use houdini_data::DataError;
use plotters::prelude::{
    BLACK, ChartBuilder, Circle, Color, IntoDrawingArea, LineSeries, PathElement, RGBColor, SVGBackend,
    SeriesLabelPosition, WHITE,
};

/// Colours that stay apart with the common kinds of colour blindness.
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115)];

/// One method's test error against the share of the training data, in percent.
#[derive(Clone, Debug)]
pub struct Curve {
    /// The method.
    pub label: String,
    /// The shares and the errors.
    pub points: Vec<(f64, f64)>,
}

/// Draws the curves of one task. `measure` names the error.
pub fn draw_curves(path: &Path, task: &str, measure: &str, curves: &[Curve]) -> Result<(), DataError> {
    let draw = || -> Result<(), Box<dyn Error>> {
        let highest = curves
            .iter()
            .flat_map(|curve| &curve.points)
            .map(|&(_, error)| error)
            .filter(|error| error.is_finite())
            .fold(1e-6, f64::max);
        let page = SVGBackend::new(path, (480, 340)).into_drawing_area();
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&page)
            .caption(task, ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(40)
            .y_label_area_size(56)
            .build_cartesian_2d(0.0..104.0, 0.0..1.4 * highest)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .x_desc("% of the training data")
            .y_desc(measure)
            .x_label_formatter(&|share| format!("{share:.0}"))
            .label_style(("sans-serif", 14))
            .draw()?;
        for (curve, colour) in curves.iter().zip(COLOURS.into_iter().cycle()) {
            let line = chart.draw_series(LineSeries::new(curve.points.iter().copied(), colour.stroke_width(2)))?;
            line.label(&curve.label)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2)));
            chart.draw_series(curve.points.iter().map(|&point| Circle::new(point, 3, colour.filled())))?;
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperRight)
            .label_font(("sans-serif", 14))
            .background_style(WHITE)
            .border_style(BLACK.mix(0.3))
            .draw()?;
        Ok(page.present()?)
    };
    draw().map_err(|error| DataError::at(path, error))
}
