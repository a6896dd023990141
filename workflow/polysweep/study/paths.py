"""Where the workflow's own files are, in a checkout or in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "Snakefile"
SCRIPTS = ROOT / "workflow/scripts"
SCHEMA = ROOT / "workflow/schemas/config.schema.yaml"
DEFAULT_CONFIG = ROOT / "config/config.yaml"
BOOK_VALUES = ROOT / "config/book.yaml"

STATE = ".polysweep"  # In a study's folder: logs, work in hand, and the record of what was built.
