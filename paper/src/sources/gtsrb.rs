//! GTSRB's folders of PPM images, with their tables of labels.

use std::path::{Path, PathBuf};

use houdini_data::{DataError, NdArray};
use image::imageops;
use serde::Deserialize;

use crate::corpus::Split;

/// GTSRB's classes for 20, 30, 50, 60, 70, 80, 100 and 120 km/h. A label is a position here.
const SPEED_LIMITS: [u32; 8] = [0, 1, 2, 3, 4, 5, 7, 8];
const SIDE: u32 = 32;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Row {
    filename: String,
    class_id: u32,
}

pub(crate) fn read(folder: &Path, test: bool) -> Result<Split, DataError> {
    let of_class = |class: &u32| {
        let images = folder.join(format!("GTSRB/Final_Training/Images/{class:05}"));
        (images.join(format!("GT-{class:05}.csv")), images)
    };
    let tables: Vec<(PathBuf, PathBuf)> = if test {
        vec![(folder.join("GT-final_test.csv"), folder.join("GTSRB/Final_Test/Images"))]
    } else {
        SPEED_LIMITS.iter().map(of_class).collect()
    };
    let (mut pixels, mut labels, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    for (table, images) in tables {
        let mut rows = csv::ReaderBuilder::new()
            .delimiter(b';')
            .from_path(&table)
            .map_err(|error| DataError::at(&table, error))?;
        for row in rows.deserialize::<Row>() {
            let row = row.map_err(|error| DataError::at(&table, error))?;
            let Some(label) = SPEED_LIMITS.iter().position(|&class| class == row.class_id) else { continue };
            let path = images.join(&row.filename);
            let image = image::open(&path).map_err(|error| DataError::at(&path, error))?;
            pixels.extend(imageops::resize(&image.into_rgb8(), SIDE, SIDE, imageops::Triangle).into_raw());
            labels.push(label as i64);
            // A name starts with its track: thirty frames of one sign.
            let track = row.filename.split(['_', '.']).next().and_then(|track| track.parse().ok());
            groups.push(track.ok_or_else(|| {
                DataError::at(&table, format!("the name {:?} does not start with a number", row.filename))
            })?);
        }
    }
    Ok(Split { images: NdArray::new(&[labels.len(), SIDE as usize, SIDE as usize, 3], pixels), labels, groups })
}
