"""Finding the saved work of sources that were given no file."""

from pathlib import Path

from benchtui.benchmark.dataset import Dataset
from benchtui.benchmark.identity import has_content
from benchtui.errors import InputError
from benchtui.store.locate import Offer, default_path, find_offers, has_edits
from benchtui.store.log import EditLog


def find_audit(dataset: Dataset) -> tuple[Path, list[Offer]]:
    """Give the sources' own file or, if that is new, the one audit that is surely of them.

    If there is no such one, the audits that the user may choose from come with the new file.
    """
    own = default_path(dataset)
    if has_edits(own):
        return own, []
    offers = [offer._replace(sure=offer.sure or _fits(dataset, offer.path)) for offer in find_offers(dataset)]
    sure = [offer for offer in offers if offer.sure]
    nearest = [offer for offer in sure if set(offer.sources) & set(dataset.sources)] or sure
    return (nearest[0].path, []) if len(nearest) == 1 else (own, nearest or offers)


def _fits(dataset: Dataset, path: Path) -> bool:
    """Say whether a file's marks were made on this very text, which is all that older files record."""
    if not has_content(dataset.items):
        return False
    try:
        log = EditLog(dataset, path, author="")
    except InputError:
        return False
    changed = log.marks.changes["text_changed"].drop_nulls()
    return 2 * (~changed).sum() > len(changed) and log.old_hashes.trusted.is_empty()
