"""From a path or URL to a plain local file, and the errors on the way."""

import importlib
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import IO, Any
from urllib.parse import unquote

import fsspec
from fsspec.compression import compr
from fsspec.utils import infer_compression

from fsxr.errors import InputError, listed, missing_library
from fsxr.io.limits import LONGEST_LINE, check_bytes
from fsxr.io.options import Options, option

_EXTENSIONS = re.compile(
    r"(\.(csv|tsv|tab|txt|dat|data|xls[xmb]?|ods|gct|cls|h5ad|mat|arff|parquet|pq|zarr"
    r"|svm|libsvm|svmlight))?(\.(gz|bz2|xz|lzma|zip|zst|lz4))?$",
    re.IGNORECASE,
)
_STEP = 2**20


def shown(path: Any) -> str:
    """The path without the parts of a URL that may be secret.

    >>> shown("https://me:secret@example.org/colon.csv?token=1")
    'https://example.org/colon.csv'
    """
    if is_anndata(path):
        return "AnnData"
    text = str(path)
    return re.sub(r"(?<=://)[^/?]*@|[?#].*", "", text) if is_url(text) else text


def is_url(path: Any) -> bool:
    return "://" in str(path)


def is_anndata(path: Any) -> bool:
    return hasattr(path, "obs_names")


def file_name(path: Any) -> str:
    return Path(unquote(shown(path)) if is_url(path) else shown(path)).name


def dataset_name(path: Any) -> str:
    """The file's name without the extensions of its format and compression.

    >>> dataset_name("data/colon.csv.gz"), dataset_name("s3://bucket/GSE1.v2.tsv?versionId=7")
    ('colon', 'GSE1.v2')
    """
    return _EXTENSIONS.sub("", file_name(path), count=1) or file_name(path)


def extension(path: Any) -> str:
    """The extension of the format, if it is a known one."""
    found = _EXTENSIONS.search(file_name(path))
    return found[2].lower() if found and found[2] else ""


@contextmanager
def local(path: Any) -> Iterator[Path]:
    """The content as a file on disk, fetched and unpacked if need be."""
    compression = infer_compression(file_name(path))
    with ExitStack() as stack:
        if is_url(path) or compression:
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="fsxr-")))
        file = _fetched(str(path), scratch / "fetched") if is_url(path) else _found(path)
        if compression and file.stat().st_size:
            file = _unpacked(file, compression, scratch / "unpacked")
        if not file.stat().st_size:
            raise InputError("The file is empty. Save or fetch it again.")
        check_bytes(file.stat().st_size)
        yield file


def _found(path: Any) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError("This is a folder. Name a file in it.")
    try:
        file.open("rb").close()
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    return file


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Report a failed request without the library's words, which may quote a secret."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except ImportError:
        raise InputError(missing_library(url)) from None
    except Exception as error:
        cause = error.__cause__ or error
        status = f"HTTP {cause.status}" if hasattr(cause, "status") else type(cause).__name__
        raise InputError(
            f"It could not be fetched ({status}). Check the address and your access to it."
        ) from None


def _fetched(url: str, target: Path) -> Path:
    # Many web servers cannot serve a part of a file, so ask for one stream.
    stream = {"block_size": 0} if url.startswith(("http://", "https://")) else {}
    with reaching(url):
        system, name = fsspec.core.url_to_fs(url)
        with system.open(name, "rb", **stream) as remote, target.open("wb") as copy:
            check_bytes(getattr(remote, "size", None) or 0)
            while piece := remote.read(_STEP):
                copy.write(piece)
                check_bytes(copy.tell())
    return target


def _unpacked(file: Path, compression: str, target: Path) -> Path:
    size = file.stat().st_size
    unpack = _only_member if compression == "zip" else partial(compr[compression], mode="rb")
    with (
        read_as(f"a {compression} file"),
        file.open("rb") as packed,
        unpack(packed) as plain,
        target.open("wb") as copy,
    ):
        while piece := plain.read(_STEP):
            copy.write(piece)
            if copy.tell() > 256 * _STEP:  # enough to foretell the whole from
                check_bytes(copy.tell() * size / packed.tell())
    return target


def _only_member(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
    if len(names) != 1:
        raise InputError(
            f"The archive holds {len(names)} files: {listed(names)}. Unpack it and name one."
        )
    check_bytes(archive.getinfo(names[0]).file_size)
    return archive.open(names[0])


@contextmanager
def text_of(file: Path, options: Options) -> Iterator[IO[str]]:
    """The file as text, with any kind of line end."""
    try:
        with file.open(encoding=options.encoding or "utf-8-sig") as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"It is not {options.encoding or 'UTF-8'} text, nor another format that fsxr reads. "
            "Save it as UTF-8, or set "
            f"{option('encoding')}: Excel on Windows writes CSV in 'cp1252' and Unicode Text in "
            "'utf-16'."
        ) from None


def lines_of(text: IO[str]) -> Iterator[str]:
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InputError(f"A line is past the limit of {LONGEST_LINE:,} characters.")
        yield line


@contextmanager
def read_as(kind: str) -> Iterator[None]:
    """Report whatever a format's library raises on a damaged file."""
    try:
        yield
    except (InputError, MemoryError, UnicodeError):
        raise
    except Exception as error:
        cause = str(error).strip().split("\n")[0][:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"It cannot be read as {kind} ({cause}). It may be cut off, or in another format. "
            "Save or fetch it again."
        ) from error


@contextmanager
def about(path: Any) -> Iterator[None]:
    """Put the file's name before any error, and keep the error's kind."""
    try:
        yield
    except InputError as error:
        error.args = (f"{shown(path)}: {error}",)
        raise
    except MemoryError as error:
        raise MemoryError(
            f"{shown(path)}: It does not fit the memory at hand. Save a part of it, or use a "
            "machine with more memory."
        ) from error


def needed(module: str, extra: str) -> ModuleType:
    """A library that comes with one of fsxr's extras."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"This format needs the library {module.split('.')[0]}. "
            f"Run: pip install 'fsxr[{extra}]'"
        ) from None
