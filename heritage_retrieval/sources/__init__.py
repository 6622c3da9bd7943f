"""Finding photos and their styles in folders and catalogues."""
