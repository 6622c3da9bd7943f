extends: colour
description: Colour and texture fused, with three classifiers, and each descriptor alone

top: 8
descriptor: colour-texture
distance: euclidean

runs:
  svm: {classifier: svm}
  knn: {classifier: knn}
  cnn: {classifier: cnn, hidden: 16}
  svm/glcm: {classifier: svm, descriptor: glcm}
  svm/lnp: {classifier: svm, descriptor: lnp}
  svm/texture: {classifier: svm, descriptor: texture}
  svm/colour: {classifier: svm, descriptor: colour}
  nearest: {}
  nearest/glcm: {descriptor: glcm}
  nearest/lnp: {descriptor: lnp}
  nearest/texture: {descriptor: texture}
  nearest/colour: {descriptor: colour}
