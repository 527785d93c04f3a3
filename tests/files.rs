//! Reading people's files: each format, the ways that tables are saved, and what is wrong with them.

use houdini::{
    data::{DataError, Examples, Task},
    lang::{Grouping, Registry},
    read::{Trust, read_tasks},
};
use image::{GrayImage, Luma, Rgb, RgbImage};

use crate::support::{Project, assert_mentions, ty};

const FRAMES: &str = "id,step,x,kind\n007,2,1.5,cat\n007,10,2.5,dog\n007,1,0.5,cat\n7,1,-3.25,dog\n12,1,4,cat\n";
const LABELS: &str = "id,y\n007,low\n7,high\n12,low\n";
const LISTS: &str = "train = { items = 'frames.csv', targets = 'labels.csv' }\ncolumns.order = 'step'";

fn read(files: &[(&str, &[u8])], task: &str) -> Result<Task, DataError> {
    let project = Project::new();
    files.iter().for_each(|(name, contents)| project.write(name, contents));
    read_in(&project, task)
}

fn read_in(project: &Project, task: &str) -> Result<Task, DataError> {
    project.write("task.toml", format!("name = 't'\n{task}"));
    read_tasks(&project.path("task.toml"), &mut Registry::linked().unwrap(), Trust::default())
        .map(|mut tasks| tasks.remove(0))
}

fn lists(frames: impl AsRef<[u8]>, labels: &str) -> Result<Task, DataError> {
    read(&[("frames.csv", frames.as_ref()), ("labels.csv", labels.as_bytes())], LISTS)
}

/// Every example of the training file, in order.
fn all(task: &Task) -> Examples {
    let train = task.split(0).train;
    train.select(&(0..train.data().len() as u32).collect::<Vec<_>>())
}

/// The ids, the first field of each position's item, and the targets.
fn contents(task: &Task) -> (Vec<String>, Vec<f32>, Vec<f32>) {
    let examples = all(task);
    (
        examples.data().names().examples.clone(),
        examples.data().pool().gather(0, &examples.batch().items()).1,
        examples.batch().targets(),
    )
}

fn pairs(task: &Task, view: &str) -> Vec<i64> {
    all(task).batch().pairs(0, view, Grouping::PerElement).unwrap().integers("pairs").unwrap()
}

#[test]
fn rows_are_grouped_by_id_as_text_and_sorted_by_number() {
    let task = lists(FRAMES, LABELS).unwrap();
    let items = [[0.5, 1., 0.], [1.5, 1., 0.], [2.5, 0., 1.], [-3.25, 0., 1.], [4., 1., 0.]].concat();
    assert_eq!(contents(&task), (vec!["007".into(), "7".into(), "12".into()], items, vec![1., 0., 1.]));
    assert_eq!(
        (task.ty(), task.schema.unwrap().classes),
        (ty("list<real[3]> -> class[2]"), vec!["high".into(), "low".into()])
    );
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = contents(&lists(FRAMES, LABELS).unwrap());
    let (header, rows) = FRAMES.split_once('\n').unwrap();
    let european = FRAMES.replace(',', ";").replace('.', ",");
    let quoted = FRAMES.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect::<String>();
    let variants = [
        european.clone(),
        format!("\u{feff}sep=;\r\nMy export;;;\r\n;;;\r\n{}", european.replace('\n', "\r\n")),
        FRAMES.replace(',', "\t"),
        FRAMES.replace(',', " , ").replace('\n', "\n\n,,,\n"),
        format!("Frames of trial 3\n\n{FRAMES}"),
        FRAMES.to_uppercase(),
        FRAMES.replace('\n', ",\r"),
        quoted,
        format!("{header}\n{}", rows.lines().rev().collect::<Vec<_>>().join("\n")),
        FRAMES.lines().zip(["", "0", "1", "2", "3", "4"]).map(|(line, index)| format!("{index},{line}\n")).collect(),
    ];
    for variant in variants {
        assert_eq!(
            contents(&lists(&variant, LABELS).unwrap_or_else(|error| panic!("{variant:?}: {error}"))),
            clean,
            "{variant:?}"
        );
    }
    let wide: Vec<u8> = "\u{feff}".encode_utf16().chain(FRAMES.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(contents(&lists(wide, "Labels\nID;Y\n007;LOW\n7;High\n12;low").unwrap()), clean);
}

#[test]
fn each_fault_is_named_by_file_and_row() {
    let refused =
        |frames: &str, labels: &str, parts: &[&str]| assert_mentions(lists(frames, labels).unwrap_err(), parts);
    refused(
        &FRAMES.replace("\n7,1,-3.25,dog", "\r\n\r\n7,1,-3.25"),
        LABELS,
        &["frames.csv, row 6", "3 cells", "has 4"],
    );
    refused(FRAMES, &LABELS.replace("12,", "0012,"), &["labels.csv, row 4", "\"0012\" is not in", "that has \"12\""]);
    refused(FRAMES, &LABELS.replace("12,low\n", ""), &["frames.csv, row 6", "\"12\" is not in", "labels.csv"]);
    refused(FRAMES, &format!("{LABELS}7,low"), &["labels.csv, row 5", "duplicate", "row 3"]);
    refused(&FRAMES.replace("007,10", "007,2"), LABELS, &["frames.csv, row 3", "`step` 2", "row 2"]);
    refused(&FRAMES.replace("2.5", "2.5x"), LABELS, &["frames.csv, row 3", "\"2.5x\"", "not a number"]);
    refused(&FRAMES.replace("2.5", "\"2,500\""), LABELS, &["frames.csv, row 3", "decimals or thousands"]);
    refused(&FRAMES.replace("2.5", "1e40"), LABELS, &["frames.csv, row 3", "too large"]);
    refused(&FRAMES.replace("step", "stop"), LABELS, &["frames.csv", "no column `step`", "stop"]);
    let files = [
        ("frames.csv", FRAMES.as_bytes()),
        ("labels.csv", LABELS.as_bytes()),
        ("new.csv", b"id,y\n007,low\n7,mid\n12,low"),
    ];
    let unseen = read(&files, &format!("test = {{ items = 'frames.csv', targets = 'new.csv' }}\n{LISTS}"));
    assert_mentions(unseen.unwrap_err(), &["new.csv, row 3", "\"mid\" is not in the training data", "high, low"]);
}

#[test]
fn what_could_be_misread_is_refused() {
    let table = |header: &str, row: &dyn Fn(usize) -> String| {
        format!("{header}\n{}", (0..30).map(|at| row(at) + "\n").collect::<String>())
    };
    let refused = |text: String, rest: &str, parts: &[&str]| {
        let files = [
            ("t.csv", text.as_bytes()),
            ("y.csv", &table("sample_id,y", &|at| format!("{},0.5", 29 - at)).into_bytes()),
        ];
        assert_mentions(read(&files, &format!("columns.target = 'y'\n{rest}")).unwrap_err(), parts);
    };
    let alone = "train = 't.csv'";
    refused(
        table("x,y,note", &|at| format!("1,0.5,{}big", if at == 4 { "\"" } else { "" })),
        alone,
        &["t.csv, row 6", "quote"],
    );
    refused(
        table("sample,x", &|at| format!("{at},1")),
        "train = { items = 't.csv', targets = 'y.csv' }",
        &["y.csv", "nothing joins"],
    );
    refused(table("t,y", &|at| format!("{},0.5", 1_700_000_000 + at)), alone, &["`t`", "7 digits"]);
    refused(table("x,y", &|at| format!("{at}.5 kg,0.5")), alone, &["`x`", "plain numbers"]);
    refused(table("x,y", &|at| format!("1,{at}.5%")), alone, &["row 2", "not a number"]);
    refused(table("x;y", &|at| format!("{}.234;0,5", at + 1)), alone, &["row 2", "decimals or thousands"]);
    refused(
        table("x,y", &|at| format!("1,{}", at as i32 % 3 - 1)),
        "output = 'bool'\ntrain = 't.csv'",
        &["row 2", "\"-1\""],
    );
    let months = table("id,month,x,y", &|at| format!("{},{},1,0.5", at / 2, ["Jan", "Feb"][at % 2]));
    refused(months, "train = 't.csv'\ncolumns.order = 'month'", &["row 3", "\"Feb\" has no sure place"]);
    let twice = b"{\"id\": 1, \"items\": [1], \"target\": 0.5}\n{\"id\": 1, \"items\": [2], \"target\": 0.5}";
    assert_mentions(read(&[("t.jsonl", twice)], "train = 't.jsonl'").unwrap_err(), &["t.jsonl, row 2", "duplicate"]);
    let old_mac = String::from_utf8_lossy(twice).replace('\n', "\r");
    let refusal = |text: &str| read(&[("t.jsonl", text.as_bytes())], "train = 't.jsonl'").unwrap_err();
    assert_mentions(refusal(&old_mac), &["t.jsonl, row 2", "duplicate"]);
    assert_mentions(refusal("\n"), &["t.jsonl", "it is empty"]);
    let series =
        [("a.ts", &b"@classLabel true a b\n@data\n1:a\n2:b"[..]), ("b.ts", b"@classLabel true a b\n@data\n1:2:a")];
    assert_mentions(read(&series, "train = 'a.ts'\ntest = 'b.ts'").unwrap_err(), &["b.ts", "1 more number"]);
}

#[test]
fn times_sort_by_their_fractions_and_lists_and_edges_may_all_be_empty() {
    let times = b"# id,t,x,y\na,10:00:00.5,2,0.5\na,10:00:00.25,1,0.5\nid,t,x,y\na,9:59:59,0,0.5\nb,10:00:00,3,0.5";
    assert_eq!(
        contents(&read(&[("t.csv", times)], "train = 't.csv'\ncolumns = { order = 't', target = 'y' }").unwrap()).1,
        [0., 1., 2., 3.]
    );
    let graph =
        "{\"items\": [[1, 2], [3, 4]], \"edges\": [[0, 1]], \"edge_features\": [2], \"target\": 0.5}\n".repeat(2);
    let files = [("a.jsonl", graph.as_bytes()), ("b.jsonl", b"{\"items\": [], \"edges\": [], \"target\": 0.5}")];
    assert_eq!(read(&files, "train = 'a.jsonl'\ntest = 'b.jsonl'").unwrap().split(0).test.unwrap().items().count(), 0);
}

#[test]
fn a_sixteen_bit_image_keeps_the_bits_that_its_camera_uses() {
    let project = Project::new();
    for (name, value) in [("dim/a/1.png", 160u16), ("dim/b/1.png", 4_095)] {
        project.write(name, "");
        image::ImageBuffer::from_pixel(8, 8, Luma([value])).save(project.path(name)).unwrap();
    }
    let pixels = contents(&read_in(&project, "train = 'dim'").unwrap()).1;
    assert_eq!((pixels[0], pixels[64]), (10.0, 255.0));
}

#[test]
fn a_missing_feature_is_imputed_and_counted_or_else_refused_and_a_missing_target_is_masked() {
    let gaps = FRAMES.replace("2.5", "NA");
    let task = lists(&gaps, &LABELS.replace("12,low", "12,")).unwrap();
    assert_eq!(contents(&task).1[6], 1.5);
    assert_mentions(task.notes.concat(), &["1 of 5 values of `x` are missing", "1 of 3 targets are missing"]);
    let refusing = read(
        &[("frames.csv", gaps.as_bytes()), ("labels.csv", LABELS.as_bytes())],
        &format!("missing = 'refuse'\n{LISTS}"),
    );
    assert_mentions(refusing.unwrap_err(), &["frames.csv, row 3", "`x` is missing"]);
}

#[test]
fn node_and_edge_tables_json_lines_and_a_tu_folder_give_the_same_graphs() {
    let tables = [
        ("n.csv", &b"g,name,kind\n1,a,0\n1,b,1\n1,c,1\n2,a,0\n2,z,0"[..]),
        ("e.csv", b"g,source,target,w\n1,a,b,0.5\n1,c,b,2\n2,z,a,1"),
        ("y.csv", b"g,y\n1,1.5\n2,2.5"),
    ];
    let files = "train = { items = 'n.csv', edges = 'e.csv', targets = 'y.csv' }\ncolumns = { node = 'name', categorical = ['kind'] }";
    let lines = r#"{"id": 1, "items": [[1, 0], [0, 1], [0, 1]], "edges": [[0, 1], [2, 1]], "edge_features": [0.5, 2], "target": 1.5}
                   {"id": 2, "items": [[1, 0], [1, 0]], "edges": [[1, 0]], "edge_features": [1], "target": 2.5}"#;
    let tu = [
        ("A", "1, 2\n3, 2\n5, 4"),
        ("graph_indicator", "1\n1\n1\n2\n2"),
        ("node_labels", "0\n1\n1\n0\n0"),
        ("edge_attributes", "0.5\n2\n1"),
        ("graph_attributes", "1.5\n2.5"),
    ];
    let project = Project::new();
    tu.iter().for_each(|(kind, text)| project.write(&format!("G/G_{kind}.txt"), text));
    for task in [
        read(&tables, files),
        read(&[("g.jsonl", lines.as_bytes())], "train = 'g.jsonl'"),
        read_in(&project, "train = 'G'"),
    ]
    .map(Result::unwrap)
    {
        assert_eq!(task.ty(), ty("graph<real[2], real> -> real"));
        assert_eq!((pairs(&task, "neighbours"), contents(&task).2), (vec![0, 1, 2, 1, 4, 3], vec![1.5, 2.5]));
        assert_eq!(contents(&task).1, [1., 0., 0., 1., 0., 1., 1., 0., 1., 0.]);
    }
    let stray = [tables[0], ("e.csv", b"g,source,target\n1,a,b\n2,z,b"), tables[2]];
    assert_mentions(read(&stray, files).unwrap_err(), &["e.csv, row 3", "\"2\" has no element \"b\""]);
}

#[test]
fn brackets_and_a_parent_column_give_the_same_trees() {
    let brackets = read(&[("t.txt", b"(1 (0 bad)\n   (2 (2 not) (1 good)))\n(2 good)")], "train = 't.txt'").unwrap();
    let rows = b"tree,node,up,word,y\n0,r,,(),1\n0,a,r,bad,0\n0,b,r,(),2\n0,c,b,not,2\n0,d,b,good,1\n1,r,,good,2";
    let columns = "output = 'tree<class>'\ntrain = 't.csv'\ncolumns = { example = 'tree', node = 'node', parent = 'up', target = 'y' }";
    let table = read(&[("t.csv", rows)], columns).unwrap();
    assert_eq!((contents(&brackets), brackets.ty()), (contents(&table), ty("tree<real[4]> -> tree<class[3]>")));
    assert_eq!([pairs(&brackets, "children"), pairs(&table, "children")], [[1, 0, 2, 0, 3, 2, 4, 2]; 2]);
    assert_mentions(
        read(&[("t.txt", b"(1 a)\n(1 (0 b)")], "train = 't.txt'").unwrap_err(),
        &["t.txt, row 2", "never closed"],
    );
    let looped = String::from_utf8_lossy(rows).replace("0,b,r", "0,b,d");
    assert_mentions(read(&[("t.csv", looped.as_bytes())], columns).unwrap_err(), &["example \"0\"", "cycle"]);
}

#[test]
fn series_parquet_and_stacked_arrays_give_lists() {
    let series = b"#note\n@classLabel true b a\n@data\n1,2:3,4:b\n5:?:a";
    assert_eq!(
        contents(&read(&[("s.ts", series)], "train = 's.ts'").unwrap()),
        (vec!["0".into(), "1".into()], vec![1., 3., 2., 4., 5., 4.], vec![1., 0.])
    );
    assert_mentions(
        read(&[("s.ts", b"@classLabel true a\n@data\n1,2:3:a")], "train = 's.ts'").unwrap_err(),
        &["s.ts, row 3", "[2, 1]"],
    );
    // FRAMES, as pyarrow saves it, with a nested column beside the rest.
    let files = [("frames.parquet", &include_bytes!("fixtures/frames.parquet")[..]), ("labels.csv", LABELS.as_bytes())];
    let task = LISTS.replace("frames.csv", "frames.parquet");
    assert_mentions(read(&files, &task).unwrap_err(), &["frames.parquet", "`tags` is nested", "`ignore`"]);
    assert_eq!(
        contents(&read(&files, &format!("{task}\ncolumns.ignore = ['tags']")).unwrap()),
        contents(&lists(FRAMES, LABELS).unwrap())
    );

    let project = Project::new();
    for (name, shape) in [("x.npy", &[2, 3, 4][..]), ("y.npy", &[2])] {
        let array = houdini::data::NdArray::new(shape, vec![0.5f32; shape.iter().product()]);
        array.write_npy(std::fs::File::create(project.path(name)).unwrap()).unwrap();
    }
    let stacked = read_in(&project, "input = 'list<real[4]>'\ntrain = { items = 'x.npy', targets = 'y.npy' }").unwrap();
    assert_eq!(all(&stacked).data().items_of(1), [3, 4, 5]);
}

#[test]
fn images_of_any_size_come_from_folders_paths_or_tiles() {
    let project = Project::new();
    let save = |name: &str, side: u32, shade: u8| {
        project.write(name, "");
        RgbImage::from_pixel(side, side + 2, Rgb([shade, 0, 255])).save(project.path(name)).unwrap();
    };
    for (name, side, shade) in [("trays/a/10.png", 30, 30), ("trays/a/9.PNG", 12, 20), ("trays/b/1.bmp", 12, 10)] {
        save(name, side, shade);
    }
    project.write("trays/none/.DS_Store", "");
    project.write("totals.csv", "tray,total\nb,1\nnone,0\na,2");
    let shades =
        |task: &Task| contents(task).1.chunks(task.ty().inputs()[0].width()).map(|image| image[0]).collect::<Vec<_>>();
    let folders = "output = 'real'\ntrain = { items = 'trays', targets = 'totals.csv' }";
    let task = read_in(&project, folders).unwrap();
    assert_eq!(
        (task.ty(), shades(&task), contents(&task).2),
        (ty("list<real[3,14,12]> -> real"), vec![20., 30., 10.], vec![2., 1., 0.])
    );
    assert_eq!(read_in(&project, "train = 'trays'").unwrap().schema.unwrap().classes, ["a", "b"]);

    project.write("crops.csv", "file,weight,y\ntrays\\b\\1.bmp,3,0.5\ntrays/a/10.png,4,1.5");
    let both = read_in(
        &project,
        "train = 'crops.csv'\ncolumns = { image = 'file', features = ['weight'], target = 'y' }\nimages.size = [8, 8]",
    )
    .unwrap();
    assert_eq!(both.ty(), ty("((real[3,8,8], real)) -> real"));
    project.write("trays/a/10.png", b"\x89PNG\r\n\x1a\nbroken");
    let corrupt = read_in(&project, "train = 'crops.csv'\ncolumns = { image = 'file', target = 'y' }");
    assert_mentions(corrupt.unwrap_err(), &["crops.csv, row 3", "10.png cannot be read"]);
    assert_mentions(read_in(&project, folders).unwrap_err(), &["trays/a/10.png cannot be read"]);

    for name in ["photos/a.png", "photos/b.png"] {
        project.write(name, "");
        GrayImage::from_fn(30, 20, |x, y| Luma([(y / 10 * 3 + x / 10) as u8])).save(project.path(name)).unwrap();
    }
    project.write("totals.csv", "photo,total\na,1\nb.png,2");
    let tiled = read_in(
        &project,
        "output = 'real'\ntrain = { items = 'photos', targets = 'totals.csv' }\nimages.tiles = [2, 3]",
    )
    .unwrap();
    assert_eq!((tiled.ty(), shades(&tiled)), (ty("grid<real[1,10,10]> -> real"), [0., 1., 2., 3., 4., 5.].repeat(2)));
}

#[test]
fn blank_lines_do_not_change_the_numbers_of_examples() {
    let lines = "\n{\"items\": [1], \"target\": 0.5}\n\n".repeat(3);
    let examples = all(&read(&[("t.jsonl", lines.as_bytes())], "train = 't.jsonl'").unwrap());
    assert_eq!(houdini::data::Predictions::new(&"real".parse().unwrap(), vec![0.0; 3], &examples).ids, ["0", "1", "2"]);
}
