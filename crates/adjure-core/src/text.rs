//! Wording shared by messages and reasons.

use std::borrow::Cow;

use serde_json::Value;

/// A user's word in backticks, cut short if it is long.
pub fn quoted(word: &str) -> String {
    match word.char_indices().nth(60) {
        Some((cut, _)) => format!("`{}...`", &word[..cut]),
        None => format!("`{word}`"),
    }
}

/// The first dozen words in backticks, and a count of the rest.
pub fn listed<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    let mut words = words.into_iter();
    let shown: Vec<_> = words
        .by_ref()
        .take(12)
        .map(|w| quoted(w.as_ref()))
        .collect();
    match words.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Advice for a word that is not among `known`: the one that was probably meant, or all of them.
pub fn suggestion<T: AsRef<str>>(word: &str, known: impl IntoIterator<Item = T>) -> String {
    let known: Vec<T> = known.into_iter().collect();
    let word: String = word.chars().take(80).flat_map(char::to_lowercase).collect();
    let likeness =
        |other: &str| strsim::normalized_damerau_levenshtein(&word, &other.to_lowercase());
    let scored = known
        .iter()
        .map(|other| (likeness(other.as_ref()), other.as_ref()));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, nearest)) if likeness >= 0.6 => {
            format!("did you mean {}?", quoted(nearest))
        }
        Some(_) => format!("use one of {}", listed(&known)),
        None => "there are none to choose from".into(),
    }
}

/// A string as it is, and any other value as compact JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// An instruction or description as a person reads it: a list's sentences in a row, and of an
/// object the question.
pub fn readable(wording: &Value) -> Cow<'_, str> {
    match wording.get("question").unwrap_or(wording) {
        Value::Array(parts) => Vec::from_iter(parts.iter().map(readable)).join(" ").into(),
        other => plain(other),
    }
}

/// Two numbers with two decimals, or as many more as it takes for unequal ones to differ.
pub fn apart(a: f64, b: f64) -> (String, String) {
    (2..=17)
        .map(|digits| (format!("{a:.digits$}"), format!("{b:.digits$}")))
        .find(|(x, y)| a == b || x != y)
        .unwrap_or_else(|| (a.to_string(), b.to_string()))
}

/// A name without the differences that people do not notice: case, and how words are joined.
pub fn folded(name: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '_' | '\u{feff}' | '\u{200b}');
    let words = name.split(is_gap).flat_map(|word| {
        // A hyphen that begins or ends a word is a sign, as in `-1` and `B-`.
        let is_sign = word.starts_with('-') || word.ends_with('-');
        word.split(move |c| c == '-' && !is_sign)
    });
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// The places of `name` among `names`: those spelled just so, or else those that differ only in
/// case and in how words are joined, as `amount_due`, `Amount Due` and `amountDue` do.
pub fn places_of(name: &str, names: &[String]) -> Vec<usize> {
    let matching = |alike: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|i| alike(&names[*i])).collect()
    };
    let exact = matching(&|other| other == name);
    if !exact.is_empty() {
        return exact;
    }
    let joined = |name: &str| folded(name).replace(' ', "");
    let name = joined(name);
    matching(&|other| joined(other) == name)
}

/// A yes or no as people type it, or as a spreadsheet in their language saves it.
pub fn yes_or_no(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "yes" | "y" | "t" | "wahr" | "vrai" | "verdadero" | "verdadeiro" | "vero"
        | "waar" => Some(true),
        "false" | "no" | "n" | "f" | "falsch" | "faux" | "falso" | "onwaar" => Some(false),
        "1" | "1.0" | "1.00" | "1,0" | "1,00" => Some(true),
        "0" | "0.0" | "0.00" | "0,0" | "0,00" => Some(false),
        _ => None,
    }
}

/// A number as people type it. `1,250` has none, since its comma may mark thousands or decimals.
pub fn number(word: &str) -> Option<f64> {
    let bare = word.trim().parse().ok().filter(|n: &f64| n.is_finite());
    bare.or_else(|| match (number_with(word, '.'), number_with(word, ',')) {
        (Some(a), Some(b)) if a != b => None,
        (a, b) => a.or(b),
    })
}

/// A number whose decimals follow `mark`, and whose thousands may be set apart.
pub fn number_with(word: &str, mark: char) -> Option<f64> {
    let (whole, decimals) = word.trim().split_once(mark).unwrap_or((word.trim(), "0"));
    let (sign, whole) = whole
        .strip_prefix('-')
        .map_or(("", whole), |rest| ("-", rest));
    let groups: Vec<&str> = whole
        .split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}'])
        .collect();
    let grouped = match groups[..] {
        [first, ref rest @ ..] if !rest.is_empty() => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        _ => true,
    };
    let digits = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let number = format!("{sign}{}.{decimals}", groups.concat()).parse().ok();
    number
        .filter(|n: &f64| n.is_finite() && grouped && groups.iter().chain([&decimals]).all(digits))
}

/// Gives a fieldless enum its words, for serde, `Display` and `FromStr` alike.
macro_rules! words {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word for it in files and records.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(word))
            }
        }
    };
}
pub(crate) use words;
