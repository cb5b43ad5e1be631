"""onnxruntime, with its telemetry off. Import it only from here."""

import os

# Its own switch comes too late: by then the import has made an id for the machine and reported it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

__all__ = ["onnxruntime"]
