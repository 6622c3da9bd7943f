"""Results as files to pass on: HTML pages, plots, picture sheets and exports."""
