kind: transfer
description: Sixteen CNN and transfer baselines for CIFAR-10, CIFAR-100, CINIC-10 or any folder set

# The protocol, shared by all runs
seeds: [0] # of training; the split stays the same
queries: test # validation scores on the validation photos, for choosing settings
test_share: 0.2 # of each class, where the data have no test part
validation_share: 0.125 # of the rest, where they have no validation part: 70/10/20 in all
split_seed: 0

# Layers, unless a run says otherwise
network: cnn # or vgg16, vgg19, resnet50, efficientnet_b0
weights: null # a Hugging Face id, or a folder with timm's model.safetensors
pretrained: true # false starts from random weights, as a cnn always does
blocks: 2 # of a cnn: an unpadded convolution of 32 filters and 2 x 2 max pooling
kernel: 3
exit: flatten # how the base ends: flatten, average, or through VGG's fc2
dense: [512] # widths of the new hidden layers
batch_norm: false # after each of them
dropout: 0 # after each of them, or one rate for each; without any, before the output
trained: all # or last-convolution onward, or only the new layers

# Photos
per_class: null # at most this many of each class for training, for validation and as queries
side: 224 # pixels
scaling: unit # divided by 255; per-image standardises each photo, imagenet by ImageNet's statistics
rotation: 0 # up to this many degrees
shift: 0 # up to this share of the side
zoom: 0 # up to this share, in or out
mirror: 0 # chance of a horizontal flip
flip: 0 # chance of a vertical flip
grid_distortion: 0 # chance
elastic: 0 # chance

# Schedule
epochs: 30 # at most
patience: 10 # stop after this many epochs without a better validation accuracy
plateau: 3 # halve the rates after this many; null lowers them along a cosine, best for few epochs
min_steps: 0
batch: 32
optimiser: adamw # without weight decay this is Adam; or sgd, with momentum 0.9
rate: 1.0e-3 # of new layers, and of all that start from random weights
backbone_rate: 1.0e-4 # of pretrained layers
weight_decay: 0
checkpoint_seconds: 300 # an epoch ends with a checkpoint if the last is this old

# Hardware, as in adlfig.yaml
accelerator: auto
devices: 1
strategy: auto
precision: auto
compile: false

runs:
  cnn1: &cnn {dropout: 0.2, rate: 3.0e-4}
  cnn2: {<<: *cnn, kernel: 5}
  cnn3: {<<: *cnn, dropout: 0.7}
  cnn4: {<<: *cnn, blocks: 3}
  cnn5: {<<: *cnn, blocks: 3, kernel: 5}
  cnn6: {<<: *cnn, blocks: 3, dropout: 0.7}

  vgg16-a: &vgg-a
    network: vgg16
    weights: timm/vgg16.tv_in1k
    exit: fc2
    dense: [1024]
    scaling: per-image
    trained: last-convolution
  vgg16-b: &vgg-b {<<: *vgg-a, trained: new}
  vgg16-c: &vgg-c
    network: vgg16
    weights: timm/vgg16.tv_in1k
    dense: [4096, 4096]
    batch_norm: true
    dropout: 0.5
    side: 32
    scaling: imagenet
    rotation: 25
    shift: 0.25
    mirror: 0.5
    rate: 1.0e-4

  vgg19-a: {<<: *vgg-a, network: vgg19, weights: timm/vgg19.tv_in1k}
  vgg19-b: {<<: *vgg-b, network: vgg19, weights: timm/vgg19.tv_in1k}
  vgg19-c: {<<: *vgg-c, network: vgg19, weights: timm/vgg19.tv_in1k}

  resnet50-a: &resnet-a
    network: resnet50
    weights: timm/resnet50.a1_in1k
    exit: average
    dense: [1024]
    scaling: per-image
    trained: last-convolution
  resnet50-b: {<<: *resnet-a, trained: new}
  resnet50-c:
    network: resnet50
    weights: timm/resnet50.tv_in1k # at 32 pixels, the a1 weights hardly move under SGD
    dense: [1024, 512, 256, 128]
    dropout: [0.4, 0.3, 0.3, 0.2]
    side: 32
    scaling: imagenet
    rotation: 2
    zoom: 0.1
    mirror: 0.5
    optimiser: sgd
    rate: 1.0e-2
    backbone_rate: 3.0e-3

  efficientnet-b0:
    network: efficientnet_b0
    weights: timm/efficientnet_b0.ra_in1k
    exit: average
    dense: []
    dropout: 0.2
    scaling: imagenet
    mirror: 0.5
    flip: 0.5
    grid_distortion: 0.2
    elastic: 0.2
    batch: 16
    optimiser: sgd
    rate: 1.0e-2
    backbone_rate: 5.0e-3
