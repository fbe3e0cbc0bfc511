"""The sections about components. See sections.py."""

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.components import coverage, redundancy
from benchtui.audit.ranks.leaderboard import leaderboard, listed
from benchtui.present.document import Column, Record, column
from benchtui.present.ranks.sentences import MODEL, Section, amount, percent, score, span, words, yes
from benchtui.text import counted

MATRIX_COLUMNS = 12  # capabilities; more are listed instead


def components(audit: AuditContext, frame: pl.DataFrame) -> Section:
    composite, per_item = audit.policy.composite, leaderboard(audit).pipeline.layout.scores.per_item
    scaled = bool((frame["normalised"] != frame["observed"]).any())
    columns = (
        column("component", "component"),
        MODEL,
        column("score", "observed", score),
        *[span("interval", "observed_lo", "observed_hi", score)] * per_item,
        *[column("numerator", "numerator", amount), column("denominator", "denominator", amount)] * per_item,
        *[column("normalised", "normalised", score)] * scaled,
        *[column("baseline", "baseline", ".4g"), column("reference", "reference", ".4g")] * scaled,
        column("share", "share", percent),
    )
    lead = f"{counted(frame['component'].n_unique(), 'component')}, one per {composite.by}."
    note = (
        "Item weights have mean 1 within a component, so equal weights give plain counts. Intervals are 95%."
    )
    if not per_item:
        note = "The source has no item rows, so there are no counts and no intervals."
    elif composite.missing == "baseline" and (frame["items_scored"] < frame["items"]).any():
        columns += (Column("at baseline", lambda record: f"{record['items'] - record['items_scored']:,}"),)
    return Section("components", "Components", lead, frame, columns, note)


_ALONE = "There is nothing to compare: it takes two components and a ranked model."


def correlations(audit: AuditContext, frame: pl.DataFrame) -> Section:
    alike, pairs = (frame["r"] >= 0.9).sum(), counted(frame["r"].count(), "pair")
    lead = f"Across models, the correlation is 0.9 or more for {alike:,} of {pairs} of components."
    if not frame["r"].count():
        lead = "No correlation is defined: it takes three models whose scores differ."
    lead = " ".join(
        [lead if frame.height else _ALONE, *(notice.text for notice in redundancy(audit).notices)]
    )
    columns = (
        column("component", "first"),
        column("with", "second"),
        column("r", "r", ".3f"),
        span("interval", "r_lo", "r_hi", "{:.2f}".format),
        column("models", "models", ","),
    )
    note = "Pearson's r, with Fisher's 95% interval. It takes the models to be unrelated."
    return Section("correlations", "Redundancy", lead, frame, columns, note if frame.height else "")


def omissions(audit: AuditContext, frame: pl.DataFrame) -> Section:
    decisive = frame.filter("changes_winner")["component"].to_list()
    lead = "The winner is the same whichever one component is left out." if frame.height else _ALONE
    if decisive:
        lead = f"The winner changes without {'any one of ' * (len(decisive) > 1)}{listed(decisive)}."
    columns = (
        column("left out", "component"),
        words("winner", "winners", listed),
        words("changed", "changes_winner", yes),
        column("ranks moved", "ranks_changed", ","),
    )
    return Section("omissions", "Leaving out each component", lead, frame, columns)


def capabilities(audit: AuditContext, frame: pl.DataFrame) -> Section:
    found, title = coverage(audit), "Coverage"
    if not found.capabilities:
        return Section("capabilities", title, "The policy declares no capabilities.", frame, ())
    lead = (
        f"Nothing covers {listed(found.gaps, 12)}." if found.gaps else "Every declared capability is covered."
    )
    if found.unclaimed:
        lead += f" No capability is declared for {listed(found.unclaimed)}."
    note = "Each cell is the share of the score's weight that serves the capability."
    if len(found.capabilities) > MATRIX_COLUMNS:
        columns = (
            column("capability", "capability"),
            column("component", "component"),
            column("share", "share", percent),
        )
        return Section("capabilities", title, lead, frame, columns, note)
    shares = {(capability, component): share for capability, component, _, share in found.cells.iter_rows()}
    totals = dict(found.cells.group_by("capability").agg(pl.col("share").sum()).iter_rows())

    def cells(capability: str) -> Column:
        def cell(record: Record) -> str:
            if record["component"] is None:
                return percent(totals[capability]) if capability in totals else "gap"
            share = shares.get((capability, record["component"]))
            return "·" if share is None else percent(share)

        return Column(capability, cell)

    rows = pl.DataFrame({"component": [None, *frame["component"].drop_nulls().unique(maintain_order=True)]})
    first = Column("component", lambda record: record["component"] or "(all)", numeric=False)
    return Section("capabilities", title, lead, rows, (first, *map(cells, found.capabilities)), note)


def pareto(audit: AuditContext, frame: pl.DataFrame) -> Section:
    lead = (
        f"The Pareto set holds {frame['on_frontier'].sum():,} of {counted(frame.height, 'model')} with "
        "every component: no other is as good on all components and better on one."
    )
    columns = (
        MODEL,
        words("in set", "on_frontier", yes),
        Column("against top", lambda r: f"{r['wins_against_top']}–{r['losses_to_top']}"),
        words("best on", "leads", lambda names: listed(names, 2)),
        *[column("dominated by", "dominator")] * bool(frame["dominator"].count()),
    )
    note = '"Against top" counts the components won and lost against the first model listed.'
    return Section("pareto", "Pareto set", lead, frame, columns, note)
