//! Reads computed colours, and measures the contrast between them.
//!
//! `agent/diagnose/scripts/contrast.js` measures contrast in a live page. It must round, blend and weigh colours as
//! this file does.

use color::{Rgba8, Srgb};
use regex::{Captures, regex};

/// The weights of red, green and blue in a colour's luminance, as WCAG defines them.
const LUMINANCE_WEIGHTS: [f64; 3] = [0.2126, 0.7152, 0.0722];

/// A colour in sRGB.
#[derive(Clone, Copy)]
pub(super) struct Colour {
    /// Red, green and blue, each from 0 to 255.
    channels: [f64; 3],
    /// The opacity, from 0 to 1.
    pub(super) alpha: f64,
}

impl Colour {
    pub(super) const WHITE: Self = Self {
        channels: [255.0; 3],
        alpha: 1.0,
    };

    /// Parses any CSS colour, such as `rgb()`, `oklch()` or `color(display-p3 …)`.
    ///
    /// The channels are clipped to sRGB and rounded to whole numbers, as they are when Chromium paints them.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let srgb = color::parse_color(text).ok()?.to_alpha_color::<Srgb>();
        let Rgba8 { r, g, b, .. } = srgb.to_rgba8();
        let [.., alpha] = srgb.components;
        Some(Self {
            channels: [r, g, b].map(f64::from),
            alpha: f64::from(alpha),
        })
    }

    /// Returns the colour that results from painting this one over an opaque background.
    pub(super) fn over(self, background: Self) -> Self {
        let blend =
            |channel: usize| self.channels[channel] * self.alpha + background.channels[channel] * (1.0 - self.alpha);
        Self {
            channels: std::array::from_fn(blend),
            alpha: 1.0,
        }
    }

    /// Returns WCAG's contrast ratio, from 1 to 21, for text of this colour on an opaque background.
    pub(super) fn contrast(self, background: Self) -> f64 {
        // WCAG's formula adds 0.05 to each luminance, to allow for ambient light.
        let text = self.over(background).luminance() + 0.05;
        let behind = background.luminance() + 0.05;
        text.max(behind) / text.min(behind)
    }

    /// Returns WCAG's relative luminance, from 0 for black to 1 for white.
    fn luminance(self) -> f64 {
        let weighted = self.channels.iter().zip(LUMINANCE_WEIGHTS);
        weighted
            .map(|(channel, weight)| linear_light(channel / 255.0) * weight)
            .sum()
    }

    /// Returns a name or a hex code, unless the colour is partly transparent.
    fn plain_name(self) -> Option<String> {
        if self.alpha == 0.0 {
            return Some("transparent".to_owned());
        }
        if self.alpha < 1.0 {
            return None;
        }
        Some(match self.channels.map(|channel| channel as u8) {
            [0, 0, 0] => "black".to_owned(),
            [255, 255, 255] => "white".to_owned(),
            channels => format!("#{}", hex::encode(channels)),
        })
    }
}

/// Rewrites the `rgb()` colours in a computed value as people write them, such as `white` or `#ff0000`.
///
/// Colours in other spaces, such as `oklch()`, are left alone, since Chromium reports them as their author wrote them.
pub(crate) fn with_plain_colours(value: &str) -> String {
    let plain = |found: &Captures<'_>| {
        let name = Colour::parse(&found[0]).and_then(Colour::plain_name);
        name.unwrap_or_else(|| found[0].to_owned())
    };
    regex!(r"rgba?\([\d., ]+\)").replace_all(value, plain).into_owned()
}

/// Rewrites every colour in a CSS value in one notation, so that equal colours have equal text.
///
/// Channels are rounded as they are for painting, but not clipped, since a wide screen shows colours outside sRGB.
pub(crate) fn with_comparable_colours(value: &str) -> String {
    let comparable = |found: &Captures<'_>| {
        let Ok(colour) = color::parse_color(&found[0]) else {
            return found[0].to_owned();
        };
        let channels = colour.to_alpha_color::<Srgb>().components;
        format!("{:?}", channels.map(|channel| (channel * 255.0).round() as i32))
    };
    // A function's name is matched with its brackets, so that `tan(` is not taken for the colour `tan`.
    let may_be_colour = regex!(r"\b(rgba?|hsla?|(ok)?(lab|lch)|color)\([^()]*\)|url\([^()]*\)|#?[\w-]+\(?");
    may_be_colour.replace_all(value, comparable).into_owned()
}

/// Undoes sRGB's gamma curve for one channel, which runs from 0 to 1. The constants are those of the sRGB standard.
fn linear_light(channel: f64) -> f64 {
    if channel <= 0.04045 {
        channel / 12.92
    } else {
        ((channel + 0.055) / 1.055).powf(2.4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_that_chromium_computes_is_read() {
        for (text, channels, alpha) in [
            ("rgb(1, 2, 3)", [1, 2, 3], 1.0),
            ("rgba(1, 2, 3, 0.5)", [1, 2, 3], 0.5),
            ("oklch(0.637 0.237 25.331)", [251, 44, 54], 1.0),
            ("oklch(0.623 0.214 259.815 / 0.25)", [43, 127, 255], 0.25),
            ("oklch(1 0 none)", [255, 255, 255], 1.0),
            ("oklab(0.999994 4.55678e-05 2.00868e-05 / 0.5)", [255, 255, 255], 0.5),
            ("lab(50 0 0)", [119, 119, 119], 1.0),
            ("lch(50 0 0)", [119, 119, 119], 1.0),
            ("color(srgb 0.2 0.4 0.6)", [51, 102, 153], 1.0),
            ("color(display-p3 1 0 0)", [255, 0, 0], 1.0),
        ] {
            let colour = Colour::parse(text).unwrap();
            assert_eq!(colour.channels, channels.map(f64::from), "{text}");
            assert_eq!(colour.alpha, alpha, "{text}");
        }
        assert!(Colour::parse("").is_none());
    }

    #[test]
    fn contrast_is_the_ratio_that_wcag_defines() {
        for (text, background, expected) in [
            ("rgb(0, 0, 0)", "rgb(255, 255, 255)", "21.000"),
            ("rgb(119, 119, 119)", "rgb(255, 255, 255)", "4.478"),
            ("rgba(0, 0, 0, 0.5)", "rgb(255, 255, 255)", "3.977"),
            ("rgb(255, 0, 0)", "rgb(0, 0, 255)", "2.149"),
            ("oklch(0.985 0 0)", "oklch(1 0 0)", "1.044"),
        ] {
            let ratio = Colour::parse(text)
                .unwrap()
                .contrast(Colour::parse(background).unwrap());
            assert_eq!(format!("{ratio:.3}"), expected, "{text} on {background}");
        }
    }

    #[test]
    fn only_rgb_colours_are_given_plain_names() {
        assert_eq!(
            with_plain_colours("rgb(0, 0, 0) rgb(255, 0, 9) rgba(0, 0, 0, 0) rgba(0, 0, 0, 0.5) oklch(1 0 0)"),
            "black #ff0009 transparent rgba(0, 0, 0, 0.5) oklch(1 0 0)"
        );
    }
}
