"""The types of file that are not read, and what their owner can do about each."""

import re
from typing import NamedTuple

NO_SUFFIX = "with no suffix"
LINK = "behind a symbolic link"
SUBMODULE = "git submodule"
SECRETS = "named like secrets"
NO_PERMISSION = "without permission"
BAD_NAME = "with an unusable name"
GOOGLE_ITEM = "of another Google type"


class Advice(NamedTuple):
    """What to do about some files that were not read."""

    text: str
    is_loss: bool
    """Such files most likely hold answers, unlike pictures or programs."""


UNKNOWN = Advice(
    "These types are unknown. If one is text that holds answers, add its suffix to a folder or git source, "
    'as in include = ["*", "*.cbl"].',
    False,
)
_BY_SUFFIXES = {
    "doc dot dotx docm odt rtf pages wpd": Advice("Save each as .docx.", True),
    "xls xlsb ods numbers": Advice("Save each as .xlsx.", True),
    "ppt pps ppsx pptm odp": Advice("Save each as .pptx.", True),
    "epub mobi xps one vsd vsdx odg pub eml msg mht mhtml chm": Advice("Export each as a PDF.", True),
    "gdoc gsheet gslides": Advice("Each only points to Google Drive. Add its folder as a drive source.", True),
    "tif tiff djvu": Advice("If one is a scan, run OCR on it and save it as a PDF.", True),
    "zip 7z rar tar gz tgz bz2 xz": Advice("Unpack any that holds documents.", False),
    "db sqlite sqlite3 mdb accdb parquet": Advice("Databases are not read. Export any table of answers as CSV.", False),
    "exe dll so dylib o a class jar pyc wasm whl bin msi dmg iso lnk": Advice("Programs are never read.", False),
    """png jpg jpeg gif svg webp avif heic bmp ico psd eps mp3 m4a wav ogg flac mp4 m4v mov avi mkv webm
    ttf otf woff woff2 eot""": Advice("Pictures, recordings and fonts are never read.", False),
}
_ADVICE = {f".{suffix}": advice for suffixes, advice in _BY_SUFFIXES.items() for suffix in suffixes.split()} | {
    LINK: Advice("Links are not followed. Add what they point to as a source.", True),
    SUBMODULE: Advice("Add each repository as a source of its own.", True),
    NO_PERMISSION: Advice("Grant permission to read these files or folders, or exclude them.", True),
    BAD_NAME: Advice("Rename each in UTF-8, with no backslash or control character.", True),
    SECRETS: Advice("A name such as passwords.csv or secrets.yaml is never read. Rename any that holds none.", False),
    NO_SUFFIX: Advice("Add .txt to the name of any that is plain text.", False),
    GOOGLE_ITEM: Advice("Of Google's own types, only Docs, Sheets and Slides are read.", False),
}


def file_type(path: str) -> str:
    """Returns a suffix such as `.doc`. A longer ending is a part of the name, which may be private."""
    suffix = re.search(r"\.(?=\d*[a-z])[a-z0-9]{1,8}\Z", path.lower())
    return suffix[0] if suffix else NO_SUFFIX


def advice_for(type: str) -> Advice:
    return _ADVICE.get(type, UNKNOWN)
