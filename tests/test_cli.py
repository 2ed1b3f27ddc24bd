import io
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from conftest import encoded, random_bytes
from PIL import ExifTags, Image

import underpaint
from underpaint.cli.commands import app, run
from underpaint.pictures import read_picture
from underpaint.showcase import MESSAGE

HIDE = "hide --cover cover.png -o out.png"


@pytest.fixture
def call(tmp_path, monkeypatch, capsys, cat):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNDERPAINT_PASSPHRASE", "open sesame")
    cat.save("cover.png")

    def call(line, *more):
        status = run([*line.split(), *more])
        return status, *capsys.readouterr()

    return call


@pytest.mark.slow
def test_hide_degrade_reveal(call):
    assert call(HIDE, "--text", "naïve 秘密\n")[0] == 0
    assert call("degrade out.png --channel resize:0.75+jpeg:70 -o shared.jpg")[0] == 0
    assert call("reveal shared.jpg") == (0, "naïve 秘密\n", "")
    assert json.loads(call("reveal shared.jpg --json")[1])["text"] == "naïve 秘密\n"


def test_a_file_returns_under_its_name_and_replaces_nothing(call):
    Path("résumé 1.bin").write_bytes(random_bytes(500))
    assert json.loads(call(f"{HIDE} --method dense --json", "résumé 1.bin")[1])["method"] == "dense"
    Path("résumé 1.bin").write_bytes(b"newer")
    assert call("reveal out.png")[0] == 2 and Path("résumé 1.bin").read_bytes() == b"newer"
    assert call("reveal out.png --force")[0] == 0 and Path("résumé 1.bin").read_bytes() == random_bytes(500)


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("reveal cover.png -o out", 1, "nothing found"),
        ("reveal notes.txt", 2, "not a readable"),
        ("reveal missing.png", 2, "No such file"),
        ("hide --text hi --cover cover.png -o cover.png", 2, "already exists"),
        ("hide --text hi --cover cover.png -o nowhere/out.png", 2, "does not exist"),
        ("hide --text hi --cover cover.png -o out.gif", 2, "use one of"),
        ("hide --text hi -o out.png", 2, "--cover"),
        (HIDE, 2, "one secret"),
        (f"{HIDE} notes.txt --text hi", 2, "one secret"),
        (f"{HIDE} --text hi --method magic", 2, "unknown method"),
        (f"{HIDE} --text hi --method dense --survive jpeg:50", 2, "does not apply"),
        (f"{HIDE} --text hi --passphrase hunter2", 2, "No such option"),
        (f"{HIDE} cover.png --method stealth", 3, "holds"),
        (f"{HIDE} notes.txt --method stealth --fit", 3, "only a picture"),
        (f"{HIDE} --text hi --format jpg", 2, "no name for a JPEG"),
        (f"{HIDE} --text hi --quality 80", 2, "lossless"),
        (f"{HIDE} --text hi --spare 1", 2, "add --split"),
        (f"{HIDE} --text hi --split --spare -1", 2, "spare pictures"),
        (f"{HIDE} --text hi --split --method unet", 2, "only scrambles"),
        ("degrade cover.png --channel jpeg:900 -o out.png", 2, "from 1 to 100"),
        ("train magic --photos . -o run", 2, "unknown recipe"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(call, line, status, cause):
    Path("notes.txt").write_bytes(random_bytes(20000))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    found, out, error = call(line)
    assert (found, out, error.count("\n")) == (status, "", 1) and cause in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_json_has_capacity_and_errors(call):
    room = json.loads(call("capacity cover.png --method stealth --json")[1])["bytes"]
    failure = json.loads(call(f"{HIDE} cover.png --method stealth --json")[1])
    assert (failure["status"], failure["capacity"]) == (3, room)


def test_passphrase_files_as_editors_save_them(call):
    call(f"{HIDE} --text hi --method dense")
    for content, status in (
        (b"\xef\xbb\xbfopen sesame\r\n", 0),
        ("open sesame".encode("utf-16"), 2),
        (b"\n", 2),
    ):
        Path("phrase").write_bytes(content)
        assert call("reveal out.png --passphrase-file phrase")[0] == status


def test_the_prompt_asks_twice_when_hiding(call, monkeypatch):
    answers = iter(["one", "other", "same", "same", "same"])
    monkeypatch.delenv("UNDERPAINT_PASSPHRASE")
    monkeypatch.setattr("getpass.getpass", lambda prompt: next(answers))
    assert "differ" in call(f"{HIDE} --text hi --method dense")[2]
    assert call(f"{HIDE} --text hi --method dense")[0] == 0
    assert call("reveal out.png")[1] == "hi"


def test_a_terminal_is_shown_escape_sequences_and_does_not_obey_them(call, monkeypatch):
    call(f"{HIDE} --method dense --text", "\x1b[2Jgone")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert call("reveal out.png")[1] == "\\x1b[2Jgone\n"


@pytest.mark.slow
def test_pipes(call):
    def pipe(line, data):
        return subprocess.run(
            [sys.executable, "-m", "underpaint", *line.split()], input=data, capture_output=True
        )

    picture = pipe("hide - --cover cover.png -o -", random_bytes(50)).stdout
    assert pipe("reveal -", pipe("degrade - --channel jpeg:60 -o -", picture).stdout).stdout == random_bytes(
        50
    )
    assert list(Path().iterdir()) == [Path("cover.png")]


@pytest.mark.slow
def test_the_demo_shows_every_method_from_real_files(call):
    status, out, _ = call("demo -o shown")
    assert status == 0 and MESSAGE in out and "unet: a picture" in out and "digdh: a picture" in out
    assert read_picture("shown/sheet.png").height > 900
    assert call("demo -o shown")[0] == 2


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_each_help_has_an_example_that_parses(call, command):
    example = " ".join(call(f"{command} --help")[1].partition("Example: underpaint")[2].split())
    name, *arguments = shlex.split(example)
    assert name == (command or "hide")
    typer.main.get_command(app).commands[name].make_context(name, arguments)


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "underpaint", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in loaded and not {"numpy", "PIL", "torch", "uvicorn", "joblib", "rich"} & set(loaded)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ins", "inspect"),
        ("hide --sur", "--survive"),
        ("reveal --method ste", "stealth"),
        ("degrade --channel wh", "whatsapp"),
        ("train ud", "udh"),
    ],
)
def test_the_shell_completes(call, monkeypatch, capsys, typed, offered):
    monkeypatch.setenv("_UNDERPAINT_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"underpaint {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    with pytest.raises(SystemExit):
        run([])
    assert capsys.readouterr().out.split() == [offered]


def test_a_text_from_standard_input_is_a_text(call, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("hé\n".encode())))
    call(f"{HIDE} - --method dense")
    assert json.loads(call("reveal out.png --json")[1])["text"] == "hé\n"
    underpaint.hide(b"bare", "cover.png", passphrase="open sesame", method="dense", output="bare.png")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert call("reveal bare.png")[1] == "bare\n"


@pytest.mark.parametrize(("name", "stored"), [(b"caf\xe9.txt", "caf_.txt"), (b"a\\b\t.txt", "a_b_.txt")])
def test_a_name_that_cannot_travel_is_mended(call, name, stored):
    Path(os.fsdecode(name)).write_bytes(b"menu")
    status, _, error = call(f"{HIDE} --method dense", os.fsdecode(name))
    assert status == 0 and f"goes as {stored}" in error
    assert call("reveal out.png")[0] == 0 and Path(stored).read_bytes() == b"menu"


def test_a_saved_picture_is_what_its_name_says_or_is_refused(call, cat, key):
    lossless = underpaint.hide(text="hi", cover="cover.png", passphrase=key, method="dense")
    in_coefficients = underpaint.hide(text="hi", cover=encoded(cat, "JPEG"), passphrase=key, method="stealth")
    lossless.save("a.tif")
    assert Image.open("a.tif").format == "TIFF" and underpaint.reveal("a.tif", passphrase=key).text == "hi"
    for hidden, name in (lossless, "a.jpg"), (lossless, "a.gif"), (in_coefficients, "a.png"):
        with pytest.raises(underpaint.BadInputError):
            hidden.save(name)
        assert not Path(name).exists()


@pytest.mark.slow
def test_a_jpeg_stays_one_in_python_and_can_still_be_saved_as_a_png(call, cat, key):
    hidden = underpaint.hide(text="hi", cover=encoded(cat, "JPEG", quality=90), passphrase=key)
    hidden.save("a.png")
    assert hidden.format.name == "JPEG" and Image.open("a.png").format == "PNG"
    assert underpaint.reveal("a.png", passphrase=key).text == "hi"


@pytest.mark.slow
def test_format_quality_and_metadata_reach_a_folder(call, cat):
    Path("in").mkdir()
    exif = Image.Exif()
    exif[ExifTags.Base.Copyright] = "Ada"
    cat.save("in/a.png", exif=exif)
    line = "hide --text hi --cover in --jobs 1 --format jpg"
    assert "Dropped the copyright notice; --keep-metadata" in call(f"{line} -o plain")[2]
    assert "Dropped" not in call(f"{line} -o kept --quality 80 --keep-metadata")[2]
    assert not Image.open("plain/a.jpg").getexif()
    assert Image.open("kept/a.jpg").getexif()[ExifTags.Base.Copyright] == "Ada"
    assert Path("kept/a.jpg").stat().st_size < Path("plain/a.jpg").stat().st_size
