"""DINOv2 and SigLIP as ONNX graphs, built from their published weights without torch."""
