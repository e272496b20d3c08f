//! Detects whether a downloaded file is a program, a script or active markup, from its name, its media type and its first bytes.

const EXTENSIONS: &str = "apk app appimage appx bash bat bin cjs cmd com command cpl crx csh deb desktop dll dmg dylib \
    exe fish hta jar js jse ksh lnk mjs msi msix php pif pkg pl ps1 psm1 py pyw rb reg rpm run scpt scr sh so vbe vbs wsf zsh";

/// The media subtypes of programs and scripts. Each is what follows the slash, without any `x-`.
const SUBTYPES: &str = "apple-diskimage bat csh dosexec elf executable java-archive javascript mach-binary \
    ms-installer msdos-program msdownload msi perl pie-executable python rpm ruby sh shellscript \
    vnd.android.package-archive vnd.debian.binary-package vnd.microsoft.portable-executable";

/// A browser that opens one of these files runs the code in it.
const MARKUP_EXTENSIONS: &str = "htm html mht mhtml shtml svg svgz wasm xht xhtml xml xsl xslt";
const MARKUP_SUBTYPES: &str = "html svg+xml wasm xhtml+xml xml xslt+xml";

/// The magic numbers of ELF and Mach-O (64-bit, 32-bit and universal) files, and a script's shebang.
const SIGNATURES: [&[u8]; 6] = [
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"\xce\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"#!/",
    b"#! /",
];

/// As much as is known of a file that is being downloaded.
#[derive(Clone, Copy, Default)]
pub(crate) struct DownloadedFile<'a> {
    pub(crate) name: &'a str,
    /// The media type in lower case, without parameters.
    pub(crate) media_type: &'a str,
    /// The file's first bytes.
    pub(crate) start: &'a [u8],
}

impl DownloadedFile<'_> {
    pub(crate) fn is_runnable(self) -> bool {
        self.is_among(EXTENSIONS, SUBTYPES)
            || SIGNATURES.iter().any(|signature| self.start.starts_with(signature))
            // Windows programs begin with `MZ`. So could a text file, but it would contain no NUL byte.
            || self.start.starts_with(b"MZ") && self.start.contains(&0)
    }

    pub(super) fn is_active_markup(self) -> bool {
        self.is_among(MARKUP_EXTENSIONS, MARKUP_SUBTYPES)
    }

    fn is_among(self, extensions: &str, subtypes: &str) -> bool {
        let extension = self
            .name
            .trim_end_matches(['.', ' '])
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension);
        let subtype = self
            .media_type
            .split_once('/')
            .map_or("", |(_, subtype)| subtype.trim_start_matches("x-"));
        extensions.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
            || subtypes.split(' ').any(|known| known == subtype)
    }
}
