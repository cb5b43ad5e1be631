"""Pretrained transformers on onnxruntime: where they come from, and how they run."""
