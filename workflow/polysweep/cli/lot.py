"""`fit` and `run` on many curves."""

import sys
import tempfile
from pathlib import Path

from typer import Exit

from polysweep.cli import common
from polysweep.escaping import printable
from polysweep.study.layout import MODELS, REPORT
from polysweep.study.settings import Study


def fit_lot(study: Study, as_json: bool) -> None:
    """With `as_json` the output is that of models.jsonl, and the summary goes to standard error."""
    from polysweep.analysis.lot import analyse_lot
    from polysweep.data.files import read_files
    from polysweep.data.lot import opened_lot
    from polysweep.render.lot.summary import groups_table, summary
    from polysweep.results.lot import lines_to

    assert study.file
    with tempfile.TemporaryDirectory(prefix="polysweep-") as folder:
        scratch, models = Path(folder), Path(folder, MODELS)
        with common.progress("Reading") as say:  # Its spinner would break into printed lines.
            read_files(study.file, scratch, say)
            with opened_lot(study, scratch, scratch, say) as rows, lines_to(models, rows.by) as add:
                outcome = analyse_lot(study, rows, add if as_json else lambda *_: None, say)
        with models.open() as lines:
            sys.stdout.writelines(lines)
    if not as_json:
        table = groups_table(outcome)
        cells = [table.header(), *table.body(printable, exact=True)]
        figures = common.aligned([row[:-1] for row in cells])
        common.say(*(f"{a}  {row[-1]}".rstrip() for a, row in zip(figures, cells, strict=True)), "")
    common.say(*summary(outcome), to=sys.stderr if as_json else sys.stdout)
    if outcome.flagged.any():
        raise Exit(common.NOT_MET)


def sum_up_lot(folder: Path) -> bool:
    """Print what was found. True if no group is flagged."""
    from polysweep.render.lot.summary import summary
    from polysweep.results.lot import LotFiles, load_lot_outcome

    outcome = load_lot_outcome(LotFiles.under(folder))
    common.say(*summary(outcome), f"Report: {folder / REPORT}")
    common.say(f"Table:  {folder / 'tables/groups.csv'}", f"Models: {folder / MODELS}")
    return not outcome.flagged.any()
