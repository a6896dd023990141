"""A study's input files and their kinds. Standard library only: the Snakefile calls this."""

from pathlib import Path


def signature(path: Path) -> bytes:
    """The first four bytes, which tell the format better than a file's name does."""
    with path.open("rb") as file:
        return file.read(4)


def is_parquet(path: Path) -> bool:
    """Whether `path` is a Parquet file or a folder, which is taken to hold Parquet parts."""
    try:
        return path.is_dir() or (path.is_file() and signature(path) == b"PAR1")
    except OSError:
        return False  # The reader reports why the file cannot be opened.


def parts(path: Path) -> list[Path]:
    """The files that make up an input, in reading order, without markers and hidden files."""
    if not path.is_dir():
        return [path]
    return sorted(
        part
        for part in path.rglob("*")
        if part.is_file() and not any(name[0] in "._" for name in part.relative_to(path).parts)
    )
