"""Findings as the rows that the API returns."""

from collections.abc import Iterable
from typing import Any

from kgfuzzy.findings.finding import Finding
from kgfuzzy.findings.wrong import Cause
from kgfuzzy.names import Names
from kgfuzzy.present.sentences import Sentences

Row = dict[str, Any]
TRIPLE = ("subject", "predicate", "object")
ANSWER = (*TRIPLE, "probability", "reasons", "rule", "action")
DOUBT = (*TRIPLE, "probability", "reasons", "kind", "source", "rule", "action")
CAUSE = ("count", "kind", "predicate", "cause", "subject", "object", "rule")


def of_findings(findings: Iterable[Finding], names: Names) -> list[Row]:
    sentences, rows = Sentences(names), []
    for finding in findings:
        reasons = [sentences.reason(reason) for reason in finding.reasons]
        reasons += [sentences.correction(finding.correction)] if finding.correction else []
        row: Row = dict(zip(TRIPLE, finding.triple), probability=finding.probability, reasons=reasons)
        row |= {"kind": finding.kind} if finding.kind else {}
        rows.append(row | {"rule": finding.rule.id, "action": finding.action})
    return rows


def of_causes(causes: Iterable[Cause], names: Names) -> list[Row]:
    """Each with its worst finding as the example."""
    sentences, rows = Sentences(names), []
    for cause in causes:
        (s, p, o), rule = cause.findings[0].triple, cause.findings[0].rule
        values = (
            len(cause.findings),
            cause.kind,
            p,
            sentences.cause(cause.kind, rule),
            s,
            o,
            rule.id if rule.name == cause.kind else None,
        )
        rows.append(dict(zip(CAUSE, values)))
    return rows
