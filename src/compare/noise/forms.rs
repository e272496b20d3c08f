//! The kinds of noise (values that differ between runs of an unchanged app), and the contexts in which a text can
//! appear.

use std::ops::Range;

/// The context in which a text appears. The more visible it is to a person, the fewer patterns count as noise in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::compare) enum Place {
    /// Text on the page, and attributes that are read out or displayed.
    #[default]
    Shown,
    /// An `id`, which other attributes refer to.
    Id,
    /// An attribute that names an element by its id.
    Reference,
    /// A `class` attribute.
    Class,
    /// A style sheet or a `style` attribute.
    Style,
    /// Any other attribute, a script, a URL, JSON or a console message.
    Hidden,
}

/// The kind of noise that a part of a text may be. It decides how the part is compared with its counterpart in the
/// other run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::compare) enum Form {
    /// Text that the user's `ignore_patterns` match.
    Ignored,
    /// Text that looks random but is not noise, such as an embedded image. It keeps other forms from matching there.
    Content,
    Uuid,
    /// An id that a framework generates, and that cannot be mistaken for a hand-written one.
    FrameworkId,
    /// An id that a widget library numbers in order of creation.
    Counter,
    /// A short id, or the numeric suffix of an id, that may be random.
    RandomId,
    /// Text in a position where a known build tool puts a hash.
    ToolHash,
    /// The name of a script or a style sheet that only one run loaded.
    BuiltFile,
    /// The end of a name, which may be a hash.
    Suffix,
    /// A value whose name says that it is a nonce, a token or a request id.
    NamedToken,
    /// A long word that may be random.
    Token,
    /// A UUID or a long token in a place where its form proves nothing: in text that a person reads, or in an address
    /// on another site.
    Unproven,
    /// An id of 21 characters from the Nano ID library. Its dashes are random too, so they do not mark a suffix.
    NanoId,
    /// A part of a URL that exists only to get past caches.
    CacheBuster,
    /// A time in a machine-readable format, such as ISO 8601 or a Unix timestamp.
    Time,
    /// A duration, or a time without seconds, that may come from the page's own clock.
    PageTime,
    /// A day or a time of day, in any language and format, that matches one of the runs' clocks.
    Date,
    /// Anything else that may be a date, a time or an age.
    OtherDate,
    /// A word that a page generated from `Math.random()` or `Date.now()`.
    DrawnId,
    /// A short word that may match one of the page's random numbers by chance.
    PossiblyDrawn,
    /// The id of a record, such as a row's number, which the two runs' records show to have been renamed.
    Identity,
    /// A processing time that the server reports, as in "generated in 0.012 seconds".
    Timing,
    /// The port in an address.
    Port,
    /// An origin that `--origin` says the app has moved from or to.
    Origin,
}

/// A part of a text that may be noise.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub(super) form: Form,
    /// Where the part is in the text, in bytes.
    pub(super) range: Range<usize>,
}

impl Span {
    pub(super) fn new(form: Form, range: Range<usize>) -> Self {
        Self { form, range }
    }
}

impl Place {
    /// Returns the place of this attribute's value.
    pub(in crate::compare) fn of_attribute(name: &str) -> Self {
        match name {
            "id" => Self::Id,
            "class" => Self::Class,
            "style" => Self::Style,
            "for"
            | "form"
            | "list"
            | "headers"
            | "name"
            | "popovertarget"
            | "commandfor"
            | "aria-controls"
            | "aria-labelledby"
            | "aria-describedby"
            | "aria-owns"
            | "aria-activedescendant"
            | "aria-details"
            | "aria-errormessage" => Self::Reference,
            "value" | "title" | "alt" | "placeholder" | "label" | "aria-label" | "d" | "points" => Self::Shown,
            _ => Self::Hidden,
        }
    }
}

impl Form {
    /// Whether a value of this form is an identifier, so that every use of it in a document must map to the same new value. An [`Self::Identity`] is mapped for a whole test instead.
    pub(super) fn is_a_name(self) -> bool {
        !self.is_of_time()
            && !matches!(
                self,
                Self::Ignored | Self::CacheBuster | Self::Timing | Self::PossiblyDrawn | Self::Identity
            )
    }

    /// Whether a value of this form is long and random enough to occur nowhere by chance.
    pub(in crate::compare) fn is_random(self) -> bool {
        matches!(self, Self::Uuid | Self::Token | Self::NanoId)
    }

    /// Whether this is a time, a date or a duration.
    pub(super) fn is_of_time(self) -> bool {
        matches!(self, Self::Time | Self::PageTime | Self::Date | Self::OtherDate)
    }

    /// Whether text of this form is more likely to be content than noise. It is treated as noise only when the other
    /// run has a span in the same position.
    pub(super) fn is_doubtful(self) -> bool {
        matches!(self, Self::OtherDate | Self::PossiblyDrawn)
    }

    /// Returns the label for this form in the diff's counts of ignored noise.
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Ignored | Self::Content => "ignored text",
            Self::Uuid => "UUID",
            Self::FrameworkId | Self::Counter | Self::RandomId | Self::NanoId => "generated id",
            Self::DrawnId | Self::PossiblyDrawn => "generated id",
            Self::ToolHash | Self::Suffix => "hashed name",
            Self::NamedToken | Self::Token => "token",
            Self::CacheBuster => "cache-buster",
            Self::Time | Self::PageTime | Self::Date | Self::OtherDate => "timestamp",
            Self::Identity | Self::Unproven => "record id",
            Self::BuiltFile => "built file",
            Self::Timing => "timing",
            Self::Port => "port",
            Self::Origin => "moved origin",
        }
    }
}
