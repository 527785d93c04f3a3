//! Small random turns, zooms and shifts of training images.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

use crate::convert;

/// The most that an image is turned, in radians, and zoomed and sheared, as shares.
const TURN: f32 = 0.2;
const ZOOM: f32 = 0.12;
const SHEAR: f32 = 0.1;
/// The most that it is shifted, where 2 is its whole side.
const SHIFT: f32 = 0.14;
const BILINEAR: i64 = 0;
const REPEAT_THE_BORDER: i64 = 1;

/// Each of `images [rows, channels, height, width]` under a warp of its own. None is mirrored, since that changes many labels.
pub(crate) fn warp(images: &Tensor, random: &mut ChaCha8Rng) -> Tensor {
    let size = images.size();
    if size[0] == 0 {
        return images.shallow_clone();
    }
    let aspect = size[2] as f32 / size[3] as f32;
    let mut matrix = |_| {
        let [turn, wide, tall, shear, across, down] =
            [TURN, ZOOM, ZOOM, SHEAR, SHIFT, SHIFT].map(|most| random.random_range(-most..most));
        let ((sine, cosine), wide, tall) = (turn.sin_cos(), 1.0 + wide, 1.0 + tall);
        [wide * cosine, (shear - sine) * aspect, across, sine / aspect, tall * cosine, down]
    };
    let matrices: Vec<f32> = (0..size[0]).flat_map(&mut matrix).collect();
    let matrices = convert::tensor(&matrices, &[size[0] as usize, 2, 3], images.device());
    images.grid_sampler(
        &Tensor::affine_grid_generator(&matrices, size.as_slice(), false),
        BILINEAR,
        REPEAT_THE_BORDER,
        false,
    )
}
