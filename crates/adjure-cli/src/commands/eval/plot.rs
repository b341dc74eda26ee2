//! The report's plots, laid out for the SVG in its template.

use adjure_learn::metrics::{Bin, Interval};

use super::findings::GateFindings;
use crate::measure::percent;

/// The plotting area within the template's view box.
const LEFT: f64 = 58.0;
const TOP: f64 = 12.0;
const WIDTH: f64 = 366.0;
const HEIGHT: f64 = 260.0;

#[derive(Default)]
pub struct Plot {
    pub title: &'static str,
    pub x_name: &'static str,
    pub y_name: &'static str,
    pub x_ticks: Vec<(f64, String)>,
    pub y_ticks: Vec<(f64, String)>,
    /// Lists of SVG points: the curve, its interval, and the ideal.
    pub line: String,
    pub band: String,
    pub ideal: String,
    pub dots: Vec<Dot>,
}

pub struct Dot {
    pub x: f64,
    pub y: f64,
    /// The ends of its interval.
    pub low: f64,
    pub high: f64,
    pub radius: f64,
    pub is_own: bool,
    pub caption: String,
    /// Where the caption goes, and on which side of that point.
    pub caption_x: f64,
    pub anchor: &'static str,
    pub tip: String,
}

/// Places shares on the plot. The vertical axis runs from 0 to `top`.
struct Axes {
    top: f64,
}

impl Axes {
    fn x(&self, share: f64) -> f64 {
        ((LEFT + share * WIDTH) * 10.0).round() / 10.0
    }

    fn y(&self, share: f64) -> f64 {
        ((TOP + (1.0 - (share / self.top).min(1.0)) * HEIGHT) * 10.0).round() / 10.0
    }

    fn points(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        let point = |(x, y)| format!("{},{} ", self.x(x), self.y(y));
        points.into_iter().map(point).collect()
    }

    fn dot(&self, x: f64, y: Interval, radius: f64, tip: String) -> Dot {
        let (offset, anchor) = if x < 0.25 {
            (10.0, "start")
        } else {
            (-10.0, "end")
        };
        Dot {
            x: self.x(x),
            y: self.y(y.value),
            low: self.y(y.low),
            high: self.y(y.high),
            radius: (radius * 10.0).round() / 10.0,
            is_own: false,
            caption: String::new(),
            caption_x: self.x(x) + offset,
            anchor,
            tip,
        }
    }

    fn plot(&self) -> Plot {
        let fifths = || (0..=5).map(|i| f64::from(i) / 5.0);
        let word = |share: f64| format!("{:.0}%", share * 100.0);
        Plot {
            x_ticks: fifths().map(|x| (self.x(x), word(x))).collect(),
            y_ticks: fifths()
                .map(|y| (self.y(y * self.top), word(y * self.top)))
                .collect(),
            ..Plot::default()
        }
    }
}

/// How often the likeliest outcome is right, against its probability.
pub fn reliability(bins: &[Bin]) -> Option<Plot> {
    let (axes, most) = (Axes { top: 1.0 }, bins.iter().map(|bin| bin.rows).max()?);
    let dot = |bin: &Bin| {
        let (said, right) = (percent(bin.probability), percent(bin.accuracy.value));
        let radius = 2.5 + 6.0 * (bin.rows as f64 / most as f64).sqrt();
        let tip = format!("{} rows at {said}: {right} right", bin.rows);
        axes.dot(bin.probability, bin.accuracy, radius, tip)
    };
    Some(Plot {
        title: "Reliability",
        x_name: "probability of the likeliest outcome",
        y_name: "how often it is right",
        ideal: axes.points([(0.0, 0.0), (1.0, 1.0)]),
        dots: bins.iter().map(dot).collect(),
        ..axes.plot()
    })
}

/// The error of automatic decisions, against their share, as the bar moves.
pub fn coverage(gate: &GateFindings) -> Option<Plot> {
    let curve: Vec<(f64, f64, Interval)> = (gate.bars.iter())
        .filter_map(|at| Some((at.bar, at.coverage.automated?.value, at.coverage.error?)))
        .collect();
    let own = gate.own.automated.zip(gate.own.error);
    let errors = curve.iter().map(|(.., error)| error.value);
    let highest = errors
        .chain(own.map(|(_, error)| error.high))
        .fold(curve.first()?.2.high, f64::max);
    let tops = [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75];
    let axes = Axes {
        top: tops.into_iter().find(|top| *top >= highest).unwrap_or(1.0),
    };
    let tip = |what: &str, x: f64, y: Interval| {
        format!(
            "{what}: {} automated, {} wrong",
            percent(x),
            percent(y.value)
        )
    };
    let mut dots: Vec<Dot> = Vec::new();
    for (bar, x, y) in curve.iter().step_by(10) {
        let mut dot = axes.dot(*x, *y, 3.0, tip(&format!("bar {bar}"), *x, *y));
        // The band shows the interval, and captions that would touch are left to the tips.
        (dot.low, dot.high) = (dot.y, dot.y);
        let last = dots.iter().rfind(|dot| !dot.caption.is_empty());
        if last.is_none_or(|last| (last.x - dot.x).abs() > 26.0 || (last.y - dot.y).abs() > 16.0) {
            dot.caption = format!("{bar:.1}");
        }
        dots.push(dot);
    }
    dots.extend(own.map(|(x, y)| Dot {
        is_own: true,
        ..axes.dot(x.value, y, 6.0, tip("as in the file", x.value, y))
    }));
    let lows = curve.iter().map(|(_, x, y)| (*x, y.low));
    Some(Plot {
        title: "Coverage",
        x_name: "share automated",
        y_name: "wrong among those",
        line: axes.points(curve.iter().map(|(_, x, y)| (*x, y.value))),
        band: axes.points(lows.chain(curve.iter().rev().map(|(_, x, y)| (*x, y.high)))),
        dots,
        ..axes.plot()
    })
}
