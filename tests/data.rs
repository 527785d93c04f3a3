//! Reading arrays, splitting examples, and scoring predictions.

use std::collections::BTreeSet;

use houdini::data::{Arrays, Dataset, Examples, Expected, NdArray, Numbers, Predictions, Score, Task};
use houdini::lang::{
    Grouping,
    ir::{Layout, Table},
};

use crate::support::{Shape, arrays_of, assert_mentions, counting, labelled, registry, ty, unlabelled};

fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> std::io::Result<NdArray> {
    let header = format!(
        "{{'descr': '{descr}', 'fortran_order': {}, 'shape': {shape}, }}\n",
        if fortran { "True" } else { "False" }
    );
    let file = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat();
    NdArray::read_npy(&file[..], file.len() as u64)
}

#[test]
fn arrays_read_the_same_in_any_type_byte_order_and_axis_order() {
    let big_endian_by_column = npy(">i2", true, "(2, 3)", &[1i16, 4, 2, 5, 3, 6].map(i16::to_be_bytes).concat());
    let doubles = npy("<f8", false, "(2, 3)", &[1f64, 2., 3., 4., 5., 6.].map(f64::to_le_bytes).concat());
    let halves = npy(
        "<f2",
        false,
        "(2, 3)",
        &[0x3c00u16, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600].map(u16::to_le_bytes).concat(),
    );
    for array in [big_endian_by_column, doubles, halves].map(Result::unwrap) {
        assert_eq!((array.shape(), array.floats("a").unwrap()), (&[2, 3][..], vec![1., 2., 3., 4., 5., 6.]));
    }
    assert_mentions(npy("<U3", false, "(1,)", &[0; 12]).unwrap_err(), &["not numeric"]);
    assert_mentions(npy("|u1", false, "(100000, 100000)", &[]).unwrap_err(), &["limit"]);
}

#[test]
fn images_become_channels_first_and_stay_bytes() {
    let pixels: Vec<u8> = (0..5 * 6 * 3).collect();
    let pool = |shape: &[usize]| {
        unlabelled(Arrays::default().with("Items", NdArray::new(shape, pixels.clone()))).data().pool().clone()
    };
    let moved = pool(&[1, 5, 6, 3]);
    assert_eq!(
        [moved.ty(), pool(&[1, 3, 5, 6]).ty(), pool(&[3, 5, 6]).ty()],
        ["real[3,5,6]", "real[3,5,6]", "real[1,5,6]"].map(ty).each_ref()
    );
    assert!(
        matches!(moved.fields()[0].numbers(), Numbers::Bytes(values) if values[..3] == [0, 3, 6] && values[30] == 1)
    );
}

fn two_graphs() -> Arrays {
    let graph = Shape::Graph { nodes: 3, edges: vec![(0, 1), (1, 2)], root: 0, undirected: false };
    arrays_of(&[graph.clone(), graph], NdArray::vector(vec![0.5f32; 6]))
        .with("target", NdArray::vector(vec![0.5f32, 1.5]))
}

#[track_caller]
fn assert_refused(name: &str, array: NdArray, output: Option<&str>, parts: &[&str]) {
    let output = output.map(ty);
    let expected = Expected { output: output.as_ref(), ..Expected::LABELLED };
    assert_mentions(
        Dataset::from_arrays("g.npz", two_graphs().with(name, array), expected, &registry()).unwrap_err(),
        &[&["g.npz"], parts].concat(),
    );
}

#[test]
fn an_edge_or_root_out_of_range_is_refused_by_example_and_row() {
    let edges = |last: [i64; 2]| NdArray::new(&[3, 2], [[0, 1], [3, 4], last].concat());
    assert_refused("edges", edges([4, 6]), None, &["example 1", "`edges` row 2", "position 6"]);
    assert_refused("edges", edges([2, 3]), None, &["example 0", "`edges` row 2", "position 3"]);
    assert_refused("edges", edges([-1, 5]), None, &["example 1", "`edges` row 2", "position -1"]);
    assert_refused("edges", edges([7, 8]), None, &["`edges`, row 2", "no example"]);
    assert_refused("edges", NdArray::new(&[2, 3], vec![0i64; 6]), None, &["[2, 3]", "[edges, 2]"]);
    assert_refused(
        "roots",
        NdArray::vector(vec![0i64, 0]),
        None,
        &["example 1", "`roots` row 1", "from the start of the file"],
    );
}

#[test]
fn malformed_arrays_are_refused_by_name_and_row() {
    assert_refused("offsets", NdArray::vector(vec![0i64, 3]), None, &["`offsets`", "0 to 6"]);
    assert_refused("offsets", NdArray::vector(vec![0i64, 7, 6]), None, &["`offsets`, row 2"]);
    assert_refused("index", NdArray::vector(vec![0i64, 1, 2, 3, 4, 6]), None, &["`index`, row 5", "no item 6"]);
    assert_refused("target", NdArray::vector(vec![0.0, f32::INFINITY]), None, &["`target`, row 1", "inf"]);
    assert_refused("target", NdArray::vector(vec![0i64, 2]), Some("bool"), &["`target`, row 1", "not a bool"]);
    assert_refused("target", NdArray::vector(vec![0i64, 2]), None, &["counts or classes"]);
    assert_refused("edge_features", NdArray::vector(vec![1.0f32]), None, &["`edge_features`", "4 edges"]);
    assert_refused("edge_feature", NdArray::vector(vec![1.0f32; 4]), None, &["`edge_feature`", "`edge_features`"]);
    assert_refused("edge_attr", NdArray::vector(vec![1.0f32; 4]), None, &["`edge_attr`", "`edge_features`"]);
    assert_refused(
        "undirected",
        NdArray::vector(vec![true, false, true, true]),
        None,
        &["`undirected` must be one value"],
    );
    assert_refused("target", NdArray::vector(vec![10i64, 60_000]), Some("class"), &["2 classes", "number them from 0"]);
    assert_refused("shape", NdArray::new(&[2, 2], vec![1i64, 3, 1, 3]), None, &["graph, grid", "`input`"]);
}

#[test]
fn test_data_that_lacks_the_roots_of_the_training_data_is_refused_before_training() {
    let mut rootless = two_graphs();
    rootless.take("roots").unwrap();
    let refusal = Task::new("t", labelled(two_graphs(), "real"), None, Some(labelled(rootless, "real"))).unwrap_err();
    assert_mentions(refusal, &["no `roots`"]);
}

#[test]
fn types_are_inferred_from_the_arrays() {
    let arrays = two_graphs()
        .with("edge_features", NdArray::new(&[4, 2], vec![0.0f32; 8]))
        .with("target", NdArray::vector(vec![true; 6]));
    let data = Dataset::from_arrays("g", arrays, Expected::LABELLED, &registry()).unwrap();
    assert_eq!((data.input(), data.targets().unwrap().ty()), (ty("graph<real, real[2]>"), &ty("graph<bool, real[2]>")));
}

#[test]
fn validation_gets_the_longest_lists_and_no_item_that_training_has() {
    let lengths = (0..60).map(|at| if at == 17 { 50 } else { 2 });
    // Each pair of lists shares an item.
    let index: Vec<i64> =
        lengths.clone().enumerate().flat_map(|(list, length)| vec![list as i64 / 2; length]).collect();
    let lists = labelled(counting(lengths, |_| true, 0).with("index", NdArray::vector(index)), "real");
    let (train, validation) = lists.split(None, 4);
    let items = |examples: &Examples| examples.items().collect::<BTreeSet<_>>();
    assert!(validation.rows().contains(&17) && items(&train).is_disjoint(&items(&validation)));
    assert!((10..=12).contains(&validation.len()) && train.len() + validation.len() == 60);
    assert_ne!(validation.rows(), lists.split(None, 5).1.rows());
}

#[test]
fn where_sharing_joins_every_example_the_overlap_is_reported() {
    let lists = labelled(
        counting([2; 30], |_| true, 0)
            .with("index", NdArray::vector((0..60).map(|at| at % 2 * at).collect::<Vec<i64>>())),
        "real",
    );
    let (train, validation) = lists.split(None, 0);
    assert_eq!(validation.overlap(&train), 0.5);
}

#[test]
fn joined_examples_batch_as_if_they_came_from_one_file() {
    let graph = |nodes, edges: &[(usize, usize)]| Shape::Graph {
        nodes,
        edges: edges.into(),
        root: nodes - 1,
        undirected: false,
    };
    let shapes = [graph(2, &[(0, 1)]), graph(3, &[(2, 0), (1, 0)])];
    let file = |shapes: &[Shape], items: &[f32], edges: &[f32]| {
        let arrays =
            arrays_of(shapes, NdArray::vector(items.to_vec())).with("edge_features", NdArray::vector(edges.to_vec()));
        labelled(arrays.with("target", NdArray::vector(items.to_vec())), "graph<real>")
    };
    let joined = file(&shapes[..1], &[1., 2.], &[6.]).join(&file(&shapes[1..], &[3., 4., 5.], &[7., 8.]));
    let whole = file(&shapes, &[1., 2., 3., 4., 5.], &[6., 7., 8.]);
    let contents = |examples: &Examples| {
        let (batch, table) =
            (examples.batch(), |layout| Table { view: "neighbours".into(), grouping: Grouping::PerElement, layout });
        let tables = [Layout::Padded, Layout::Features(1)].map(|layout| batch.table(0, &table(layout)));
        (examples.data().pool().gather(0, &batch.items()), batch.targets(), tables)
    };
    assert_eq!(contents(&joined), contents(&whole));
}

fn singles(targets: &[f32], output: &str) -> Examples {
    labelled(
        Arrays::default()
            .with("items", NdArray::vector(targets.to_vec()))
            .with("target", NdArray::vector(targets.to_vec())),
        output,
    )
}

#[test]
fn metrics_follow_the_output_type() {
    let metrics = |predicted: &[f32], targets: &[f32], output| {
        serde_json::to_string(&Score::new(predicted, &singles(targets, output)).metrics).unwrap()
    };
    assert_eq!(metrics(&[1.0, 2.0, 3.0, 8.0], &[1.0, 2.0, 3.0, 4.0], "real"), r#"{"rmse":2.0,"mae":1.0,"error":0.25}"#);
    assert_eq!(metrics(&[0.0], &[0.5], "real"), r#"{"rmse":0.5,"mae":0.5}"#);
    assert_eq!(metrics(&[0.9, 0.4, 0.2, 0.1], &[1.0, 1.0, 1.0, 0.0], "bool"), r#"{"error":0.5,"f1":0.5}"#);
    // Class 0 has precision 1/3 and recall 1, class 1 precision 1 and recall 1/3.
    assert_eq!(
        metrics(&[0.9, 0.1, 0.8, 0.2, 0.7, 0.3, 0.1, 0.9], &[0.0, 1.0, 1.0, 1.0], "class"),
        r#"{"error":0.5,"f1":0.5}"#
    );
}

#[test]
fn answers_for_each_element_are_written_with_their_example() {
    let lists = unlabelled(counting([1, 0, 2], |_| true, 0));
    let mut table = Vec::new();
    Predictions::new(&ty("list<class[2]>"), vec![0.25, 0.75, 1.0, 0.0, 0.0, 1.0], &lists)
        .write_csv(&mut table)
        .unwrap();
    assert_eq!(
        String::from_utf8(table).unwrap(),
        "example,element,prediction,probability_0,probability_1\n0,0,1,0.25,0.75\n2,0,0,1,0\n2,1,1,0,1\n"
    );
}
