//! What the convolutional families share: how an image comes in, and how an answer goes out.

use houdini_lang::{
    Context, Operator, Setting, Tensor, Type, Value,
    dense::{activate, features, is_answer, is_dense, is_image},
};

/// Stages are added until no side is longer, so that the dense layer stays small on large images.
const LONGEST_SIDE: usize = 8;
/// A few features would otherwise be lost among the thousand that come from the image.
const BESIDE_AN_IMAGE: f32 = 4.0;

/// A family whose `stages` turn an image into feature maps. They are given the channels of the first stage.
pub fn family(name: &str, stages: fn(Tensor, usize) -> Tensor) -> Operator {
    Operator::family(name, propose, move |cx| network(cx, stages))
        .setting(Setting::whole("channels", 32, 1..=512))
        .setting(Setting::whole("hidden", 128, 1..=4_096))
        .setting(Setting::real("dropout", 0.25, 0.0..=0.9))
}

/// An image, alone or before other features.
fn propose(inputs: &[Type], output: &Type) -> bool {
    let [input] = inputs else { return false };
    let reads = |fields: &[&Type]| matches!(fields, [Type::Tensor(_, shape), rest @ ..] if is_image(shape) && rest.iter().copied().all(is_dense));
    input.is_flat() && reads(&input.fields()) && is_answer(output)
}

/// The shorter side of some feature maps.
pub fn shorter_side(maps: &Tensor) -> usize {
    maps.row_shape()[1].min(maps.row_shape()[2])
}

/// Whether the maps are too large for the dense layer, and can be pooled again.
pub fn is_large(maps: &Tensor) -> bool {
    shorter_side(maps) >= 2 && maps.row_shape()[1].max(maps.row_shape()[2]) > LONGEST_SIDE
}

/// Each image with mean 0 and spread 1, and the mean and spread that it had.
fn even_out(images: &Tensor) -> [Tensor; 3] {
    let pixels = images.standardise("pixels").flatten();
    let mean = pixels.mean();
    let centred = pixels - &mean;
    let spread = ((&centred * &centred).mean() + 1e-3).sqrt();
    [(centred / &spread).reshape(&images.row_shape()), mean, spread]
}

fn network(cx: &Context, stages: fn(Tensor, usize) -> Tensor) -> Value {
    let (fields, output) = (cx.input(0).tensors(), cx.ty().output());
    let [image, brightness, contrast] = even_out(&fields[0]);
    let mut seen = vec![stages(image, cx.whole("channels")), brightness, contrast];
    if fields.len() > 1 {
        let types: Vec<Type> = cx.ty().inputs()[0].fields().into_iter().skip(1).cloned().collect();
        seen.push(
            features(&types, &fields[1..].iter().cloned().map(Value::from).collect::<Vec<_>>()) * BESIDE_AN_IMAGE,
        );
    }
    let trunk = Tensor::concat(&seen).linear("dense", cx.whole("hidden")).relu();
    cx.share("trunk", Type::real(trunk.width()), trunk.clone());
    activate(&trunk.dropout((100.0 * cx.real("dropout")).round() as u8).linear("out", output.width()), output)
}
