use super::*;

#[test]
fn whole_numbers_are_exact_in_any_spelling() {
    for text in ["100", "100.0", "1e2", "1000E-1", "0.001e+5"] {
        assert!(
            matches!(Number::whole(text), Some(Number::Natural(100))),
            "{text}"
        );
    }
    assert!(matches!(Number::whole("-0.0"), Some(Number::Natural(0))));
    assert!(matches!(
        Number::whole("0e999999999999999999999"),
        Some(Number::Natural(0))
    ));
    let largest = Number::whole(&u128::MAX.to_string());
    assert!(matches!(largest, Some(Number::Natural(u128::MAX))));
}

#[test]
fn fractions_and_overflows_are_not_whole() {
    for text in [
        "1.5",
        "1e-1",
        "1.0000000000000000000001",
        "1e39",
        "1e99999999999",
    ] {
        assert!(Number::whole(text).is_none(), "{text}");
    }
}

#[test]
fn order_is_exact_where_floats_round() {
    let edge = 1_u128 << 53;
    let float = Number::Float(9_007_199_254_740_992.0);
    assert!(Number::Natural(edge + 1) > float);
    assert_eq!(Number::Natural(edge), float);
    assert!(Number::Negative(edge + 1) < Number::Negative(edge));
    assert!(Number::Negative(1) < Number::Float(-0.5));
}

#[test]
fn multiples_are_decimal() {
    let is_multiple = |value, step| Number::Float(value).is_multiple_of(Number::Float(step));
    assert!(is_multiple(0.3, 0.1));
    assert!(is_multiple(19.99, 0.01));
    assert!(is_multiple(1e300, 0.5));
    assert!(is_multiple(0.0, 0.7));
    assert!(!is_multiple(0.075, 0.01));
    assert!(!is_multiple(10.0, 4.0));
}

#[test]
fn a_float_from_f32_keeps_its_digits() {
    assert_eq!(
        Number::Float(0.1_f32.into()).as_written().to_string(),
        "0.1"
    );
    assert_eq!(
        Number::Float(0.123_456_789_012).as_written().to_string(),
        "0.123456789012"
    );
}
