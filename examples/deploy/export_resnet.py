"""Save timm's ResNet-18, pretrained on ImageNet, as an ONNX encoder: python export_resnet.py MODEL.onnx"""

import sys

import timm
import torch

network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
axes = {"images": {0: "batch", 2: "height", 3: "width"}}
example = (torch.zeros(1, 3, 224, 224),)
torch.onnx.export(network, example, sys.argv[1], input_names=["images"], dynamic_axes=axes, dynamo=False)
