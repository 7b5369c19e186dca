"""PDF and Office files are read in a process of their own, where a crash or a bomb costs only that one file."""

import io
import os
import subprocess
import sys
import zipfile
from contextlib import suppress
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import NamedTuple

from freshwiki.errors import how_to_install

from .formats import MAX_TEXT_BYTES, MB, PASSWORD, Format, Unreadable
from .page_marks import gather

DEADLINE = 120
MAX_MEMORY = 1000 * MB
MAX_UNPACKED_BYTES = 250 * MB
_REFUSED = 3  # With this exit status, the output is the reason why the file cannot be read.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_DAMAGED = "It is damaged, or not what its name says. Open it and save it again, or exclude it."


class _FormatReader(NamedTuple):
    function: str
    library: str
    extra: str


_READERS = {
    "pdf": _FormatReader("freshwiki.sources.convert.pdf:read_pdf", "pypdfium2", "pdf"),
    "word": _FormatReader("freshwiki.sources.convert.word:read_word", "mammoth", "office"),
    "slides": _FormatReader("freshwiki.sources.convert.slides:read_slides", "pptx", "office"),
    "workbook": _FormatReader("freshwiki.sources.convert.workbook:read_workbook", "openpyxl", "office"),
}


def installed_readers() -> list[str]:
    """Returns the formats whose optional library is installed."""
    return [format for format, reader in _READERS.items() if find_spec(reader.library)]


def office_to_markdown(format: Format, data: bytes) -> str:
    reader = _READERS[format]
    if find_spec(reader.library) is None:
        raise Unreadable(f"Reading it needs the {reader.extra} extra. {how_to_install(reader.extra)}")
    if format != "pdf":
        _check_archive(data)
    # -P keeps the current folder, which may be someone's documents, off the import path.
    command = [sys.executable, "-P", "-m", "freshwiki.sources.convert.office", format]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # openpyxl imports numpy, whose threads count as memory.
    try:
        done = subprocess.run(command, input=data, env=env, capture_output=True, timeout=DEADLINE, check=False)
    except subprocess.TimeoutExpired as error:
        raise Unreadable(f"Reading it took over {DEADLINE} seconds. Split it, or exclude it.") from error
    if done.returncode:
        raise Unreadable(done.stdout.decode() if done.returncode == _REFUSED else _DAMAGED)
    markdown = gather(done.stdout.decode().strip(), "slide" if format == "slides" else "page")
    if not markdown.strip():
        raise Unreadable("It has no text, so it may be a scan. Run it through OCR, or exclude it.")
    return markdown


def _check_archive(data: bytes) -> None:
    if data.startswith(_OLE_SIGNATURE):
        is_encrypted = "EncryptedPackage".encode("utf-16-le") in data
        raise Unreadable(PASSWORD if is_encrypted else "It is in an Office 97 format. Save it as DOCX, PPTX or XLSX.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise Unreadable(_DAMAGED) from error
    if unpacked > MAX_UNPACKED_BYTES:
        raise Unreadable(f"It unpacks to over {MAX_UNPACKED_BYTES // MB} MB. Split it, or exclude it.")


def _main(format: str) -> int:
    """Runs in the child process. It converts standard input to standard output, and returns the exit status."""
    with suppress(ImportError, ValueError):  # Windows has no such limit, and elsewhere a lower one may be in force.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    try:
        text, status = resolve_name(_READERS[format].function)(sys.stdin.buffer.read()), 0
    except Unreadable as error:
        text, status = str(error), _REFUSED
    except MemoryError:
        text, status = f"Reading it takes over {MAX_MEMORY // MB} MB of memory. Split it, or exclude it.", _REFUSED
    # Twice the limit is enough for the caller to see that it is too long.
    sys.stdout.buffer.write(text[: 2 * MAX_TEXT_BYTES].encode(errors="replace"))
    return status


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1]))
