//! Reproduces the common ways in which JavaScript code turns `Math.random()` into an id.

/// These alphabets are used for ids that take one random number for each character.
const ALPHABETS: [&str; 11] = [
    "0123456789",
    "0123456789abcdef",
    "0123456789abcdefghijklmnopqrstuvwxyz",
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
    "abcdefghijklmnopqrstuvwxyz",
    "abcdefghijklmnopqrstuvwxyz0123456789",
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
];

/// One way to turn the results of `Math.random()` into text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recipe {
    /// The digits after the point in `Math.random().toString(radix)`, without the first `skipped` of them.
    Fraction { radix: u32, skipped: usize },
    /// The result of `Math.floor(least + Math.random() * range).toString(radix)`.
    Integer { radix: u32, least: u64, range: u64 },
    /// One character of this alphabet for each random number.
    Characters(&'static str),
}

impl Recipe {
    /// Lists the recipes that are common in programs.
    pub(super) fn all() -> Vec<Self> {
        let mut recipes = Vec::new();
        // `slice(2)` skips no digit, `substring(7)` skips five, and what `slice(-8)` skips depends on the number's
        // length.
        for (radix, most_skipped) in [(36, 7), (16, 8), (10, 11), (32, 0)] {
            for skipped in 0..=most_skipped {
                recipes.push(Self::Fraction { radix, skipped });
            }
        }
        // A code of a fixed length is made as in `1000 + Math.random() * 9000`.
        for length in 4..=9 {
            let least = 10_u64.pow(length - 1);
            recipes.push(Self::Integer {
                radix: 10,
                least,
                range: 9 * least,
            });
        }
        let max_safe_integer = (1 << 53) - 1;
        for range in [
            1_000_000,
            1_000_000_000,
            1 << 31,
            1 << 32,
            10_u64.pow(16),
            max_safe_integer,
        ] {
            for radix in [10, 16, 36] {
                recipes.push(Self::Integer { radix, least: 0, range });
            }
        }
        recipes.extend(ALPHABETS.map(Self::Characters));
        recipes
    }

    /// Turns the first of `numbers` into text. A `Characters` recipe also uses the following numbers, until it has
    /// `wanted_length` characters.
    pub(super) fn spell(self, numbers: &[f64], wanted_length: usize) -> String {
        let Some(&first) = numbers.first() else {
            return String::new();
        };
        match self {
            Self::Fraction { radix, skipped } => fraction_digits(first, radix).chars().skip(skipped).collect(),
            Self::Integer { radix, least, range } => integer_digits(least + (first * range as f64) as u64, radix),
            Self::Characters(alphabet) => {
                let character = |number: &f64| alphabet.chars().nth((number * alphabet.len() as f64) as usize);
                numbers.iter().take(wanted_length).filter_map(character).collect()
            }
        }
    }
}

fn integer_digits(mut number: u64, radix: u32) -> String {
    let mut digits = Vec::new();
    while number > 0 {
        digits.push((number % u64::from(radix)) as u32);
        number /= u64::from(radix);
    }
    digits.reverse();
    as_text(&digits, radix)
}

/// Returns the digits after the point as JavaScript writes them: the fewest that identify this floating-point number.
fn fraction_digits(number: f64, radix: u32) -> String {
    if radix == 10 {
        return number.to_string().chars().skip("0.".len()).collect();
    }
    let mut digits = Vec::new();
    let mut remainder = number;
    // An error below this would still give the same floating-point number.
    let mut tolerance = (number.next_up() - number) / 2.0;
    while remainder >= tolerance && remainder > 0.0 {
        remainder *= f64::from(radix);
        tolerance *= f64::from(radix);
        let digit = remainder as u32;
        remainder -= f64::from(digit);
        digits.push(digit);
        // A tie is rounded to the even digit.
        let is_nearer_the_next = remainder > 0.5 || remainder == 0.5 && digit % 2 == 1;
        if is_nearer_the_next && remainder + tolerance > 1.0 {
            round_up(&mut digits, radix);
            break;
        }
    }
    as_text(&digits, radix)
}

/// Adds one to the last digit of a fraction. The digits that overflow become trailing zeros, and so are dropped.
fn round_up(digits: &mut Vec<u32>, radix: u32) {
    while digits.last() == Some(&(radix - 1)) {
        digits.pop();
    }
    if let Some(last) = digits.last_mut() {
        *last += 1;
    }
}

fn as_text(digits: &[u32], radix: u32) -> String {
    digits
        .iter()
        .filter_map(|&digit| char::from_digit(digit, radix))
        .collect()
}
