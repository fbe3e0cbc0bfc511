"""The warning that most of the weight rests on imputed values."""

from benchtui.audit.derived import AuditContext
from benchtui.audit.warnings import LOW_MEASURED_SHARE
from benchtui.audit.weights.weights import weights
from benchtui.present.document import Bar, Bars, Evidence
from benchtui.present.findings.finding import Finding, Glance, Stake


def finding(audit: AuditContext, sentence: str) -> Finding:
    result = weights(audit)
    shares, rows = result.measured_share(), result.rows
    measured = {name: result.measured[name][rows] for name in result.uses}
    bars = [
        Bar(name, shares[name], f"{shares[name]:.1%}", Evidence(f"measured {name}", rows[mask]))
        for name, mask in measured.items()
    ]
    least = min(result.uses, key=lambda name: shares[name])
    step = f"Measure {least} on more of the items."
    return Finding(
        sentence,
        "To weigh measured items only, set missing to drop.",
        [Bars("Weight on measured items", bars, (LOW_MEASURED_SHARE, "warning"))],
        behind=Evidence(f"imputed {least}", rows[~measured[least]]),
        figures={"measured_share": shares},
        glance=Glance(f"{shares[least]:.1%}", f"of the weight is on measured {least}", step),
        stake=Stake.fault(1 - shares[least]),
        title="Mostly imputed" if sum(bar.value < LOW_MEASURED_SHARE for bar in bars) > 1 else "",
    )
