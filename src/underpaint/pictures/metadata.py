"""The little metadata that may be kept. It is read from wherever programs put it, and written afresh."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from underpaint.pictures.quiet import no_warnings

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "exif": "http://ns.adobe.com/exif/1.0/",
}
_DATE = re.compile(r"(\d{4})[-:]?(\d\d)[-:]?(\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?[.\d]*(Z|[-+]\d\d:\d\d)?)?")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_IPTC_RESOURCE, _IPTC_DATE = b"8BIM\x04\x04", 55


@dataclass(frozen=True)
class _Places:
    """Where each standard keeps one text."""

    xmp: str
    xmp_array: str | None = None
    exif: int | None = None
    iptc: int | None = None
    png: str | None = None


_TEXTS = {
    "author": _Places("dc:creator", "Seq", Base.Artist, 80, "Author"),
    "credit": _Places("photoshop:Credit", iptc=110),
    "rights": _Places("dc:rights", "Alt", Base.Copyright, 116, "Copyright"),
    "terms": _Places("xmpRights:UsageTerms", "Alt"),
    "licence": _Places("xmpRights:WebStatement"),
    "title": _Places("dc:title", "Alt", iptc=5, png="Title"),
    "caption": _Places("dc:description", "Alt", Base.ImageDescription, 120, "Description"),
}


@dataclass(frozen=True)
class Metadata:
    """Nothing else is ever copied, so no location, serial number or thumbnail can slip through."""

    texts: dict[str, list[str]] = field(default_factory=dict)
    date: str | None = None  # when it was taken, in ISO 8601
    dpi: tuple[float, float] | None = None

    @classmethod
    def of(cls, info: dict[Any, Any]) -> "Metadata":
        """`info` has Pillow's keys. Whatever is damaged is passed over."""
        exif, xmp, iptc = exif_tags(info), _xmp_values(_xmp(info)), _iptc_values(info)
        texts = {}
        for name, places in _TEXTS.items():
            sources = xmp.get(places.xmp), [exif.get(places.exif or 0)], iptc.get(places.iptc or 0)
            for values in (*sources, [_png_text(info, places.png or "")]):
                if found := [text for text in map(_text, values or []) if text]:
                    texts[name] = found if places.xmp_array == "Seq" else found[:1]
                    break
        dates = [
            _text(exif.get(Base.DateTimeOriginal)) + _text(exif.get(Base.OffsetTimeOriginal)),
            *(xmp.get(name, [""])[0] for name in ("photoshop:DateCreated", "exif:DateTimeOriginal")),
            iptc.get(_IPTC_DATE, [""])[0],
            exif.get(Base.DateTimeDigitized),
            xmp.get("xmp:CreateDate", [""])[0],
            _png_text(info, "Creation Time"),
            exif.get(Base.DateTime),
        ]
        return cls(texts, next(filter(None, map(_iso_date, dates)), None), _dpi(info, exif))

    @property
    def has_copyright(self) -> bool:
        return bool(self.texts.keys() & {"rights", "terms", "licence"})

    def exif(self) -> Image.Exif:
        exif = Image.Exif()
        for name, values in self.texts.items():
            if tag := _TEXTS[name].exif:
                exif[tag] = "; ".join(values).encode()
        if self.dpi:
            exif.update(
                {Base.XResolution: self.dpi[0], Base.YResolution: self.dpi[1], Base.ResolutionUnit: 2}
            )
        if self.date and "T" in self.date:
            taken = {Base.DateTimeOriginal: self.date[:19].replace("-", ":").replace("T", " ")}
            exif[IFD.Exif] = taken | ({Base.OffsetTimeOriginal: self.date[19:]} if self.date[19:] else {})
        return exif

    def png_texts(self) -> dict[str, str]:
        return {key: "; ".join(values) for name, values in self.texts.items() if (key := _TEXTS[name].png)}

    def xmp(self) -> bytes:
        from html import escape

        body = f"<photoshop:DateCreated>{self.date}</photoshop:DateCreated>" if self.date else ""
        for name, values in self.texts.items():
            places, content = _TEXTS[name], escape(values[0])
            if array := places.xmp_array:
                language = ' xml:lang="x-default"' if array == "Alt" else ""
                items = "".join(f"<rdf:li{language}>{escape(value)}</rdf:li>" for value in values)
                content = f"<rdf:{array}>{items}</rdf:{array}>"
            body += f"<{places.xmp}>{content}</{places.xmp}>"
        spaces = "".join(f' xmlns:{name}="{url}"' for name, url in _NAMESPACES.items() if f"<{name}:" in body)
        packet = (
            '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
            f'<rdf:RDF xmlns:rdf="{_RDF}"><rdf:Description rdf:about=""{spaces}>{body}</rdf:Description>'
            '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
        )
        return packet.encode() if body else b""


def exif_tags(info: dict[Any, Any]) -> dict[int, Any]:
    """The tags that matter here, from the main, the EXIF and the interoperability directories."""
    wanted = {
        None: (
            *(places.exif for places in _TEXTS.values() if places.exif),
            *(Base.Orientation, Base.DateTime, Base.XResolution, Base.YResolution, Base.ResolutionUnit),
        ),
        IFD.Exif: (Base.DateTimeOriginal, Base.OffsetTimeOriginal, Base.DateTimeDigitized, Base.ColorSpace),
        IFD.Interop: (Base.InteropIndex,),
    }
    exif, found = Image.Exif(), {}
    if not (data := info.get("exif") or _raw_profile(info, "exif") or _raw_profile(info, "APP1")):
        return {}
    with no_warnings(), suppress(Exception):  # Pillow's errors for damaged EXIF share no base class
        exif.load(data)
        for directory, tags in wanted.items():
            for tag in tags:
                with suppress(Exception):
                    found[int(tag)] = (exif.get_ifd(directory) if directory else exif)[tag]
    return found


def orientation(info: dict[Any, Any], exif: dict[int, Any]) -> int:
    stated = re.search(rb'tiff:Orientation(?:="|>)([0-9])', _xmp(info))
    value = exif.get(Base.Orientation, int(stated[1]) if stated else 1)
    return int(value) if value in range(2, 9) else 1


def states_adobe_rgb(exif: dict[int, Any]) -> bool:
    """A camera says so by DCF's option file, and Sony's by a colour space of 2."""
    space = exif.get(Base.ColorSpace)
    return space == 2 or (space != 1 and _text(exif.get(Base.InteropIndex)) == "R03")


def _png_text(info: dict[Any, Any], keyword: str) -> bytes:
    value = info.get(f"text {keyword}") or info.get(keyword)
    return value.encode(errors="replace") if isinstance(value, str) else value or b""


def _raw_profile(info: dict[Any, Any], name: str) -> bytes:
    """ImageMagick's way to keep another standard's metadata in a PNG."""
    with suppress(ValueError, IndexError):
        return bytes.fromhex(_png_text(info, f"Raw profile type {name}").split(b"\n", 3)[3].decode())
    return b""


def _xmp(info: dict[Any, Any]) -> bytes:
    return _png_text(info, "XML:com.adobe.xmp") or _png_text(info, "xmp") or _raw_profile(info, "xmp")


def _xmp_values(packet: bytes) -> dict[str, list[str]]:
    """The picture's own properties, and not those of the pictures it was made from."""
    from xml.etree import ElementTree

    start, end = packet.find(b"<rdf:RDF"), packet.rfind(b"</rdf:RDF>")
    prefixes, found = {f"{{{url}": name for name, url in _NAMESPACES.items()}, {}
    with suppress(ElementTree.ParseError):
        # Cut to its root, a packet has no place to declare entities.
        root = ElementTree.fromstring(packet[start:end].decode(errors="replace") + "</rdf:RDF>")
        for description in root:
            values = {name: [value] for name, value in description.attrib.items()}
            for each in description:
                values[each.tag] = [item.text or "" for item in each.iter(f"{{{_RDF}}}li")] or [
                    each.text or ""
                ]
            for tag, texts in values.items():
                space, _, name = tag.partition("}")
                found[f"{prefixes.get(space)}:{name}"] = texts
    return found


def _iptc_values(info: dict[Any, Any]) -> dict[int, list[bytes]]:
    block = info.get("iptc") or _raw_profile(info, "iptc") or _raw_profile(info, "8bim")
    if (at := block.find(_IPTC_RESOURCE) + len(_IPTC_RESOURCE)) >= len(_IPTC_RESOURCE):
        block = block[at + (int.from_bytes(block[at : at + 1]) + 2 & ~1) + 4 :]  # a padded name, a length
    found: dict[int, list[bytes]] = {}
    for record, number, value in _datasets(block):
        if record == 2:
            found.setdefault(number, []).append(value)
    return found


def _datasets(block: bytes) -> Iterator[tuple[int, int, bytes]]:
    at = 0
    while at + 5 <= len(block) and block[at] == 0x1C:
        end = at + 5 + int.from_bytes(block[at + 3 : at + 5])
        yield block[at + 1], block[at + 2], block[at + 5 : end]
        at = end


def _text(value: Any) -> str:
    """Pillow reads EXIF as Latin-1, where most programs write UTF-8."""
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    if not isinstance(value, str):
        return ""
    with suppress(UnicodeError):
        value = value.encode("latin-1").decode()
    return _NOT_XML.sub(" ", value).strip()


def _iso_date(value: Any) -> str | None:
    if not (found := _DATE.match(_text(value))) or found[1] == "0000":
        return None
    year, month, day, minutes, seconds, zone = found.groups("")
    time = f"T{minutes}{seconds or ':00'}{zone.replace('Z', '+00:00')}" if minutes else ""
    return f"{year}-{month}-{day}{time}"


def _dpi(info: dict[Any, Any], exif: dict[int, Any]) -> tuple[float, float] | None:
    scale = {2: 1, 3: 2.54}.get(exif.get(Base.ResolutionUnit, 2), 0)
    stated: Any = [exif.get(Base.XResolution), exif.get(Base.YResolution)]
    for pair, factor in (stated, scale), (info.get("dpi"), 1):
        with suppress(TypeError, ValueError, ZeroDivisionError):
            across, down = (round(float(value) * factor, 1) for value in pair or ())
            if 1 < across < 65536 and 1 < down < 65536:
                return (down, across) if orientation(info, exif) > 4 else (across, down)
    return None
