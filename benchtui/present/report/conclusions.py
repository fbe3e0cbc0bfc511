"""What a reader who stops after the first screen should know."""

from collections.abc import Iterator, Sequence

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.items.remaining import spot_check
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.warnings import all_warnings
from benchtui.present.document import Block, Conclusion, Conclusions, Paragraph
from benchtui.present.findings.finding import BACKGROUND, Finding
from benchtui.present.ranks.sections import section, supported
from benchtui.present.ranks.sentences import unranked_clause, verdict
from benchtui.present.ranks.summary import ranks_warnings
from benchtui.present.remaining_faults import spot_check_sentence
from benchtui.present.report.changes import condition_sentence, effect_sentence
from benchtui.present.report.decided import outcome_counts
from benchtui.text import counted, score

MOST_FINDINGS, FEWEST_FINDINGS = 5, 2
TIERS, REMAINING = "neighbouring-ranks", "faults-remaining"


def finding_anchor(finding: Finding) -> str:
    return f"finding-{finding.key}"


def conclusion_blocks(
    audit: AuditContext, found: Sequence[Finding], decided: pl.DataFrame
) -> Iterator[Block]:
    composite, scored = audit.policy.composite, audit.dataset.scores is not None
    for label, text in (("Claim", composite.claim), ("Not covered", composite.not_covered)):
        if text:
            yield Paragraph(text, label)
    by_key = {finding.key: finding for finding in found if not finding.missing}
    points = [*_ranking(audit, by_key.pop(TIERS, None)), _review(audit, decided)]
    if remaining := by_key.pop(REMAINING, None):
        check = spot_check(audit)
        text = spot_check_sentence(check) if check else "How many is not known: no spot check has been made."
        points.append(Conclusion(remaining.title, text, finding_anchor(remaining)))
    # A warning with no gist gets only its title, below.
    others = [each for each in by_key.values() if each.glance.gist and each.stake >= BACKGROUND]
    chosen = others[: min(max(sum(each.stake.matters for each in others), FEWEST_FINDINGS), MOST_FINDINGS)]
    for each in chosen:
        points.append(Conclusion(each.title, each.sentence, finding_anchor(each), each.warning))
    said = {finding.key for finding in chosen} | {"simulated"}
    notices = ranks_warnings(audit) if scored else all_warnings(audit)
    if titles := dict.fromkeys(notice.title for notice in notices if notice.code not in said):
        text = "; ".join(titles)
        points.append(Conclusion("Bear in mind", f"{text[0].upper()}{text[1:]}.", "limits", warning=True))
    yield Conclusions(points)


def _ranking(audit: AuditContext, tiers: Finding | None) -> Iterator[Conclusion]:
    if audit.dataset.scores is None:
        yield Conclusion("The ranking", "The sources hold no model scores, so there is no leaderboard.")
        return
    sentences = [verdict(audit)]
    if len((board := leaderboard(audit)).models) == 1 and board.rank_weighted[0]:
        sentences.append(f"It scores {score(board.weighted[0])}.")
    if tiers:
        rivals, count = tiers.figures["first_tier"] - 1, counted(tiers.figures["tiers"], "tier")
        lead = "is within chance" if rivals else "is too large for chance"
        sentences.append(f"The lead over the next {f'{rivals:,} models' if rivals > 1 else 'model'} {lead}.")
        sentences.append(f"The {tiers.figures['pairs'] + 1:,} ranked models fall into {count}.")
    if "reversals" in supported(audit):
        sentences.append(section(audit, "reversals", 1).lead)
    yield Conclusion("The ranking", " ".join(filter(None, sentences)), "leaderboard")
    if "stability" in supported(audit) and (stability := section(audit, "stability", 1)).frame.height:
        said_above = unranked_clause(board.unranked)
        yield Conclusion("Other settings", stability.lead.removesuffix(said_above).strip(), "sensitivity")


def _review(audit: AuditContext, decided: pl.DataFrame) -> Conclusion:
    text = "No item has been corrected, flagged or kept."
    if decided.height:
        text = f"Of {counted(decided.height, 'item')} decided on, {outcome_counts(decided)}."
    effect = effect_sentence(audit)
    anchor = "decisions" if decided.height else "changes" if effect else ""
    return Conclusion(
        "The review", " ".join(filter(None, [text, condition_sentence(audit, decided), effect])), anchor
    )
