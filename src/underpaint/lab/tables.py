"""A table of text, as HTML and as LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

_LATEX_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}


def number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def _latex(text: str) -> str:
    def inert(found: re.Match[str]) -> str:
        return f"\\{_LATEX_WORDS[found[0]]}{{}}" if found[0] in _LATEX_WORDS else f"\\{found[0]}"

    escaped = re.sub(r"[\\~^<>|&%$#_{}]", inert, text)
    return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped  # or a row's end would take it


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def to_html(self, kind: str = "") -> str:
        head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in self.header)
        body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in self.rows)
        note = f"<p>{escape(self.note)}</p>" if self.note else ""
        return f'{note}<div class="scroll {kind}"><table><tr>{head}</tr>{body}</table></div>'

    def to_latex(self) -> str:
        """For the booktabs package."""
        head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in [self.header, *self.rows])
        caption = _latex(f"{self.title}. {self.note}".strip())
        columns = "l" + "r" * (len(self.header) - 1)
        return "\n".join(
            [
                rf"\begin{{table}}\centering\caption{{{caption}}}",
                rf"\begin{{tabular}}{{{columns}}}\toprule",
                head + r" \midrule",
                *body,
                r"\bottomrule\end{tabular}\end{table}",
            ]
        )
