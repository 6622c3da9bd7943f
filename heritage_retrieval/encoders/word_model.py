"""Get the image-text model, loading what builds it only if it has to be built."""

import shutil

from heritage_retrieval.encoders.words import export_folder, is_exported, word_model
from heritage_retrieval.progress import Progress


def fetch_word_model(progress: Progress) -> None:
    """Make the model if it is missing or damaged. Raises `ModelError` if that fails."""
    if not is_exported():
        progress(f"Fetching and preparing {word_model()} (first use only)", 0, 0)
        from heritage_retrieval.encoders.word_export import export_word_model

        shutil.rmtree(export_folder(), ignore_errors=True)
        export_word_model(word_model(), export_folder(), progress)
