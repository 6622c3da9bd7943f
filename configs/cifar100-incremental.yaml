extends: compare
description: CIFAR-100 in ten steps of ten classes, the protocol of published incremental results

seeds: [0]
steps: 10
first: null

runs:
  analytic: {learner: analytic, encoder: small}
  analytic/resnet50: {learner: analytic}
  frozen: {learner: frozen}
  finetune: {}
  adlfig: {distillation: 1, mmd: 1, statistics: always, slowdown: 30}
  lwf: {lwf: 10, slowdown: 30}
  ewc: {ewc: 1.0e+5, rate: 3.0e-3}
  replay: {replay: 20, slowdown: 0.2}
  joint: {incremental: false, triplet: 0.3, rate: 3.0e-3, backbone_rate: 3.0e-3}
