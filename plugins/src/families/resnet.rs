//! A residual convolutional network.

use houdini_lang::{Law, Tensor, register};

use super::images::{family, is_large, shorter_side};

/// With no batch norm, a block has to start close to the identity.
const BRANCH: f32 = 0.5;

fn stages(mut maps: Tensor, channels: usize) -> Tensor {
    for stage in 1.. {
        let (name, channels) = (|layer: &str| format!("stage{stage}.{layer}"), stage.min(2) * channels);
        maps = maps.conv2d(&name("entry"), channels, 3, 1).max_pool(2).relu();
        let branch = maps.conv2d(&name("first"), channels, 3, 1).relu().conv2d(&name("second"), channels, 3, 1);
        maps = (branch * BRANCH + maps).relu();
        if stage >= 2 && !is_large(&maps) {
            break;
        }
    }
    if shorter_side(&maps) >= 4 { maps.max_pool(2) } else { maps }
}

register!(family("resnet", stages).summary("a deeper network of residual blocks, over images").law(Law::Variant));
