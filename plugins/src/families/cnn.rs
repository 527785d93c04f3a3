//! The paper's convolutional network: two convolutions with pooling, a dense layer and dropout.

use houdini_lang::{Context, Operator, Tensor, Type, Value, register};

use super::ends::{activate, is_dense, is_image};

const TRUNK: usize = 128;
/// Stages are added until no side is longer, so that the dense layer stays small on large images.
const LONGEST_SIDE: usize = 8;

fn propose(inputs: &[Type], output: &Type) -> bool {
    matches!(inputs, [Type::Tensor(_, shape)] if is_image(shape)) && is_dense(output)
}

/// Each image with mean 0 and spread 1, and the mean and spread that it had.
fn even_out(images: &Tensor) -> [Tensor; 3] {
    let pixels = images.standardise("pixels").flatten();
    let mean = pixels.mean();
    let centred = pixels - &mean;
    let spread = ((&centred * &centred).mean() + 1e-3).sqrt();
    [(centred / &spread).reshape(&images.row_shape()), mean, spread]
}

fn cnn(cx: &Context) -> Value {
    let [mut maps, brightness, contrast] = even_out(&cx.input(0).tensor());
    let sides =
        |maps: &Tensor| (maps.row_shape()[1].min(maps.row_shape()[2]), maps.row_shape()[1].max(maps.row_shape()[2]));
    let (kernel, padding) = if sides(&maps).0 >= 16 { (5, 0) } else { (3, 1) };
    for (name, channels) in [("conv1", 32), ("conv2", 64)] {
        maps = maps.conv2d(name, channels, kernel, padding).max_pool(2).relu();
    }
    for stage in 3.. {
        let (2.., LONGEST_SIDE..) = (sides(&maps).0, sides(&maps).1 - 1) else { break };
        maps = maps.conv2d(&format!("conv{stage}"), 64, 3, 1).max_pool(2).relu();
    }
    let trunk = Tensor::concat(&[maps, brightness, contrast]).linear("dense", TRUNK).relu();
    cx.share("trunk", Type::real(TRUNK), trunk.clone());
    activate(&trunk.dropout(25).linear("out", cx.ty().output().width()), cx.ty().output())
}

register!(Operator::family("cnn", propose, cnn).summary("a convolutional network, over images").in_paper());
