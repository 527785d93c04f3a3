//! Image files into pixels of one size.

use std::{
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use houdini_data::{NdArray, Picture};
use houdini_lang::limits;
use image::{
    ColorType, DynamicImage, GenericImageView, ImageDecoder, ImageFormat, ImageReader, ImageResult, Rgb, RgbImage,
    imageops::FilterType,
};
use rayon::prelude::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator, ParallelSliceMut};
use serde::Deserialize;

/// By default, images are shrunk until no side is longer. Training time grows with the number of pixels.
const LONGEST_SIDE: f64 = 40.0;
const SHORTEST_SIDE: usize = 8;
const MAX_SIDE: usize = 1_024;
const MAX_TILES: usize = 64;
/// How many files show the usual size.
const SAMPLE: usize = 400;

/// What a task says of its images.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Images {
    /// The height and width that each image, or each tile, is brought to.
    pub size: Option<[usize; 2]>,
    /// 1 for grey, or 3 for colour.
    pub channels: Option<usize>,
    /// The rows and columns of tiles that each photo is cut into.
    pub tiles: Option<[usize; 2]>,
}

/// A file that cannot be used, by its position.
pub(crate) type Refusal = (usize, String);

fn open(path: &Path) -> ImageResult<impl ImageDecoder> {
    let mut reader = ImageReader::new(BufReader::new(limits::open(path, limits::DATA_BYTES)?));
    ImageFormat::from_path(path).into_iter().for_each(|format| reader.set_format(format));
    let decoder = reader.with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if limits::tensor_size([width as usize, height as usize]).is_none() {
        return Err(io::Error::other(format!("{width} by {height} is over the limit of 2^28 pixels")).into());
    }
    Ok(decoder)
}

fn is_deep(colour: ColorType) -> bool {
    colour.bytes_per_pixel() == 2 * colour.channel_count()
}

fn refusal(position: usize, path: &Path) -> impl Fn(image::ImageError) -> Refusal {
    move |error| (position, format!("the image {} cannot be read: {error}", path.display()))
}

impl Images {
    pub(crate) fn check(self) -> Result<(), String> {
        let within =
            |pair: Option<[usize; 2]>, most: usize| pair.iter().flatten().all(|side| (1..=most).contains(side));
        let is_sound =
            within(self.size, MAX_SIDE) && within(self.tiles, MAX_TILES) && matches!(self.channels, None | Some(1 | 3));
        is_sound.then_some(()).ok_or_else(|| {
            format!("under [images], sides may be 1 to {MAX_SIDE}, tiles 1 to {MAX_TILES}, and channels 1 or 3")
        })
    }

    /// The form to bring these files to: as stated, or else their median size, shrunk if it is large.
    pub(crate) fn choose(self, paths: &[PathBuf]) -> Result<Picture, Refusal> {
        let sample: Vec<(usize, &PathBuf)> =
            paths.iter().enumerate().step_by(paths.len().div_ceil(SAMPLE).max(1)).collect();
        let header = |&(position, path): &(usize, &PathBuf)| {
            open(path).map(|decoder| (decoder.dimensions(), decoder.color_type())).map_err(refusal(position, path))
        };
        let headers = sample.par_iter().map(header).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
        let median = |axis: usize| {
            let mut sides: Vec<u32> = headers.iter().map(|((width, height), _)| [*height, *width][axis]).collect();
            sides.sort_unstable();
            sides.get(sides.len() / 2).map_or(1.0, |&side| f64::from(side))
                / self.tiles.map_or(1, |tiles| tiles[axis]) as f64
        };
        let shrink = (median(0).max(median(1)) / LONGEST_SIDE).max(1.0);
        let [height, width] =
            self.size.unwrap_or([0, 1].map(|axis| ((median(axis) / shrink).round() as usize).max(SHORTEST_SIDE)));
        let channels =
            self.channels.unwrap_or(if headers.iter().any(|(_, colour)| colour.has_color()) { 3 } else { 1 });
        let deep = sample.par_iter().zip(&headers).filter(|(_, (_, colour))| is_deep(*colour));
        let brightest = deep
            .filter_map(|((_, path), _)| {
                DynamicImage::from_decoder(open(path).ok()?).ok()?.into_rgb16().iter().copied().max()
            })
            .max();
        let white = brightest.map_or(u16::MAX, |brightest| u16::MAX >> brightest.leading_zeros().min(8));
        Ok(Picture { shape: [channels, height, width], tiles: self.tiles, white })
    }
}

/// Each file's tiles, row by row, as bytes with their channels first. Files are decoded in parallel, straight into place.
pub(crate) fn load(paths: &[PathBuf], picture: Picture) -> Result<NdArray, Refusal> {
    let ([channels, height, width], [rows, columns]) = (picture.shape, picture.tiles.unwrap_or([1, 1]));
    Images { size: Some([height, width]), channels: Some(channels), tiles: picture.tiles }
        .check()
        .map_err(|cause| (0, cause))?;
    let (each, mut pixels) = (rows * columns * channels * height * width, Vec::new());
    pixels
        .try_reserve_exact(paths.len() * each)
        .map_err(|_| (0, "the images do not fit in memory; choose a smaller size".into()))?;
    pixels.resize(paths.len() * each, 0u8);
    let fill = |(position, (into, path)): (usize, (&mut [u8], &PathBuf))| {
        let whole = match decode(path, channels, picture.white, [rows * height, columns * width]) {
            Ok(whole) => whole,
            Err(error) => return Some(refusal(position, path)(error)),
        };
        for (line, pixels) in into.chunks_exact_mut(width).enumerate() {
            let (tile, channel, y) = (line / (channels * height), line / height % channels, line % height);
            let start = (((tile / columns * height + y) * columns + tile % columns) * width) * channels + channel;
            pixels.iter_mut().zip(whole[start..].iter().step_by(channels)).for_each(|(pixel, &value)| *pixel = value);
        }
        None
    };
    match pixels.par_chunks_mut(each).zip(paths).enumerate().find_map_first(fill) {
        Some(refusal) => Err(refusal),
        None => Ok(NdArray::new(&[paths.len() * rows * columns, channels, height, width], pixels)),
    }
}

/// A file as a viewer shows it: upright, and on white where it is transparent. Channels come last.
fn decode(path: &Path, channels: usize, white: u16, [height, width]: [usize; 2]) -> ImageResult<Vec<u8>> {
    let mut decoder = open(path)?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    if is_deep(image.color()) && white < u16::MAX {
        let mut deep = image.into_rgb16();
        deep.iter_mut().for_each(|value| *value = value.saturating_mul(u16::MAX / white.max(1)));
        image = deep.into();
    }
    if image.color().has_alpha() {
        let on_white = |x, y| {
            let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
            Rgb([red, green, blue].map(|value| ((value * alpha + 255 * (255 - alpha)) / 255) as u8))
        };
        image = RgbImage::from_fn(image.width(), image.height(), on_white).into();
    }
    if image.dimensions() != (width as u32, height as u32) {
        image = image.resize_exact(width as u32, height as u32, FilterType::CatmullRom);
    }
    Ok(if channels == 1 { image.into_luma8().into_raw() } else { image.into_rgb8().into_raw() })
}
