"""ONNX Runtime, set up so that it reports nothing."""

import os
from pathlib import Path
from typing import TypeAlias

# Official builds upload usage events and store a device identifier unless this is set before
# the library starts. It lasts for this process only.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

from heritage_retrieval.errors import ModelError

onnxruntime.disable_telemetry_events()

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(graph: Path, threads: int, part: bytes = b"", *, lasting: bool = False) -> Session:
    """Load the graph, or a `part` cut from it. Raises `ModelError` if that fails.

    A `lasting` session will see many photos, so it may take longer to open.
    """
    options = _options_for(graph)
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if threads > 1 and not lasting:
        # Arranging the weights saves up to a tenth of each photo's time, but takes half of one.
        options.add_session_config_entry("session.disable_prepacking", "1")
    try:
        return Session(part or graph.read_bytes(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The runtime's errors share no narrower base.
        raise ModelError(
            f"The model {graph} cannot be loaded ({error}). Run `heritage check --repair`."
        ) from error


def small_session(graph: bytes) -> Session:
    """Load a graph that holds its own weights, to run on the calling thread alone."""
    options = _options_for(Path())
    options.intra_op_num_threads = 1
    return Session(graph, options, providers=["CPUExecutionProvider"])


def save_fused(graph: Path, target: Path, weights: str) -> None:
    """Save a graph as `target` so that it opens quickly, with its weights in a file beside it.

    Only the fusions that suit every processor are made.
    """
    options = _options_for(graph)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = os.fsencode(target)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", weights
    )
    Session(graph.read_bytes(), options, providers=["CPUExecutionProvider"])


def _options_for(graph: Path) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Bytes, because a folder's name need not be valid Unicode.
    folder = os.fsencode(graph.parent)
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
    return options
