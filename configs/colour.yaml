kind: classical
description: The fused colour descriptor with four classifiers, each part alone, and four distances

# The protocol, shared by all runs
seeds: [0] # of the networks' first weights; nothing else is random
queries: test # validation scores on a part of train, for choosing settings
test_share: 0.2 # of each style, where the data lack the part to query with
split_seed: 0
top: 10 # results that precision, recall and F are taken over

# What a run does unless it says otherwise
descriptor: colour # moments, histogram, autocorrelogram, glcm, lnp, texture or colour-texture
classifier: none # svm, knn, elm, patternnet, cascade or cnn
distance: manhattan # euclidean, cosine or minkowski (of order 3)
paper_protocol: false # true adds NAME/paper, which trains on every photo and queries with each
gamma: 1 # of the RBF kernel of svm and elm, on descriptors with a total variance of 1
penalty: 0.1 # 1 / C for svm, the ridge of elm, the weight decay of patternnet and cascade
neighbours: 5 # of knn, which weighs their votes by closeness
hidden: 10 # units of patternnet and cascade, channels of cnn
epochs: 15 # passes over the training photos
memory_gb: 4 # cascade and elm refuse to start if they need more

runs:
  svm: {classifier: svm}
  elm: {classifier: elm}
  patternnet: {classifier: patternnet, hidden: 50, epochs: 150}
  cascade: {classifier: cascade, penalty: 1}
  svm/moments: {classifier: svm, descriptor: moments}
  svm/histogram: {classifier: svm, descriptor: histogram}
  svm/autocorrelogram: {classifier: svm, descriptor: autocorrelogram}
  nearest: {}
  nearest/euclidean: {distance: euclidean}
  nearest/cosine: {distance: cosine}
  nearest/minkowski: {distance: minkowski}
  nearest/moments: {descriptor: moments}
  nearest/histogram: {descriptor: histogram}
  nearest/autocorrelogram: {descriptor: autocorrelogram}
