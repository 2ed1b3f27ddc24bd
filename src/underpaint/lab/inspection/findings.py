"""What an inspection returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from underpaint.support.text import escaped

Level = Literal["suspect", "unchecked", "note"]
Kind = Literal["appended", "container", "bit-plane", "lowest-bits", "coefficients"]
LEVELS: tuple[Level, ...] = ("suspect", "unchecked", "note")
_EXCERPT = 200  # characters


@dataclass(frozen=True)
class Content:
    """Bytes that were found, and what they are."""

    data: bytes = field(repr=False)
    what: str  # with its article: "a ZIP archive"
    suffix: str
    text: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"{self.what} ({len(self.data):,} bytes)"


@dataclass(frozen=True)
class Finding:
    """`unchecked` is something that could not be looked at, and a `note` something harmless."""

    level: Level
    kind: Kind
    sentence: str
    evidence: dict[str, str | float] = field(default_factory=dict)
    content: Content | None = None

    @property
    def data(self) -> bytes | None:
        return self.content.data if self.content else None

    @property
    def excerpt(self) -> str | None:
        """The start of a text that was found, safe to print."""
        text = self.content and self.content.text
        return escaped(text[:_EXCERPT]) + "..." * (len(text) > _EXCERPT) if text else None


@dataclass(frozen=True)
class Reading:
    """One statistic, which accuses above its threshold. A threshold of 1 means that it cannot tell."""

    score: float
    threshold: float

    @property
    def accuses(self) -> bool:
        return self.score > self.threshold

    def as_evidence(self) -> dict[str, str | float]:
        return {"score": round(self.score, 3), "threshold": round(self.threshold, 3)}


@dataclass(frozen=True)
class Inspection:
    score: float  # from 0 to 1: the share of bits replaced, or for a JPEG the detector's confidence
    suspect: bool  # by the score, or by any other finding
    estimates: dict[str, float]  # each classic test's guess at the share of samples that carry a message
    threshold: float  # the score above which this picture is suspect
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, reading: Reading, estimates: dict[str, float], findings: Iterable[Finding]) -> "Inspection":
        ordered = tuple(sorted(findings, key=lambda finding: LEVELS.index(finding.level)))
        suspect = any(finding.level == "suspect" for finding in ordered)
        return cls(reading.score, suspect, estimates, reading.threshold, ordered)

    @property
    def scored(self) -> bool:
        """False if statistics can say nothing about this picture, whatever its score."""
        return self.threshold < 1

    @property
    def verdict(self) -> Literal["suspect", "cannot judge", "no sign"]:
        if self.suspect:
            return "suspect"
        return "cannot judge" if any(each.level == "unchecked" for each in self.findings) else "no sign"

    def _names(self) -> list[str | None]:
        return [
            f"{number}-{finding.kind}.{finding.content.suffix}" if finding.content else None
            for number, finding in enumerate(self.findings, 1)
        ]

    def files(self) -> dict[str, bytes]:
        """What was found, under names that owe nothing to the picture."""
        named = zip(self._names(), self.findings, strict=True)
        return {name: finding.content.data for name, finding in named if name and finding.content}

    def as_fields(self) -> dict[str, Any]:
        """For JSON, so without the bytes."""
        findings = [
            {name: getattr(finding, name) for name in ("level", "kind", "sentence", "evidence", "excerpt")}
            | {"bytes": len(finding.content.data) if finding.content else None, "name": file_name}
            for file_name, finding in zip(self._names(), self.findings, strict=True)
        ]
        names = "verdict", "suspect", "score", "threshold", "scored", "estimates"
        return {name: getattr(self, name) for name in names} | {"findings": findings}
