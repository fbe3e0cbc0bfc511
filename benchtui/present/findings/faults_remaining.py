"""Faults that remain: what the review has found, and what it has left."""

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.fault_chances import fault_chances
from benchtui.audit.items.remaining import expected_next, likeliest_unread, spot_check
from benchtui.audit.items.reviewed import reviewed
from benchtui.present import remaining_faults
from benchtui.present.document import Bar, Bars, Evidence
from benchtui.present.findings.finding import BACKGROUND, Finding, Glance, Stake, lacking
from benchtui.text import counted

CAVEAT = (
    "A fault is whatever the reviewers flagged, and an item that they kept is taken to be sound. Only a spot "
    "check can estimate how many remain: the queue's own forecast holds for the next few items alone."
)


def _has_begun(audit: AuditContext) -> bool:
    return bool(reviewed(audit).on_faults.any()) or spot_check(audit) is not None


@derived
def finding(audit: AuditContext) -> Finding:
    if not _has_begun(audit):
        return lacking("", "No item has been flagged or kept yet.")
    read, check = reviewed(audit), spot_check(audit)
    queued = read.on_faults & ~read.at_random
    found, drawn = read.rows[queued & read.flagged], read.rows[read.at_random & read.flagged]
    figures: dict[str, object] = {"decided": int(queued.sum()), "flagged": len(found)}
    sentences, bars = [], []
    if queued.any():
        sentences.append(f"Reviewers flagged {len(found):,} of {counted(int(queued.sum()), 'chosen item')}.")
        bars.append(Bar("found by choice", len(found), f"{len(found):,}", Evidence("flagged", found)))
    # A list of faults alone, such as an imported one, says nothing of how often a suspect is sound.
    chances = fault_chances(audit) if len(found) < queued.sum() else None
    if chances is not None and len(waiting := likeliest_unread(audit)):
        figures["expected_next"] = expected = expected_next(chances, waiting)
        sentences.append(f"Among the suspects, {remaining_faults.outlook(expected, len(waiting))}.")
    if check is None:
        sentences.append("How many remain is not known, since no spot check has been made.")
        glance = Glance(
            f"{len(found):,}",
            f"fault{'s' * (len(found) != 1)} found so far",
            "Make a spot check, in Triage.",
            "triage",
        )
        stake = Stake.fault(len(found) / audit.dataset.items.height) if len(found) else BACKGROUND
    else:
        estimate, low, high = check.faults
        figures |= {"sampled": check.sampled, "sampled_faults": check.found, "unread": check.unread}
        figures |= {"remaining": estimate, "remaining_lo": low, "remaining_hi": high}
        sentences.insert(0, remaining_faults.spot_check_sentence(check))
        bars.append(Bar("found at random", len(drawn), f"{len(drawn):,}", Evidence("spot check", drawn)))
        bars.append(
            Bar("left, about" if estimate else "left, at most", estimate or high, f"{estimate or high:,.0f}")
        )
        headline = remaining_faults.share(estimate or high, max(check.unread, 1))
        glance = Glance(headline, f"of the unread are faulty, {'by estimate' if estimate else 'at most'}")
        stake = Stake.fault(estimate / check.unread) if estimate and check.unread else Stake.limit(0)
    charts = [Bars("Faults", bars)]
    return Finding(" ".join(sentences), CAVEAT, charts, figures=figures, glance=glance, stake=stake)
