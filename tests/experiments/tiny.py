"""Settings under which a study takes a moment."""

TINY = [
    *("backbone=test_resnet", "pretrained=false", "accelerator=cpu", "precision=32-true"),
    *("side=32", "width=32", "min_steps=12", "seeds=[0]", "first=2", "epochs=3"),
]
