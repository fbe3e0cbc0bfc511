"""How many models can be told from the next one down."""

import numpy as np

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.neighbouring_ranks import neighbours
from benchtui.present.document import Bar, Bars, Table, column
from benchtui.present.findings.finding import Finding, Glance
from benchtui.present.findings.ranked_models import basis, enough_models
from benchtui.text import counted, score

MOST_PAIRS = 200  # rows of the table


@derived
def finding(audit: AuditContext) -> Finding:
    if isinstance(ranked := enough_models(audit, 2), Finding):
        return ranked
    pairs = neighbours(audit, ranked)
    apart, top = int(pairs["apart"].sum()), pairs.row(0, named=True)
    typical, needed = (float(np.median(pairs[name].to_numpy())) for name in ("gap", "gap_needed"))
    sentence = (
        f"Of {counted(pairs.height, 'pair')} of neighbouring models, {apart:,} can be told apart. The "
        f"typical gap is {score(typical)}, and it typically takes {score(needed)}. The first, "
        f"{top['ahead']}, {'can' if top['apart'] else 'cannot'} be told from the second, {top['behind']}."
    )
    unit = "" if audit.policy.resample == "item" else f", with items clustered by {audit.policy.resample}"
    caveat = (
        f"Each pair has its own paired test at 5%{unit}, with no correction for the number of pairs. Models "
        f"are in the order of their plain mean. {basis(ranked)}"
    )
    bars = [Bar("typical gap", typical, score(typical)), Bar("gap needed", needed, score(needed))]
    columns = [
        column("place", "place", ","),
        column("model", "ahead"),
        column("next", "behind"),
        column("gap", "gap", score),
        column("gap needed", "gap_needed", score),
        column("told apart", "apart", lambda told: "yes" if told else "no", words=True).toned(
            "apart", {True: "good"}
        ),
    ]
    note = f"Only the first {MOST_PAIRS} pairs are listed." if pairs.height > MOST_PAIRS else ""
    table = Table("pairs", "Each model against the next", columns, pairs.head(MOST_PAIRS), note)
    figures = {
        "pairs": pairs.height,
        "told_apart": apart,
        "items": len(ranked.places),
        "median_gap": typical,
        "median_gap_needed": needed,
    }
    glance = Glance(
        f"{apart:,} of {pairs.height:,}",
        "models can be told from the next",
        "Compare any two in Models.",
        "models",
    )
    return Finding(
        sentence, caveat, [Bars("Between neighbours", bars)], [table], figures=figures, glance=glance
    )
