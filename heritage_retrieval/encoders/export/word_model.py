"""Get the image-text model, without loading torch once it has been exported."""

from heritage_retrieval.encoders.words import export_folder, is_exported, word_model
from heritage_retrieval.progress import Progress


def fetch_word_model(progress: Progress) -> None:
    if not is_exported():
        progress(f"Fetching and preparing {word_model()} (first use only)", 0, 0)
        from heritage_retrieval.encoders.export.words import export_word_model

        export_word_model(word_model(), export_folder())
