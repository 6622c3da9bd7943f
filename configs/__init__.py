"""Training recipes and studies; installed as heritage_retrieval.configs."""
