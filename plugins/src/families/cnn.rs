//! The paper's convolutional network: two convolutions with pooling, a dense layer and dropout.

use houdini_lang::{Tensor, register};

use super::images::{family, is_large, shorter_side};

fn stages(mut maps: Tensor, channels: usize) -> Tensor {
    let (kernel, padding) = if shorter_side(&maps) >= 16 { (5, 0) } else { (3, 1) };
    for stage in 1..=2 {
        maps = maps.conv2d(&format!("conv{stage}"), stage * channels, kernel, padding).max_pool(2).relu();
    }
    for stage in 3.. {
        if !is_large(&maps) {
            break;
        }
        maps = maps.conv2d(&format!("conv{stage}"), 2 * channels, 3, 1).max_pool(2).relu();
    }
    maps
}

register!(family("cnn", stages).summary("a convolutional network, over images").in_paper());
