"""Excel workbooks, read as the text that their sheets show."""
