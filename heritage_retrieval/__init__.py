"""Photo search for cultural heritage that learns new styles without forgetting old ones."""

from heritage_retrieval.api import Collection
from heritage_retrieval.errors import HeritageError
from heritage_retrieval.sources.options import CatalogueOptions

__all__ = ["CatalogueOptions", "Collection", "HeritageError"]
