import http.client
import io
import signal
from urllib.parse import urlsplit

import psutil
import pytest
from conftest import encoded, random_bytes
from PIL import Image, ImageCms
from serving import eventually, served, workers_of

from underpaint.cli.commands import run
from underpaint.pictures import read_picture
from underpaint.web import jobs, messages
from underpaint.web.previews import comparison


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("server")) as server:
        yield server


def send(server, body=None, path="/work", **headers):
    connection = http.client.HTTPConnection(urlsplit(server.address).netloc)
    connection.request("GET" if body is None else "POST", path, body, headers)
    return connection.getresponse()


def last_message(response):
    return [*map(messages.decode, messages.unframed(response))][-1]


def ask(server, job, **fields):
    return last_message(send(server, messages.encode({"job": job} | fields)))


def start_long_work(server, cat):
    """Returns once a worker has reported progress, with seconds of work still to do."""
    cover, secret = encoded(cat.resize((3000, 2000)), "BMP"), random_bytes(4_000_000)
    request = {"job": "hide", "method": "dense", "cover": cover, "secret": secret, "passphrase": "p"}
    response = send(server, messages.encode(request))
    assert "progress" in messages.decode(next(messages.unframed(response)))
    return response


def test_it_listens_on_loopback_only(server):
    listening = [c for c in psutil.Process(server.pid).net_connections() if c.status == psutil.CONN_LISTEN]
    assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example:80"},
        {"Host": "127.0.0.1:80@rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(server, headers):
    assert send(server, messages.encode({"job": "setup"}), **headers).status == 403
    assert send(server, path="/", **headers).status == 403


def test_the_page_may_load_nothing_from_outside_and_is_not_cached(server):
    response = send(server, path="/", Host="localhost:9", Origin="http://localhost:9")  # as through a tunnel
    assert response.status == 200 and response.headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert send(server, path="/../words.txt").status == 404


def test_an_upload_past_the_cap_is_refused_before_it_is_read(server):
    assert send(server, b"", **{"Content-Length": str(messages.MAX_REQUEST_BYTES + 1)}).status == 413


def test_no_request_can_name_a_file(server, tmp_path, cat):
    cat.save(tmp_path / "private.png")
    assert ask(server, "look", picture=str(tmp_path / "private.png"))["error"] == "look takes no such picture"
    assert ask(server, "reveal", picture=b"", passphrase="p", weights="/")["error"].endswith(
        "no such weights"
    )


@pytest.mark.parametrize(
    "body", [b"", b"[]\n", b'{"files": [["a", 5]]}\nabc', b'{"job": "no", "files": []}\n']
)
def test_a_malformed_request_gets_an_error_and_the_next_one_works(server, body):
    assert last_message(send(server, body))["status"] == 2
    assert "signal" in ask(server, "setup")["services"]


def test_a_suggested_passphrase_is_six_fresh_words():
    first, second = (jobs.suggest_passphrase()["passphrase"].split() for _ in range(2))
    assert len(first) == len(second) == 6 and first != second


def test_hanging_up_kills_the_work_and_a_dead_worker_is_replaced(server, cat):
    response = start_long_work(server, cat)
    (worker,) = workers_of(server)
    response.close()
    eventually(lambda: worker not in workers_of(server))

    response = start_long_work(server, cat)
    workers_of(server).pop().kill()
    assert "stopped unexpectedly" in last_message(response)["error"]
    assert "services" in ask(server, "setup")


def test_ctrl_c_leaves_no_worker_no_file_and_no_log(tmp_path, cat):
    with served(tmp_path) as server:
        response = start_long_work(server, cat)
        (worker,) = workers_of(server)
        assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
        server.send_signal(signal.SIGINT)
        out, log = server.communicate()
        response.close()
    assert (server.returncode, out, log.count("\n")) == (130, "", 1)
    assert not worker.is_running() and list(tmp_path.iterdir()) == []


def test_a_busy_port_is_named(server, capsys):
    assert run(["ui", "--no-browser", "--port", str(urlsplit(server.address).port)]) == 2
    assert "choose another with --port" in capsys.readouterr().err


def test_one_changed_level_in_a_large_photo_shows_brightly():
    cover = Image.new("RGB", (3000, 200), "grey")
    result = cover.copy()
    result.putpixel((1500, 100), (128, 129, 128))
    views = comparison(cover, result)
    assert read_picture(views["change"]).getextrema()[1] > 128
    assert read_picture(views["close_change"]).getbbox() == (450, 100, 451, 101)


def test_a_preview_keeps_the_profile(cat):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    seen = jobs.look(encoded(cat.resize((2000, 100)), "TIFF", icc_profile=profile))
    shown = Image.open(io.BytesIO(seen["preview"]))
    assert (seen["size"], shown.size, shown.info["icc_profile"]) == ((2000, 100), (1400, 70), profile)
