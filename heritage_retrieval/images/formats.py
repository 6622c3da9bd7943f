"""Tell photo formats apart by their first bytes. Imports no decoder."""

import re

HEAD_BYTES = 64
"""How much of a file `format_of` needs."""

RAW_EXTENSIONS = frozenset(
    {"3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "fff", "iiq", "kdc", "mef", "mos"}
    | {"mrw", "nef", "nrw", "orf", "pef", "raf", "raw", "rw2", "rwl", "sr2", "srf", "srw"}
)
CAMERA_EXTENSIONS = frozenset({"jpg", "jpeg", "jpe", "heic", "heif", "hif"})
"""What a camera writes beside a RAW file."""
PHOTO_EXTENSIONS = (
    RAW_EXTENSIONS
    | CAMERA_EXTENSIONS
    | {"avif", "bmp", "btf", "gif", "j2c", "j2k", "jfif", "jp2", "jpf", "jpx", "jxl", "mpo"}
    | {"pbm", "pdf", "pgm", "png", "pnm", "ppm", "psb", "psd", "tif", "tiff", "webp"}
)
PAGED_EXTENSIONS = frozenset({"btf", "pdf", "tif", "tiff"})
"""Files that may hold several pictures."""

NOT_A_PHOTO = "not a photo in a supported format"
NOT_A_FILE = "not a regular file"
EMPTY = "the file is empty"

# Group names are Pillow's format names, where it has one. Most RAW files look like a TIFF.
_SIGNATURES = re.compile(
    rb"""(?P<JPEG>\xff\xd8\xff)
    | (?P<PNG>\x89PNG)
    | (?P<RAW>II\*\0.{4}(?:CR\x02 | IIII) | IIR[OS] | MMOR | IIU\0 | FUJIFILMCCD | .{4}ftypcrx
        | II.{4}HEAPCCDR | \0MRM)
    | (?P<TIFF>II[*+]\0 | MM\0[*+])
    | (?P<WEBP>RIFF.{4}WEBP)
    | (?P<AVIF>.{4}ftyp(?:.{4}){0,10}avi[fs])
    | (?P<HEIF>.{4}ftyp(?:hei[cxms] | hev[cxms] | mif1 | msf1))
    | (?P<JPEG2000>\0\0\0\x0cjP\x20\x20 | \xff\x4f\xff\x51)
    | (?P<JXL>\xff\x0a | \0\0\0\x0cJXL\x20)
    | (?P<PSD>8BPS\0[\x01\x02])
    | (?P<PDF>%PDF-\d)
    | (?P<GIF>GIF8[79]a)
    | (?P<BMP>BM.{12}[\x0c-\x7c]\0\0\0)
    | (?P<PPM>P[1-6]\s+[\d\#])""",
    re.DOTALL | re.VERBOSE,
)


def format_of(head: bytes) -> str | None:
    """Return the format of a file that starts with `head`, or None if it is no photo."""
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


def unreadable(error: OSError) -> str:
    return f"the file cannot be read: {error.strerror}"


def extension_of(name: str) -> str:
    """Return what follows the last dot in lower case, or "" if there is no dot."""
    _, dot, extension = name.rpartition(".")
    return extension.lower() if dot else ""
