import base64
import bz2
import gzip
import io
import json
import lzma
import shutil
import struct
import subprocess
import tarfile
import zipfile
import zlib

import numpy as np
import pytest
from conftest import encoded, random_bytes
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageDraw, ImageEnhance, ImageOps, PngImagePlugin
from skimage import data

from underpaint import BadInputError, inspect
from underpaint.cli import main
from underpaint.lab.controls import with_random_bits
from underpaint.lab.inspection import bit_planes
from underpaint.lab.inspection.container import container_findings
from underpaint.lab.inspection.layouts import layout_of
from underpaint.lab.inspection.trailers import trailer_findings
from underpaint.lab.jpeg_controls import with_f5, with_jsteg
from underpaint.pictures import format_named
from underpaint.support.arrays import to_bits

TEXT = b"The key is under the third stone to the left of the old mill gate."
FORMATS = ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIC"]


def zipped(text=TEXT):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(zipfile.ZipInfo("../../note.txt"), text)
    return stream.getvalue()


def tarred():
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as file:
        (entry := tarfile.TarInfo("note.txt")).size = len(TEXT)
        file.addfile(entry, io.BytesIO(TEXT))
    return stream.getvalue()[:2048]


@pytest.fixture(scope="module")
def small(cat):
    return cat.crop((100, 60, 260, 180))


def file_of(image, name):
    return format_named("heic").encode(image) if name == "HEIC" else encoded(image, name)


def in_bits(image, message, channels="RGB", depth=1, order="big", turn=lambda values: values, skip=0):
    values = np.array(image.convert("RGBA" if "A" in channels else "RGB"))
    view, numbers = turn(values), ["RGBA".index(channel) for channel in channels]
    bits = np.unpackbits(np.frombuffer(message, np.uint8), bitorder=order)
    groups = np.pad(bits, (0, -len(bits) % depth)).reshape(-1, depth) @ (1 << np.arange(depth))[::-1]
    samples = view[..., numbers].reshape(-1)
    samples[skip : skip + len(groups)] = samples[skip : skip + len(groups)] >> depth << depth | groups
    view[..., numbers] = samples.reshape(*view.shape[:2], -1)
    return Image.fromarray(values)


def marked(image, payload=None, name="lsb-replacement"):
    return with_random_bits(name, image, payload, np.random.default_rng(0))


def suspects(picture, kind=None):
    found = inspect(picture).findings
    return [each for each in found if each.level == "suspect" and kind in (None, each.kind)]


def found_in(picture, kind=None):
    return [each.data for each in suspects(picture, kind) if each.data]


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def segment(marker, body):
    return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body


def with_segments(jpeg, *segments):
    return jpeg[:2] + b"".join(segments) + jpeg[2:]


def from_a_camera(image, **options):
    exif = Image.Exif()
    exif[271] = "Acme"
    return encoded(image, "JPEG", exif=exif, **options)


@pytest.mark.parametrize("name", FORMATS)
def test_what_is_appended_is_found_whole_in_every_format(name, small):
    clean = file_of(small, name)
    assert not inspect(clean).suspect
    for added, what in (zipped(), "ZIP"), (b"meet at the mill", "text"), (random_bytes(99), "no known type"):
        (finding,) = suspects(clean + added)
        assert (finding.data, finding.evidence["offset"]) == (added, len(clean))
        assert what in finding.sentence
    assert not inspect(clean + bytes(300) + b"\n").suspect


def test_a_phones_extras_are_named_and_do_not_cover_for_what_follows(small):
    xmp = b'<x hdrgm:Version="1.0" GCamera:MotionPhoto="1"/>'
    gain_map = small.convert("L").reduce(4)
    gain_map.encoderinfo = {"xmp": xmp}
    video = struct.pack(">I4s8sI4s", 16, b"ftyp", b"mp42", 508, b"mdat") + random_bytes(500)
    photo = encoded(small, "MPO", save_all=True, append_images=[gain_map], xmp=xmp) + video
    notes = " ".join(finding.sentence for finding in inspect(photo).findings)
    assert "gain map" in notes and "motion photo" in notes and not inspect(photo).suspect
    assert found_in(photo + zipped()) == [zipped()]
    assert found_in(photo + TEXT) == [TEXT]
    assert found_in(encoded(small, "JPEG") + video) == [video]


def test_a_cameras_preview_and_records_are_notes_but_another_picture_is_not(small, astronaut):
    photo, other = from_a_camera(small), encoded(astronaut.reduce(8), "JPEG")
    record = b"\0\0\x01\x0a\x0e\0\0\0Image_UTC_Data1700000000000"
    table = b"SEFH" + struct.pack("<5I", 107, 1, 0x0A010000, len(record), len(record))
    samsung = record + table + struct.pack("<I", len(table)) + b"SEFT"
    for extra in encoded(small.reduce(2), "JPEG"), struct.pack("<40I", *range(40)), samsung:
        assert [each.level for each in inspect(photo + extra).findings if each.kind == "appended"] == ["note"]
    for added in other, random_bytes(200), TEXT:
        assert found_in(photo + added) == found_in(photo + samsung + added) == [added]


def test_odd_chunks_and_segments_are_suspect_and_comments_are_notes(small):
    png, jpeg = encoded(small, "PNG"), encoded(small, "JPEG")
    noise = random_bytes(70_000)
    for picture, hidden in [
        (png[:-12] + chunk(b"stEg", TEXT) + png[-12:], TEXT),
        (png[:-12] + chunk(b"tEXt", b"Comment\0" + base64.b64encode(zipped())) + png[-12:], zipped()),
        (png[:-12] + chunk(b"zTXt", b"Title\0\0" + zlib.compress(zipped())) + png[-12:], zipped()),
        (png[:-12] + chunk(b"IDAT", TEXT) + png[-12:], TEXT),
        (with_segments(jpeg, segment(0xE9, noise[:60_000]), segment(0xE9, noise[60_000:])), noise),
        (with_segments(jpeg, segment(0xFE, noise[:300])), noise[:300]),
        (with_segments(jpeg, segment(0xE2, b"ICC_PROFILE\0\1\1" + zipped())), zipped()),
    ]:
        assert found_in(picture) == [hidden]
    text = PngImagePlugin.PngInfo()
    text.add_itxt("Description", "Größe\x1b[2J", zip=True)
    for picture in encoded(small, "PNG", pnginfo=text), encoded(small, "JPEG", comment="Größe\x1b[2J"):
        note = inspect(picture).findings[-1]
        assert (note.level, note.excerpt) == ("note", "Größe\\x1b[2J")


def test_rows_that_a_pngs_header_leaves_out_are_found(small):
    png = encoded(small, "PNG")
    cut = png[:8] + chunk(b"IHDR", png[16:20] + (100).to_bytes(4) + png[24:29]) + png[33:]
    assert [len(found) for found in found_in(cut)] == [20 * (1 + 3 * small.width)]


@given(
    st.sampled_from(FORMATS[:6]), st.lists(st.tuples(st.integers(4, 400), st.binary(max_size=4)), max_size=6)
)
def test_a_damaged_structure_is_walked_without_a_crash(name, damage):
    file = bytearray(encoded(Image.linear_gradient("L").resize((12, 12)), name) + zipped())
    for at, patch in damage:
        file[at : at + len(patch)] = patch
    if layout := layout_of(bytes(file)):
        assert layout.end is None or layout.end <= len(file)
        for finding in [*container_findings(layout), *trailer_findings(bytes(file), layout, None)]:
            assert finding.sentence.isprintable()


TURNS = [lambda values: values, lambda values: values.swapaxes(0, 1), lambda values: values[::-1]]


@given(
    st.sampled_from(["RGB", "BGR", "R", "G", "B", "A", "RGBA", "ABGR"]),
    st.sampled_from([1, 2, 3, 4]),
    st.sampled_from(["big", "little"]),
    st.sampled_from(TURNS),
)
def test_a_text_is_read_from_any_usual_order(small, channels, depth, order, turn):
    picture = in_bits(small, len(TEXT).to_bytes(4) + TEXT, channels, depth, order, turn)
    assert found_in(picture, "bit-plane") == [TEXT]


@pytest.mark.parametrize(
    "text",
    [
        b"meet me at noon.",
        b"flag{l0w_b1ts_4re_n0t_s4fe}",
        "Встретимся возле старой мельницы утром".encode(),
        "明日の朝、古い水車小屋の前で会いましょう。鍵は石の下です。".encode(),
        TEXT.decode().encode("utf-16-le"),
        random_bytes(32).hex().encode(),
        b"secret message " * 60,
    ],
)
def test_short_foreign_and_coded_texts_are_read(text, small):
    assert found_in(in_bits(small, text + bytes(2)), "bit-plane") == [text]


def test_the_layouts_of_stegano_and_of_the_tutorial_are_read(small):
    assert found_in(in_bits(small, b"%d:%bxyz" % (len(TEXT), TEXT))) == [TEXT]
    flagged = np.c_[to_bits(TEXT + b"\0").reshape(-1, 8), np.zeros(len(TEXT) + 1, int)]
    assert found_in(in_bits(small, np.packbits(flagged).tobytes())) == [TEXT]


@pytest.mark.parametrize("order", ["big", "little"])
def test_a_message_is_found_in_the_middle(order, small):
    assert found_in(in_bits(small, b"\0" + TEXT + b"\0", order=order, skip=20_003)) == [TEXT]
    assert found_in(in_bits(small, zipped(), "G", order=order, skip=8000)) == [zipped()]


def test_files_and_compressed_streams_are_cut_out_exactly(small):
    tiny = small.reduce(10)
    packed = [gzip.compress(TEXT), bz2.compress(TEXT), lzma.compress(TEXT), zipped(), tarred()]
    for file in [*packed, *(encoded(tiny, name) for name in ("PNG", "JPEG", "GIF", "WEBP"))]:
        assert found_in(in_bits(small, b"\1\2\3\4" + file, depth=2)) == [file]
    assert found_in(in_bits(small, zlib.compress(TEXT))) == [TEXT]


def test_a_compression_bomb_is_not_unpacked(small):
    bomb = zlib.compress(bytes(40_000_000))
    assert found_in(encoded(small, "PNG") + bomb) == [bomb]


def test_the_samples_are_read_as_the_file_stores_them(small):
    exif = Image.Exif()
    exif[274] = 8
    assert found_in(encoded(in_bits(small, TEXT + b"\0"), "PNG", exif=exif)) == [TEXT]
    palette = small.quantize(64)
    indices = in_bits(Image.fromarray(np.asarray(palette)), TEXT + b"\0", "R").getchannel("R")
    indices.putpalette(palette.getpalette())
    assert found_in(encoded(indices, "PNG")) == [TEXT]
    deep = np.dstack(
        [
            np.asarray(small)[..., None].reshape(120, -1),
            np.asarray(in_bits(small, TEXT + b"\0")).reshape(120, -1),
        ]
    )
    rows = b"".join(b"\0" + row.tobytes() for row in deep)
    header = chunk(b"IHDR", struct.pack(">2I5B", *small.size, 16, 2, 0, 0, 0))
    assert found_in(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    ) == [TEXT]


@pytest.mark.parametrize("share", [0, 0.1, 0.5])
def test_the_share_of_replaced_bits_is_estimated(share, cat, astronaut):
    for photo in cat, astronaut, Image.fromarray(data.camera()):
        found = inspect(marked(photo, share * len(photo.mode)))
        assert found.suspect == (found.score > found.threshold) == (share > 0)
        for estimate in found.score, *map(found.estimates.get, ("rs", "sample_pairs", "primary_sets")):
            assert estimate == pytest.approx(share, abs=0.05)


def test_chi_square_finds_how_far_a_message_runs_from_the_top(cat):
    samples = np.uint8(np.asarray(cat) * 0.77 // 1 * 1.25)  # a stretched histogram has uneven pairs
    assert inspect(samples).estimates["chi_square"] == 0
    samples[:150] = np.asarray(marked(Image.fromarray(samples[:150])))
    assert inspect(samples).estimates["chi_square"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("channel", "RBA")
def test_one_replaced_channel_is_named(channel, cat):
    (finding,) = suspects(in_bits(cat, random_bytes(cat.width * cat.height // 8), channel))
    assert finding.evidence["channels"] == channel and finding.evidence["score"] > 0.9


def test_a_palettes_replaced_indices_are_found(cat):
    clean = cat.quantize(256)
    changed = marked(Image.fromarray(np.asarray(clean)))
    changed.putpalette(clean.getpalette())
    assert inspect(encoded(clean, "PNG")).verdict == "no sign"
    assert [finding.evidence["channels"] for finding in suspects(encoded(changed, "PNG"))] == ["P"]


@pytest.mark.parametrize(("turn", "edge"), [*zip(TURNS, ["top", "left", "bottom"], strict=True)])
def test_an_encrypted_message_that_fills_only_the_start_is_found(turn, edge, cat):
    assert [each.evidence["edge"] for each in suspects(in_bits(cat, random_bytes(900), turn=turn))] == [edge]


def test_a_screenshot_is_judged_by_its_flat_areas():
    page = Image.new("RGB", (400, 200), "white")
    ImageDraw.Draw(page).text((10, 80), TEXT.decode(), "black")
    assert inspect(page).verdict == "no sign"
    assert inspect(in_bits(page, random_bytes(100))).suspect


def test_edited_and_drawn_pictures_are_not_accused(cat):
    ramp = Image.linear_gradient("L")
    edits = [ImageEnhance.Brightness(cat).enhance(gain) for gain in (0.5, 0.8, 0.9, 1.3, 2)]
    edits += [ImageOps.equalize(cat), ImageOps.posterize(cat, 7), cat.convert("P"), cat.convert("1")]
    drawn = [ramp, ramp.rotate(30), ramp.resize((700, 33)), Image.radial_gradient("L"), ramp.resize((32, 32))]
    assert [each for picture in edits + drawn for each in suspects(picture)] == []


def test_lsb_matching_is_not_seen_and_clipping_does_not_mislead(cat):
    assert not inspect(marked(cat, name="lsb-matching")).suspect
    burnt = cat.resize((902, 600), Image.Resampling.LANCZOS).point(lambda level: level + 110)
    assert not inspect(burnt).suspect
    assert inspect(marked(burnt, 1)).suspect


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9)), st.integers(1, 4))
def test_a_tiny_picture_cannot_be_judged(plane, channels):
    found = inspect(np.dstack([plane] * channels))
    assert 0 <= found.score <= 1
    assert (found.verdict, found.scored) == ("cannot judge", False)


def test_what_was_not_looked_at_is_never_called_clean(small, cat, monkeypatch):
    animation = encoded(small, "PNG", save_all=True, append_images=[small.rotate(9)])
    jpeg = encoded(cat, "JPEG")
    unjudged = [
        animation,
        encoded(small, "WEBP"),
        encoded(small.reduce(8), "JPEG"),
        Image.open(io.BytesIO(jpeg)),
    ]
    assert {inspect(picture).verdict for picture in unjudged} == {"cannot judge"}

    def refuse(data):
        raise BadInputError("this JPEG has an unusual coding")

    monkeypatch.setattr("underpaint.lab.inspection.jpeg.Coefficients", refuse)
    found = inspect(jpeg)
    assert found.verdict == "cannot judge" and "unusual coding" in found.findings[0].sentence


def test_a_damaged_picture_is_refused_unless_something_is_found_in_its_file(small):
    png = encoded(small, "PNG")
    broken = png[:60] + bytes(200) + png[260:]
    with pytest.raises(BadInputError, match="damaged"):
        inspect(broken)
    assert found_in(broken + zipped()) == [zipped()]


@pytest.mark.parametrize("quality", [60, 75, 90])
def test_the_jpeg_detector_names_the_tool(quality, astronaut):
    cover, rng = encoded(astronaut, "JPEG", quality=quality), np.random.default_rng(0)
    clean = inspect(cover)
    assert clean.verdict == "no sign" and clean.score < clean.threshold
    for tool, picture in ("JSteg", with_jsteg(cover, 0.3, rng)), ("F5", with_f5(cover, 0.6, rng)):
        (finding,) = suspects(picture)
        assert finding.evidence["tool"] == tool


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("steghide", "steghide embed -cf cover.jpg -ef message -sf out.jpg -p key"),
        ("OutGuess", "outguess -k key -d message cover.jpg out.jpg"),
    ],
)
def test_the_jpeg_detector_finds_the_real_tools(tool, command, astronaut, tmp_path):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{tool} is not installed")
    astronaut.save(tmp_path / "cover.jpg", quality=80)
    (tmp_path / "message").write_bytes(random_bytes(900))
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    assert [finding.evidence["tool"] for finding in suspects(tmp_path / "out.jpg")] == [tool]


def test_the_header_of_f5s_encoder_raises_the_score_but_does_not_accuse(cat):
    jpeg = encoded(cat, "JPEG", quality=80)
    parts = layout_of(jpeg).parts
    tables = [b"".join(part.body for part in kind) for kind in (parts[1:3], parts[3:4], parts[4:8])]
    joined = jpeg[:20] + b"".join(map(segment, b"\xdb\xc0\xc4", tables)) + jpeg[parts[8].offset - 4 :]
    assert inspect(jpeg).score < inspect(joined).score < 0.5
    assert suspects(
        with_segments(jpeg, segment(0xFE, b"JPEG Encoder Copyright 1998, James R. Weeks and BioElectroMech."))
    )


@pytest.mark.parametrize("by_magnitude", [False, True])
def test_a_plain_text_is_read_from_jsteg(by_magnitude, cat):
    rng, bits = np.random.default_rng(0), to_bits(TEXT + b"\0")
    assert found_in(with_jsteg(encoded(cat, "JPEG"), bits, rng, by_magnitude=by_magnitude)) == [TEXT]


def test_the_picture_of_the_planes_shows_each_bit():
    plane = np.zeros((300, 300), np.uint8)
    plane[:100], plane[200:] = 1, 128
    sheet = np.asarray(bit_planes(plane))
    tiles = [sheet[24:324, 8 + 308 * column :][:, :300] for column in range(4)]
    assert [tile.tolist() for tile in tiles] == [(255 * (plane >> bit & 1)).tolist() for bit in (0, 1, 2, 7)]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr("sys.argv", ["underpaint", "inspect", "--jobs", "1", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return run


def test_the_command_shows_text_escaped_and_saves_under_its_own_names(command, small, tmp_path):
    text = b"Hello there, \x1b]0;pwned\x1b\\ and goodbye"
    (tmp_path / "a.png").write_bytes(encoded(small, "PNG") + text)
    (tmp_path / "a.bmp").write_bytes(encoded(small, "BMP") + zipped())
    status, out, _ = command("a.png a.bmp --extract found --planes found")
    assert status == 0 and "(threshold 0." in out and "\\x1b]0;pwned" in out and "\x1b" not in out
    saved = {path.name: path.read_bytes() for path in (tmp_path / "found").iterdir()}
    assert (saved.pop("a.1-appended.txt"), saved.pop("a-2.1-appended.zip")) == (text, zipped())
    assert sorted(saved) == ["a-2.bit-planes.png", "a.bit-planes.png"]
    status, _, error = command("a.png --extract found")
    assert status == 2 and "already exists" in error
    (picture,) = json.loads(command("a.png --extract found --force --json")[1])["pictures"]
    assert (picture["verdict"], picture["findings"][0]["bytes"]) == ("suspect", len(text))
    assert len(picture["saved"]) == 1 and {"score", "suspect", "threshold", "estimates"} < set(picture)
