//! Folders of images: a folder for each example, a file for each, or a folder for each class.

use std::{
    fs,
    path::{Path, PathBuf},
};

use houdini_data::DataError;
use image::ImageFormat;

use super::{Hints, Tables, extension};
use crate::{cell::natural, table::Table};

pub(crate) fn is_image(path: &Path) -> bool {
    ["jpg", "jpeg", "jpe", "jfif", "png", "bmp", "pnm", "ppm", "pgm", "pbm"].contains(&extension(path).as_str())
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// What is in a folder and not hidden, in natural order.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let listed = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(name(&entry?.path()))).collect::<Result<Vec<_>, _>>());
    let mut names = listed.map_err(|error| DataError::at(folder, error))?;
    names.retain(|name| !name.starts_with('.') && name != "__MACOSX");
    names.sort_by(|a, b| natural(a, b));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// The images in a folder. One that cannot be read would silently change a count, so it is refused.
fn images_in(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), DataError> {
    let (images, rest): (Vec<_>, Vec<_>) = entries(folder)?.into_iter().partition(|path| is_image(path));
    let is_picture = |path: &&PathBuf| {
        ImageFormat::from_path(path).is_ok()
            || ["heic", "heif", "jp2", "jxl", "dcm"].contains(&extension(path).as_str())
    };
    match rest.iter().find(is_picture) {
        Some(other) => Err(DataError::at(other, "images must be JPEG, PNG, BMP or PNM")),
        None => Ok((images, rest.into_iter().filter(|path| path.is_dir()).collect())),
    }
}

pub(super) fn read(path: &Path, hints: Hints) -> Result<Tables, DataError> {
    let (files, folders) = if path.is_dir() { images_in(path)? } else { (vec![path.into()], Vec::new()) };
    if files.is_empty() == folders.is_empty() {
        let found = if files.is_empty() { "no images" } else { "both images and folders" };
        return Err(DataError::at(
            path,
            format!("it has {found}; it needs an image, or a folder of images, for each example"),
        ));
    }
    // With no table of targets, the folders' names are the only labels that there are.
    let is_structured = !folders.is_empty() && hints.is_structured.unwrap_or(hints.has_targets);
    let has_classes = !folders.is_empty() && !is_structured && !hints.has_targets;
    let mut tables = Tables::from(Table::new(path, &["@example", "@image", "@target"][..2 + usize::from(has_classes)]));
    tables.items.columns.iter_mut().for_each(|column| column.is_categorical = true);
    // A lone folder of images, given to a program on structures, is one example.
    let is_one_example = folders.is_empty() && hints.is_structured == Some(true) && !hints.has_targets;
    for file in &files {
        tables.items.push(0, [name(if is_one_example { path } else { file }), file.display().to_string()]);
    }
    for folder in &folders {
        let (images, inner) = images_in(folder)?;
        if let Some(inner) = inner.first() {
            return Err(DataError::at(inner, "images may be only one folder deep"));
        }
        tables.empty.extend((is_structured && images.is_empty()).then(|| name(folder)));
        for image in images {
            let id = if is_structured { name(folder) } else { format!("{}/{}", name(folder), name(&image)) };
            tables.items.push(0, [id, image.display().to_string(), name(folder)]);
        }
    }
    Ok(Tables { is_structured: Some(is_structured || is_one_example), ..tables })
}
