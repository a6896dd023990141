"""From the hidden folder in which a study is built to the user's, overwriting nothing of theirs."""

import os
import shutil
from pathlib import Path

from polysweep.errors import InputError
from polysweep.study import layout, ledger
from polysweep.study.digests import sha256
from polysweep.study.paths import STATE
from polysweep.study.settings import Study


def refuse_to_overwrite(study: Study, folder: Path) -> None:
    ours = ledger.written(folder)
    for name in layout.all_files(study):
        path = folder / name
        if not os.path.lexists(path) or ledger.is_intact(path, ours.get(name, ())):
            continue
        cause = (
            "has been changed since polysweep wrote it" if name in ours else "is not polysweep's"
        )
        raise InputError(
            f"{path} {cause}, and would be overwritten. Move or delete it, or choose another --out."
        )


def discard_if_altered(work: Path) -> None:
    """The user's files are links to these, so an edit of theirs may have reached them."""
    for name, digests in ledger.written(work).items():
        if (work / name).exists() and not ledger.is_intact(work / name, digests):
            shutil.rmtree(work)
            return


def finished_study(work: Path) -> Study | None:
    """The study that a folder holds, if all its files are from one finished build."""
    files = ledger.written(work)
    intact = all(ledger.is_intact(work / name, digests) for name, digests in files.items())
    if not (files and intact and (work / ledger.RECORD).exists()):
        return None
    try:
        return ledger.recorded_study(work)
    except InputError:  # an earlier study, whose data file has gone
        return None


def publish(study: Study, work: Path, folder: Path) -> None:
    """Stage every file first, so that only renames stand between the old results and the new."""
    refuse_to_overwrite(study, folder)
    digests = {name: sha256(work / name) for name in layout.all_files(study)}
    changed = [name for name in digests if not ledger.is_intact(folder / name, [digests[name]])]
    staging = folder / STATE / "arriving"
    shutil.rmtree(staging, ignore_errors=True)
    for name in changed:
        for parent in (staging, folder):
            (parent / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            (staging / name).hardlink_to(work / name)
        except OSError:
            shutil.copyfile(work / name, staging / name)
    ledger.announce(folder, digests)
    for name in changed:
        shutil.move(staging / name, folder / name)
    ledger.close(study, folder)
    shutil.rmtree(staging, ignore_errors=True)
