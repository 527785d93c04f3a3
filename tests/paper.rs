//! The paper's data sets and tasks.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
};

use houdini::{
    Options,
    data::{Arrays, Examples, NdArray},
    experiments::{Method, Plan, reproduce, table1},
    paper::{Corpus, Goal, RemoteFile, Sequence, Sizes, Source, TaskSpec, download},
};
use tempfile::tempdir;

use crate::support::{assert_mentions, open, registry};

/// Writes idx files of ten images a digit. Every pixel of an image is its digit.
fn write_digits(folder: &Path) {
    let labels: Vec<u8> = (0..100).map(|at| at % 10).collect();
    let pixels: Vec<u8> = labels.iter().flat_map(|&label| [label; 64]).collect();
    for stem in ["train", "t10k"] {
        fs::write(
            folder.join(format!("{stem}-images-idx3-ubyte")),
            [&[0x803u32, 100, 8, 8].map(u32::to_be_bytes).concat()[..], &pixels].concat(),
        )
        .unwrap();
        fs::write(
            folder.join(format!("{stem}-labels-idx1-ubyte")),
            [&[0x801u32, 100].map(u32::to_be_bytes).concat()[..], &labels].concat(),
        )
        .unwrap();
    }
}

/// Each example's digits, read back from its pixels, and its targets.
fn digits_and_targets(examples: &Examples) -> Vec<(Vec<f32>, Vec<f32>)> {
    let digits = |&row: &u32| {
        examples
            .data()
            .items_of(row as usize)
            .iter()
            .map(|&item| examples.data().pool().gather(0, &[item]).1[0])
            .collect()
    };
    examples.rows().iter().map(digits).zip(examples.each_target().map(<[f32]>::to_vec)).collect()
}

#[test]
fn tasks_have_the_papers_sizes_and_true_targets() {
    let folder = tempdir().unwrap();
    write_digits(folder.path());
    let corpus = Corpus::read(Source::Mnist, folder.path()).unwrap();
    let task = |goal| {
        TaskSpec { source: Source::Mnist, goal }
            .generate(&corpus, Sizes { train: 200, held_out: 50 }, 0)
            .task(&registry())
            .unwrap()
    };
    let counting = task(Goal::Count(7));
    let houdini::data::Splits { train, validation, test } = counting.split(0);
    assert_eq!(validation.overlap(&train), 0.0);
    for (examples, lengths) in [(&train, 2..=5), (&validation, 2..=5), (&test.unwrap(), 6..=8)] {
        for (digits, target) in digits_and_targets(examples) {
            assert!(
                lengths.contains(&digits.len())
                    && target == [digits.iter().filter(|&&digit| digit == 7.0).count() as f32]
            );
        }
    }
    for (digits, target) in digits_and_targets(&task(Goal::Sum).split(0).test.unwrap()) {
        assert_eq!(target, [digits.iter().sum::<f32>()]);
    }
    for (costs, distances) in digits_and_targets(&task(Goal::ShortestPath).split(0).test.unwrap()) {
        let nearest = |cell: usize| {
            (0..25usize)
                .filter(|other| (other / 5).abs_diff(cell / 5) + (other % 5).abs_diff(cell % 5) == 1)
                .map(|other| distances[other])
                .fold(f32::MAX, f32::min)
        };
        assert!(distances[0] == 0.0 && (1..25).all(|cell| distances[cell] == nearest(cell) + costs[cell]));
    }
}

#[test]
fn a_short_idx_file_is_refused_by_name() {
    let folder = tempdir().unwrap();
    write_digits(folder.path());
    let path = folder.path().join("t10k-images-idx3-ubyte");
    fs::write(&path, &fs::read(&path).unwrap()[..500]).unwrap();
    assert_mentions(Corpus::read(Source::Mnist, folder.path()).unwrap_err(), &["t10k-images", "[100, 8, 8]"]);
}

/// Checks images whose pixels are ten times their label plus their group.
fn assert_split_by_group(corpus: &Corpus, ty: &str) {
    let [train, validation] = corpus.split(0);
    assert_eq!(train.pool.ty().to_string(), ty);
    for label in 0..train.by_class.len() {
        let shades =
            |rows: &[u32]| rows.iter().map(|&row| train.pool.gather(0, &[row]).1[0] as usize).collect::<Vec<_>>();
        let (trained, held_out) = (shades(&train.by_class[label]), shades(&validation.by_class[label]));
        assert!(trained.iter().chain(&held_out).all(|shade| shade / 10 == label));
        assert!(!held_out.is_empty() && held_out.iter().all(|shade| !trained.contains(shade)));
    }
}

#[test]
fn norb_is_read_from_its_left_camera_and_split_by_instance() {
    let folder = tempdir().unwrap();
    let words = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>();
    let toys = || (0..30u32).map(|at| (at % 5, at % 3));
    for stem in ["5x46789x9x18x6x2x96x96-training", "5x01235x9x18x6x2x96x96-testing"] {
        let write = |kind: &str, bytes: Vec<u8>| {
            fs::write(folder.path().join(format!("smallnorb-{stem}-{kind}.mat")), bytes).unwrap()
        };
        let pairs =
            toys().flat_map(|(label, instance)| [[(10 * label + instance) as u8; 96 * 96], [255; 96 * 96]].concat());
        write("dat", words(vec![0x1E3D4C55, 4, 30, 2, 96, 96]).into_iter().chain(pairs).collect());
        write("cat", words([0x1E3D4C54, 1, 30, 1, 1].into_iter().chain(toys().map(|(label, _)| label)).collect()));
        write(
            "info",
            words(
                [0x1E3D4C54, 2, 30, 4, 1]
                    .into_iter()
                    .chain(toys().flat_map(|(_, instance)| [instance, 8, 8, 8]))
                    .collect(),
            ),
        );
    }
    assert_split_by_group(&Corpus::read(Source::Norb, folder.path()).unwrap(), "real[1,28,28]");
}

#[test]
fn gtsrb_is_read_from_its_folders_and_split_by_track() {
    let folder = tempdir().unwrap();
    let write = |images: &str, table: &str, signs: Vec<(String, u8, u8)>| {
        fs::create_dir_all(folder.path().join(images)).unwrap();
        let mut text = "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId\n".to_owned();
        for (name, class, shade) in signs {
            fs::write(
                folder.path().join(images).join(&name),
                [b"P6\n40 35\n255\n", &[shade; 40 * 35 * 3][..]].concat(),
            )
            .unwrap();
            text += &format!("{name};40;35;5;5;35;30;{class}\n");
        }
        fs::write(folder.path().join(table), text).unwrap();
    };
    for (label, class) in (0u8..).zip([0u8, 1, 2, 3, 4, 5, 7, 8]) {
        let images = format!("GTSRB/Final_Training/Images/{class:05}");
        write(
            &images,
            &format!("{images}/GT-{class:05}.csv"),
            (0..6).map(|at| (format!("{:05}_{at:05}.ppm", at % 3), class, 10 * label + at % 3)).collect(),
        );
    }
    write(
        "GTSRB/Final_Test/Images",
        "GT-final_test.csv",
        (0..12).map(|class| (format!("{class:05}.ppm"), class, 0)).collect(),
    );
    let corpus = Corpus::read(Source::Gtsrb, folder.path()).unwrap();
    assert_split_by_group(&corpus, "real[3,32,32]");
    assert_eq!(corpus.test.pool.len(), 8);
}

/// Serves `body` to one request on loopback, and returns the address.
fn serve_once(status: &'static str, body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().take_while(|line| !line.as_ref().unwrap().is_empty()).for_each(drop);
        stream
            .write_all(
                &[format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).into_bytes(), body].concat(),
            )
            .unwrap();
    });
    address
}

#[test]
fn a_download_is_kept_only_if_its_checksum_is_right() {
    // The published digests of "abc".
    for checksum in
        ["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", "900150983cd24fb0d6963f7d28e17f72"]
    {
        let folder = tempdir().unwrap();
        let fetch = |address: &str| download(address, RemoteFile { name: "file", checksum }, folder.path(), &|_| ());
        assert_mentions(fetch(&serve_once("200 OK", b"abd".into())).unwrap_err(), &["/file", "should be", checksum]);
        assert_mentions(fetch(&serve_once("404 Not Found", Vec::new())).unwrap_err(), &["/file", "404"]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        let address = serve_once("200 OK", b"abc".into());
        fetch(&address).unwrap();
        assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"abc");
        // The server has gone, so this passes only by checking the file that is there.
        fetch(&address).unwrap();
    }
}

#[test]
fn a_downloaded_zip_is_unpacked() {
    let folder = tempdir().unwrap();
    let archive = folder.path().join("made.npz");
    Arrays::default().with("inside", NdArray::vector(vec![1u8])).write(&archive).unwrap();
    let fetch = |checksum: &str| {
        download(
            &serve_once("200 OK", fs::read(&archive).unwrap()),
            RemoteFile { name: "signs.zip", checksum },
            folder.path(),
            &|_| (),
        )
    };
    let refusal = fetch("").unwrap_err().cause;
    fetch(refusal.split([' ', ',']).find(|word| word.len() == 64).unwrap()).unwrap();
    assert!(folder.path().join("inside.npy").is_file());
}

#[test]
fn a_sequence_runs_with_its_baselines_and_draws_its_curves() {
    let folder = tempdir().unwrap();
    write_digits(folder.path());
    let plan = Plan {
        distils: false,
        sequence: Sequence::Ss,
        data: folder.path().into(),
        sizes: Sizes { train: 40, held_out: 20 },
        baselines: vec![Method::Standalone, Method::LowLevelTransfer],
        fractions: vec![50],
    };
    let mut houdini = open(&folder.path().join("library"));
    let tasks = reproduce(&mut houdini, &plan, &Options { steps: Some(3), ..Options::default() }, &()).unwrap();
    let runs: Vec<_> = tasks[1].points.iter().map(|point| (point.method, point.percent)).collect();
    for method in [Method::Houdini, Method::Standalone, Method::LowLevelTransfer] {
        assert!(runs.contains(&(method, 50)) && runs.contains(&(method, 100)));
    }
    assert_eq!(houdini.library().history().len(), 2);
    tasks[1].plot(&folder.path().join("curves.svg")).unwrap();
    assert_mentions(
        fs::read_to_string(folder.path().join("curves.svg")).unwrap(),
        &["<svg", "sum_digits", "low-level transfer"],
    );
}

#[test]
fn types_cut_the_number_of_programs_in_every_cell_of_table_1() {
    let rows = table1(&registry()).unwrap();
    assert_eq!(rows.len(), 12);
    assert!(rows.iter().all(|row| row.tried as u128 <= row.typed && 3 * row.typed < row.untyped));
}
