//! Computed colours.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static RGB: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"rgba?\((\d+), (\d+), (\d+)(?:, ([\d.]+))?\)").expect("the pattern is valid"));

#[derive(Clone, Copy)]
pub(super) struct Colour {
    channels: [f64; 3],
    pub(super) alpha: f64,
}

impl Colour {
    pub(super) const WHITE: Self = Self { channels: [255.0; 3], alpha: 1.0 };

    /// `None` for one in another space than sRGB.
    pub(super) fn parse(text: &str) -> Option<Self> {
        RGB.captures(text).map(|found| Self::of(&found))
    }

    pub(super) fn over(self, ground: Self) -> Self {
        let mixed = |at: usize| self.channels[at] * self.alpha + ground.channels[at] * (1.0 - self.alpha);
        Self { channels: [0, 1, 2].map(mixed), alpha: 1.0 }
    }

    /// WCAG's ratio, from 1 to 21.
    pub(super) fn contrast(self, ground: Self) -> f64 {
        let [ink, paper] = [self.over(ground), ground].map(|colour| colour.luminance() + 0.05);
        ink.max(paper) / ink.min(paper)
    }

    fn of(found: &Captures<'_>) -> Self {
        let number = |group| found.get(group).and_then(|text| text.as_str().parse().ok()).unwrap_or(1.0);
        Self { channels: [1, 2, 3].map(number), alpha: number(4) }
    }

    fn luminance(self) -> f64 {
        let linear = |share: f64| if share <= 0.04045 { share / 12.92 } else { ((share + 0.055) / 1.055).powf(2.4) };
        self.channels
            .iter()
            .zip([0.2126, 0.7152, 0.0722])
            .map(|(channel, weight)| linear(channel / 255.0) * weight)
            .sum()
    }
}

/// A computed value with its colours as people write them.
pub(crate) fn with_plain_colours(value: &str) -> String {
    let plain = |found: &Captures<'_>| match Colour::of(found) {
        Colour { alpha: 0.0, .. } => "transparent".to_owned(),
        Colour { alpha: ..1.0, .. } => found[0].to_owned(),
        Colour { channels: [0.0, 0.0, 0.0], .. } => "black".to_owned(),
        Colour { channels: [255.0, 255.0, 255.0], .. } => "white".to_owned(),
        Colour { channels, .. } => format!("#{}", hex::encode(channels.map(|channel| channel as u8))),
    };
    RGB.replace_all(value, plain).into_owned()
}
