"""The web app: HTTP routes over the Python interface, and the pages that call them."""
