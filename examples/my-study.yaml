# heritage experiment run examples/my-study.yaml --data photos --out study
extends: compare
description: A learner of our own, and two losses from pytorch-metric-learning
reference: frozen

runs:
  frozen: {learner: frozen}
  whitening: # whitening.py lies beside this file
    learner: {class_path: whitening.Whitening, init_args: {shrinkage: 2}}
  multi-similarity:
    triplet: 0
    loss: pytorch_metric_learning.losses.MultiSimilarityLoss
    miner: pytorch_metric_learning.miners.MultiSimilarityMiner
  proxy-anchor:
    triplet: 0
    loss:
      class_path: pytorch_metric_learning.losses.ProxyAnchorLoss
      init_args: {num_classes: $classes, embedding_size: $width}
