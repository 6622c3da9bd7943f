extends: compare
description: ADLFIG with each part switched off, with correlation distillation, and on ResNet34

runs:
  adlfig: &adlfig {distillation: 1, mmd: 1, statistics: always, slowdown: 30}
  adlfig/no-cross-entropy: {<<: *adlfig, cross_entropy: 0}
  adlfig/no-triplet: {<<: *adlfig, triplet: 0}
  adlfig/no-distillation: {<<: *adlfig, distillation: 0}
  adlfig/no-mmd: {<<: *adlfig, mmd: 0}
  adlfig/no-teacher: {<<: *adlfig, distillation: 0, mmd: 0}
  adlfig/no-statistics: {<<: *adlfig, statistics: never}
  adlfig/correlation: {<<: *adlfig, distillation: 0, mmd: 0, correlation: 10}
  adlfig/resnet34: {<<: *adlfig, backbone: timm/resnet34.a1_in1k}
