"""Excel workbooks, read as the text that their sheets show.

openpyxl makes an object for every cell of a merged or linked range, so a tiny file can exhaust
memory. Its streaming mode avoids that, but then tells of neither merges nor links.
"""
