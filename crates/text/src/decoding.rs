//! Bytes to text, and the way back from a place in the text to its place in the bytes.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use std::borrow::Cow;

/// The detector is slow, and sure of itself long before this many bytes.
const DETECTION_SAMPLE: usize = 64 * 1024;

pub struct Decoded<'a> {
    /// Without the byte order mark.
    pub text: Cow<'a, str>,
    encoding: &'static Encoding,
    bom_length: usize,
    bytes: &'a [u8],
}

/// Decodes by the byte order mark, else as UTF-8, else as the legacy encoding that fits best.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let bom = Encoding::for_bom(bytes);
    decode_as(bom.map(|bom| bom.0), bom.map_or(0, |bom| bom.1), bytes)
}

/// Decodes a part of a file that starts with `file_head`. The part begins and ends between characters.
pub fn decode_window<'a>(file_head: &[u8], window: &'a [u8]) -> Decoded<'a> {
    decode_as(Encoding::for_bom(file_head).map(|bom| bom.0), 0, window)
}

/// Decodes a changed copy of `original` in the same encoding.
pub(crate) fn decode_like<'a>(original: &Decoded, bytes: &'a [u8]) -> Decoded<'a> {
    decode_as(Some(original.encoding), original.bom_length, bytes)
}

fn decode_as<'a>(declared: Option<&'static Encoding>, bom_length: usize, bytes: &'a [u8]) -> Decoded<'a> {
    let body = &bytes[bom_length..];
    if declared.is_none_or(|encoding| encoding == UTF_8)
        && let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(body)
    {
        return Decoded { text, encoding: UTF_8, bom_length, bytes };
    }
    let encoding = declared.unwrap_or_else(|| {
        let sample_end = body.len().min(Encoding::utf8_valid_up_to(body) + DETECTION_SAMPLE);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&body[..sample_end], sample_end == body.len());
        detector.guess(None, Utf8Detection::Allow)
    });
    Decoded { text: encoding.decode_without_bom_handling(body).0, encoding, bom_length, bytes }
}

/// Whether a file that starts with these bytes is not text. As for git and ripgrep, a NUL decides.
pub fn is_binary(head: &[u8]) -> bool {
    newline_of(head).len() == 1 && memchr::memchr(0, head).is_some()
}

/// The bytes of a line feed in a file that starts with `head`.
pub fn newline_of(head: &[u8]) -> &'static [u8] {
    match Encoding::for_bom(head) {
        Some((encoding, _)) if encoding == UTF_16LE => b"\n\0",
        Some((encoding, _)) if encoding == UTF_16BE => b"\0\n",
        _ => b"\n",
    }
}

impl Decoded<'_> {
    pub fn encoding_name(&self) -> &'static str {
        self.encoding.name()
    }

    /// The encoding's name, if only the detector speaks for it and it is not the usual Windows-1252.
    pub fn guessed_encoding(&self) -> Option<&'static str> {
        (![UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252].contains(&self.encoding)).then(|| self.encoding_name())
    }

    pub fn bom(&self) -> &[u8] {
        &self.bytes[..self.bom_length]
    }

    /// For ascending offsets in the text, the offsets in the original bytes.
    pub fn byte_offsets(&self, text_offsets: impl IntoIterator<Item = usize>) -> Vec<usize> {
        if let Cow::Borrowed(_) = self.text {
            return text_offsets.into_iter().map(|offset| offset + self.bom_length).collect();
        }
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let mut scratch = vec![0; 16 * 1024];
        let (mut read, mut written) = (self.bom_length, 0);
        let advance_to = |target: usize| {
            while written < target && read < self.bytes.len() {
                // A byte yields at most three, so this step cannot pass the target.
                let step = ((target - written) / 4).saturating_sub(2).clamp(1, 4096).min(self.bytes.len() - read);
                let (result, consumed, produced) =
                    decoder.decode_to_utf8_without_replacement(&self.bytes[read..read + step], &mut scratch, false);
                read += consumed;
                written += produced;
                // Damage shows only once the decoder has looked past it, so go on from right after it.
                if let DecoderResult::Malformed(_, read_past) = result {
                    read -= usize::from(read_past);
                    written += char::REPLACEMENT_CHARACTER.len_utf8();
                    decoder = self.encoding.new_decoder_without_bom_handling();
                }
            }
            read
        };
        text_offsets.into_iter().map(advance_to).collect()
    }

    /// The offset in the text of the first character that starts at or after this byte.
    pub fn text_offset(&self, byte_offset: usize) -> usize {
        let before = &self.bytes[self.bom_length..byte_offset.clamp(self.bom_length, self.bytes.len())];
        let length = match self.text {
            Cow::Borrowed(_) => before.len(),
            Cow::Owned(_) => self.encoding.decode_without_bom_handling(before).0.len(),
        };
        self.text.ceil_char_boundary(length)
    }

    /// `text` in this file's encoding, or the first character that the encoding lacks.
    pub fn encode<'t>(&self, text: &'t str) -> Result<Cow<'t, [u8]>, char> {
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let to_bytes = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(to_bytes).collect());
        }
        // Some encoders substitute a look-alike without reporting it, so read the result back.
        let survives = |text: &str, bytes: &[u8]| self.encoding.decode_without_bom_handling(bytes).0 == text;
        let bytes = self.encoding.encode(text).0;
        if survives(text, &bytes) {
            return Ok(bytes);
        }
        let lost = |character: &char| {
            let alone = character.to_string();
            !survives(&alone, &self.encoding.encode(&alone).0)
        };
        Err(text.chars().find(lost).unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}
