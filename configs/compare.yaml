extends: adlfig
kind: compare
description: ADLFIG beside DGPCRL, ASEN, continual-learning baselines and the analytic learner

# The protocol, shared by all runs
seeds: [0, 1, 2] # of training; the split and the class order stay the same
queries: test # validation scores on a part of train, for choosing settings
test_share: 0.3 # of each style, where the data lack the part to query with
split_seed: 0
class_order: null # styles to learn first, in order; the others follow alphabetically
steps: 2
first: 0.6 # styles in the first step, as a count or a share; null makes all steps equal
attributes: auto # manifest columns to retrieve by; auto takes the categorical ones
reference: null # the run that the others are tested against; null takes the first
save_backbones: true # as a plain model's folder for each trained run and seed; 94 MB for ResNet50

# What a run does unless it says otherwise: plain fine-tuning, step by step
learner: network # frozen, analytic, an import path, or {class_path: PATH, init_args: {...}}
incremental: true # false learns all styles at once
encoder: backbone # for frozen and analytic: this study's network, or a name as for --encoder
epochs: 3
slowdown: 1
distillation: 0
mmd: 0
statistics: never
lwf: 0 # weight of Avalanche's LwF
ewc: 0 # weight of Avalanche's EWC
replay: 0 # old photos kept of each style

runs: # benchmarks/tuning.py chose the baselines' values
  frozen: {learner: frozen}
  finetune: {}
  finetune/slow: {slowdown: 150, triplet: 0.3}
  joint: {incremental: false, triplet: 0.3, rate: 3.0e-3, backbone_rate: 3.0e-3}
  adlfig: {distillation: 1, mmd: 1, statistics: always, slowdown: 30}
  adlfig/dinov2: {backbone: facebook/dinov2-small, distillation: 1, statistics: always}
  adlfig/paper: {distillation: 10, mmd: 1, statistics: single, slowdown: 30}
  lwf: {lwf: 10, slowdown: 30}
  ewc: {ewc: 1.0e+5, rate: 3.0e-3}
  replay: {replay: 20, slowdown: 0.2}
  dgcrl: &dgcrl
    head: centres
    scale: 128
    triplet: 0
    decorrelation: 0.1
    rate: 1.0e-4
    backbone_rate: 1.0e-2
    slowdown: 30
  dgpcrl: &dgpcrl {<<: *dgcrl, piecewise: reverse, scale: 2, rate: 1.0e-3}
  dgpcrl/joint: {<<: *dgpcrl, incremental: false, scale: 32, rate: 1.0e-4, backbone_rate: 9.0e-3}
  dgpcrl/clamp: {<<: *dgpcrl, piecewise: clamp, scale: 8}
  asen: &asen
    {head: attention, width: 1024, cross_entropy: 0, margin: 0.8, mining: all, slowdown: 30}
  asen/joint: {<<: *asen, incremental: false, margin: 0.2, backbone_rate: 3.0e-3}
  analytic: {learner: analytic, encoder: small}
  analytic/resnet50: {learner: analytic}
