//! Formulas and probabilistic folds, against plain loops and in all three runtimes.

use houdini::{
    data::{Dataset, Examples, Expected, NdArray},
    lang::{FeatureNames, Program, Scope, check},
};

use crate::support::{
    Shape, arrays_of, assert_close, assert_mentions, in_every_runtime, numbers, random, registry, ty, unlabelled,
    untrained,
};

#[test]
fn a_formula_prints_as_it_is_read() {
    for text in [
        "{x -> x[0] - (x[1] - 2) * -x[2] / (1e-9 * x[0])}",
        "map({x -> x.speed > 0.5 and not (x.\"a \"\"b\"\" }\" == 1 or x[1] <= -3)})",
        "fold({s, x -> (min(s[0], x + ~2.5), -(s[1] * x))}, {(inf, -inf)})",
        "propagate(max, min, inf) |> map({x -> [x, (x < 1) + 1]}<bool[2]>)",
        "both({1}, 2)",
    ] {
        assert_eq!(text.parse::<Program>().unwrap().to_string(), text);
    }
    assert_eq!("{ x,y->((x)+y*?)>=x }".parse::<Program>().unwrap().to_string(), "{x, y -> x <= x + y * ~1}");
}

#[test]
fn a_fault_in_a_formula_is_named() {
    let (registry, names) =
        (registry(), FeatureNames { items: vec!["mass".into(), "speed".into()], edges: Vec::new() });
    let scope = Scope { names: &names, ..Scope::new(&registry, &[]) };
    let deep = format!("{{x -> {}x{}}}", "(x > ".repeat(100), ")".repeat(100));
    for (text, parts) in [
        ("map({x -> y})", &["a parameter"][..]),
        ("map({x, x -> x})", &["different names"]),
        ("map({x -> 0 < x[0] < 1})", &["`and`"]),
        ("map({x -> x.sped})", &["x.sped", "mass, speed"]),
        ("map({x -> x[2]})", &["x[2]", "2 number"]),
        ("map({x -> x + 1})", &["x[0]"]),
        ("map({x -> sine(x[0])})", &["`sine`"]),
        ("map({x -> max(x[0])})", &["`max`", "(real)"]),
        ("map({a, b, c -> a})", &["3 parameter"]),
        ("{x -> x}<list<real>>", &["inside map"]),
        (&deep, &["too large"]),
    ] {
        let checked =
            text.parse().and_then(|program| check(&program, Some(&ty("list<real[2]> -> list<real>")), &scope));
        assert_mentions(checked.expect_err(text), parts);
    }
}

#[test]
fn a_formula_computes_what_it_says() {
    let mut values = numbers(60, &mut random(0));
    values[..6].copy_from_slice(&[0.5, 0.5, 1.0, 0.0, -1.0, 0.25]);
    let rows = unlabelled(houdini::data::Arrays::default().with("items", NdArray::new(&[30, 2], values.clone())));
    type Definition = fn(f32, f32) -> f32;
    let cases: [(&str, Definition); 7] = [
        ("x[0] - 2 * x[1] - -abs(x[0])", |a, b| a - 2.0 * b + a.abs()),
        ("x[0] / x[1]", |a, b| if b == 0.0 { 0.0 } else { a / b }),
        ("sqrt(x[0]) + exp(x[1]) + log(2 + x[0])", |a, b| a.max(0.0).sqrt() + b.exp() + (2.0 + a).ln()),
        ("(x[0] == x[1]) + 2 * (x[0] < x[1]) + 4 * (x[0] >= 0.5)", |a, b| {
            f32::from(a == b) + 2.0 * f32::from(a < b) + 4.0 * f32::from(a >= 0.5)
        }),
        ("abs(x[0]) or not abs(x[1]) and 0.5", |a, b| 1.0 - (1.0 - a.abs()) * (1.0 - 0.5 * (1.0 - b.abs()))),
        ("lean(x[0], 3)", |a, _| 0.5 * a - 3.0),
        ("7", |_, _| 7.0),
    ];
    for (body, definition) in cases {
        let module = untrained(&format!("{{x -> {body}}}"), &rows, "real", &registry());
        let expected: Vec<f32> = values.chunks(2).map(|row| definition(row[0], row[1])).collect();
        assert_close(&in_every_runtime(&module, std::slice::from_ref(&rows))[0], &expected, body);
    }
}

const LENGTHS: [usize; 5] = [3, 0, 1, 4, 2];

/// Lists of random distributions over `classes`, where a `bool` is 2, and each list's distributions.
fn uncertain(item: &str, classes: usize) -> (Examples, Vec<Vec<Vec<f32>>>) {
    let mut random = random(1);
    let mut draw = |_| {
        let weights: Vec<f32> = numbers(classes, &mut random).iter().map(|number| number * number).collect();
        weights.iter().map(|weight| weight / weights.iter().sum::<f32>()).collect::<Vec<f32>>()
    };
    let lists: Vec<Vec<Vec<f32>>> = LENGTHS.iter().map(|&length| (0..length).map(&mut draw).collect()).collect();
    let width = ty(item).width();
    let items: Vec<f32> = lists.iter().flatten().flat_map(|chances| chances[classes - width..].to_vec()).collect();
    let arrays = arrays_of(&LENGTHS.map(Shape::List), NdArray::new(&[items.len() / width, width], items));
    let expected = Expected { input: Some(&ty(&format!("list<{item}>"))), ..Expected::default() };
    (Dataset::from_arrays("test", arrays, expected, &registry()).unwrap().into(), lists)
}

/// The distribution of `outcome`, by going through every way that the elements could be.
fn by_enumeration(list: &[Vec<f32>], outcomes: usize, outcome: fn(&[usize]) -> usize) -> Vec<f32> {
    let extend = |worlds: Vec<(Vec<usize>, f32)>, chances: &Vec<f32>| -> Vec<(Vec<usize>, f32)> {
        let each = |(values, chance): &(Vec<usize>, f32)| -> Vec<_> {
            chances.iter().enumerate().map(|(value, own)| ([&values[..], &[value]].concat(), chance * own)).collect()
        };
        worlds.iter().flat_map(each).collect()
    };
    let mut distribution = vec![0.0; outcomes];
    for (values, chance) in list.iter().fold(vec![(Vec::new(), 1.0)], extend) {
        distribution[outcome(&values).min(outcomes - 1)] += chance;
    }
    distribution
}

#[test]
fn probabilistic_folds_equal_a_sum_over_possible_worlds() {
    type Outcome = fn(&[usize]) -> usize;
    let (sum, largest): (Outcome, Outcome) = (|all| all.iter().sum(), |all| all.iter().copied().max().unwrap_or(0));
    let parity: Outcome = |all| all.iter().sum::<usize>() % 2;
    for (program, item, output, outcome) in [
        ("sum_of", "class[4]", "class[13]", sum),
        ("sum_of", "class[4]", "class[3]", sum),
        ("count_of", "bool", "class[6]", sum),
        ("max_of", "class[4]", "class[4]", largest),
        ("max_of", "bool", "bool", largest),
        ("parity_of", "class[3]", "bool", parity),
        ("parity_of", "bool", "bool", parity),
    ] {
        let ((examples, lists), width) = (uncertain(item, ty(item).width().max(2)), ty(output).width());
        let answer = |list: &Vec<Vec<f32>>| by_enumeration(list, width.max(2), outcome).split_off(width.max(2) - width);
        let found = in_every_runtime(&untrained(program, &examples, output, &registry()), &[examples]);
        assert_close(&found[0], &lists.iter().flat_map(answer).collect::<Vec<_>>(), &format!("{program} of {item}"));
    }
}

#[test]
fn a_distribution_is_read_as_its_mean_or_its_mode() {
    let (examples, lists) = uncertain("class[4]", 4);
    let read = |chances: &Vec<f32>| {
        let mode = (0..4).max_by(|&a, &b| chances[a].total_cmp(&chances[b])).unwrap();
        [chances[1] + 2.0 * chances[2] + 3.0 * chances[3], mode as f32]
    };
    let module = untrained("map({p -> [expected(p), likeliest(p)]})", &examples, "list<real[2]>", &registry());
    assert_close(
        &in_every_runtime(&module, &[examples])[0],
        &lists.iter().flatten().flat_map(read).collect::<Vec<_>>(),
        "readings",
    );
}
