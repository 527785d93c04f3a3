//! Parsing, printing and type inference.

use houdini::lang::{Diagnostic, Head, Module, Operator, Program, Registry, Scope, Term, Type, check};
use proptest::{
    prelude::{Just, Strategy, prop, prop_assert_eq, prop_oneof, proptest},
    test_runner::{Config, RngSeed},
};

use crate::support::{assert_mentions, registry, ty};

fn infer(program: &str, goal: Option<&str>) -> Result<Term, Diagnostic> {
    let modules = [Module { name: "is_seven".into(), ty: ty("real[1,28,28] -> bool"), graph: Default::default() }];
    check(&program.parse()?, goal.map(ty).as_ref(), &Scope::new(&registry(), &modules))
}

#[track_caller]
fn assert_refused(program: &str, goal: Option<&str>, at: &str, parts: &[&str]) {
    let error = infer(program, goal).unwrap_err();
    assert_eq!(&program[error.span.clone()], at, "{error}");
    assert_mentions(error, parts);
}

fn any_type() -> impl Strategy<Value = Type> {
    let leaf =
        prop::sample::select(&["real", "bool", "class[7]", "real[3]", "bool[2]", "real[3,8,8]", "a"][..]).prop_map(ty);
    leaf.prop_recursive(4, 16, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|element| Type::adt("list", element)),
            prop::collection::vec(inner.clone(), 2..4).prop_map(Type::Tuple),
            (prop::collection::vec(inner.clone(), 1..3), inner)
                .prop_map(|(inputs, output)| Type::Function(inputs, output.into())),
        ]
    })
}

fn any_program() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        prop::sample::select(&["?", "add", "lib.a-b.mlp2@3", "zeros(12)", "sized"][..]).prop_map(String::from),
        any_type().prop_map(|output| format!("mlp<{output}>")),
    ];
    leaf.prop_recursive(4, 24, 2, |inner| {
        let forms = prop_oneof![
            Just("A |> B"),
            Just("map(A)"),
            Just("fold(A, B)"),
            Just("repeat(size, A)"),
            Just("from_root(-0.25, A)")
        ];
        (forms, inner.clone(), inner).prop_map(|(form, first, second)| form.replace('A', &first).replace('B', &second))
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_printed_type_parses_to_itself(original in any_type()) {
        prop_assert_eq!(ty(&original.to_string()), original);
    }

    #[test]
    fn a_parsed_program_prints_as_it_was_written(text in any_program()) {
        prop_assert_eq!(text.parse::<Program>().unwrap().to_string(), text);
    }

    #[test]
    fn a_damaged_program_is_accepted_or_pointed_into(text in any_program(), at in 0usize..60, junk in prop::sample::select(&["é", "(", ">", ",", "0", "|", " "][..])) {
        let at = at.min(text.len());
        let damaged = format!("{}{junk}{}", &text[..at], &text[at..]);
        if let Err(error) = infer(&damaged, None) {
            prop_assert_eq!((damaged.get(error.span.clone()).is_some(), error.to_string().contains('^')), (true, true));
        }
    }
}

#[test]
fn inference_leaves_open_what_the_text_does() {
    let type_of = |program| infer(program, None).unwrap().ty.to_string();
    assert_eq!(type_of("map(lib.is_seven) |> fold(add, zeros(1))"), "F<real[1,28,28]> -> real");
    assert_eq!(type_of("map(map(?))"), "F<G<a>> -> F<G<b>>");
    assert_eq!(type_of("compose(lib.is_seven, mlp<class[3]>)"), "real[1,28,28] -> class[3]");
}

#[test]
fn a_hole_gets_its_type_from_around_it() {
    let term = infer("map(lib.is_seven) |> fold(?, zeros(2))", Some("list<real[1,28,28]> -> real[2]")).unwrap();
    let hole = term.nodes().into_iter().find(|node| node.head == Head::Hole).unwrap();
    assert_eq!(hole.ty, ty("(real[2], bool) -> real[2]"));
}

#[test]
fn a_bool_stands_for_a_real_but_not_the_reverse() {
    assert!(infer("lib.is_seven", Some("real[1,28,28] -> real")).is_ok());
    assert_refused(
        "fold(add, zeros(1))",
        Some("list<bool> -> bool"),
        "fold(add, zeros(1))",
        &["gives real", "bool is wanted"],
    );
}

#[test]
fn type_errors_point_at_the_node_at_fault() {
    assert_refused("map(lib.is_seven) |> fold(add, zeros(2))", None, "add", &["takes real[2]", "given bool"]);
    assert_refused(
        "map(lib.is_seven)",
        Some("list<real[3]> -> list<bool>"),
        "lib.is_seven",
        &["real[1,28,28]", "real[3]"],
    );
    assert_refused("lib.is_seven |> map(mlp)", None, "map(mlp)", &["F<a> -> F<b>", "bool"]);
    assert_refused("map(cnn)", Some("list<real[3]> -> list<bool>"), "cnn", &["no cnn has type real[3] -> bool"]);
    assert_refused("from_root(9, ?)", Some("list<real> -> list<real>"), "from_root(9, ?)", &["`roots`", "list"]);
}

#[test]
fn unknown_names_and_wrong_calls_say_what_there_is() {
    assert_refused("map(lib.is_six)", None, "lib.is_six", &["is_seven"]);
    assert_refused("mop(mlp)", None, "mop(mlp)", &["unknown name `mop`", "map"]);
    assert_refused("fold(add)", None, "fold(add)", &["2 program(s)"]);
    assert_refused("repeat(mlp)", None, "repeat(mlp)", &["repeat(N, ..)", "repeat(size, ..)"]);
    assert_refused("map(mlp] |> add", None, "]", &["expected", "`)`"]);
}

#[test]
fn text_past_the_limits_is_refused() {
    assert_mentions(infer(&"map(".repeat(100_000), None).unwrap_err().message, &["64 levels"]);
    assert_mentions(infer(&("mlp |> ".repeat(1_000) + "mlp"), None).unwrap_err().message, &["256 arrows"]);
    assert_mentions("real[65536,65536]".parse::<Type>().unwrap_err(), &["2^28"]);
}

#[test]
fn a_duplicate_name_or_a_malformed_rule_is_refused_by_name() {
    let add = |name, rule| {
        Registry::linked().unwrap().add(Operator::primitive(name, rule, |cx| cx.input(0)).into()).unwrap_err()
    };
    assert_mentions(add("map", "a -> a"), &["two plugins", "`map`"]);
    assert_mentions(add("odd", "a -> "), &["`odd`", "expected a type"]);
}
