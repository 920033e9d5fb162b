use super::*;

fn exclusive(value: f64) -> NumberBound {
    NumberBound {
        value: Number::Float(value),
        exclusive: true,
    }
}

fn inclusive(value: f64) -> NumberBound {
    NumberBound::inclusive(Number::Float(value))
}

fn between(integer: bool, min: NumberBound, max: NumberBound) -> NumberRule {
    let mut rule = NumberRule::new(integer);
    rule.raise_min(min);
    rule.lower_max(max);
    rule.finish();
    rule
}

#[test]
fn the_quick_check_of_integers_keeps_to_the_bounds() {
    let rule = between(true, exclusive(-2.0), inclusive(2.5));
    let allowed: Vec<i64> = (-5..5).filter(|&one| rule.allows_integer(one)).collect();
    assert_eq!(allowed, [-1, 0, 1, 2]);
}

#[test]
fn the_tighter_of_two_bounds_holds_in_either_order() {
    for bounds in [
        [inclusive(1.0), exclusive(1.0)],
        [exclusive(1.0), inclusive(1.0)],
    ] {
        let mut rule = NumberRule::new(true);
        for bound in bounds {
            rule.raise_min(bound);
        }
        assert!(!rule.allows_integer(1));
        assert!(rule.allows_integer(2));
    }
}

#[test]
fn widths_are_those_of_rust() {
    let width = |format| NumberRule::width_of(format).unwrap();
    assert_eq!(width("int8"), Number::from(-128)..=Number::from(127));
    assert_eq!(*width("uint128").end(), Number::Natural(u128::MAX));
    assert!(NumberRule::width_of("int7").is_none());
    assert!(NumberRule::width_of("integer").is_none());
}

#[test]
fn bounds_that_leave_no_number() {
    assert!(between(false, exclusive(1.0), exclusive(2.0)).is_satisfiable());
    assert!(!between(true, exclusive(1.0), exclusive(2.0)).is_satisfiable());
    assert!(between(true, inclusive(1.0), inclusive(1.0)).is_satisfiable());
    assert!(!between(false, inclusive(1.0), exclusive(1.0)).is_satisfiable());
    assert!(!between(false, inclusive(2.0), inclusive(1.0)).is_satisfiable());
}
