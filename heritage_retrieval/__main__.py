"""`python -m heritage_retrieval` is the heritage command."""

from heritage_retrieval.cli.main import main

if __name__ == "__main__":
    main()
