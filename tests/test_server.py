import http.client
import signal
from urllib.parse import urlsplit

import psutil
import pytest
from conftest import encoded, random_bytes
from serving import eventually, served, workers_of

import underpaint
from underpaint.cli.commands import run
from underpaint.support.processes import core_count
from underpaint.web import messages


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


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_long_work(server, cat):
    """Returns once a worker has reported progress, with seconds of work still to do."""
    cover, secret = encoded(cat.resize((3000, 2000)), "BMP"), random_bytes(4_000_000)
    request = {"job": "hide", "method": "dense", "covers": [cover], "cover_names": [], "secret": secret}
    response = send(server, messages.encode(request | {"passphrase": "p"}))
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


def test_a_script_keeps_its_type_on_a_system_that_calls_it_plain_text(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import mimetypes; mimetypes.add_type('text/plain', '.js')")
    with served(tmp_path, PYTHONPATH=str(tmp_path)) as server:
        assert send(server, path="/main.js").headers["Content-Type"].startswith("text/javascript")


def test_an_upload_past_the_cap_is_refused_before_it_is_read(server):
    assert send(server, b"", **{"Content-Length": str(messages.MAX_REQUEST_BYTES + 1)}).status == 413


def test_no_request_can_name_a_file(server, tmp_path, cat):
    cat.save(tmp_path / "private.png")
    assert ask(server, "look", picture=str(tmp_path / "private.png"))["error"] == "look takes no such picture"
    assert ask(server, "reveal", pictures=[str(tmp_path / "private.png")])["error"].endswith(
        "no such pictures"
    )
    assert ask(server, "reveal", pictures=[], passphrase="p", weights="/")["error"].endswith(
        "no such weights"
    )
    (tmp_path / "address").write_text(str(underpaint.Identity.generate().address))
    request = {"secret": b"", "method": "dense", "covers": [encoded(cat, "PNG")], "cover_names": []}
    assert ask(server, "hide", to=str(tmp_path / "address"), **request)["about"] == "to"


@pytest.mark.parametrize(
    "body", [b"", b"[]\n", b'{"a": {"$file": [0, 5]}}\nabc', b'{"a": {"$file": 1}}\n', b'{"job": "no"}\n']
)
def test_a_malformed_request_gets_an_error_and_the_next_one_works(server, body):
    assert last_message(send(server, body))["status"] == 2
    assert "signal" in ask(server, "setup")["services"]


@pytest.mark.slow
def test_hanging_up_kills_the_work_and_a_dead_worker_is_replaced(server, cat):
    response = start_long_work(server, cat)
    (worker,) = workers_of(server)
    response.close()
    eventually(lambda: worker not in workers_of(server))

    response = start_long_work(server, cat)
    workers_of(server).pop().kill()
    assert "stopped unexpectedly" in last_message(response)["error"]
    assert "services" in ask(server, "setup")


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGHUP", 143)])
def test_stopping_leaves_no_worker_no_file_and_no_log(tmp_path, cat, stop, status):
    with served(tmp_path) as server:
        response = start_long_work(server, cat)
        (worker,) = workers_of(server)
        assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
        server.send_signal(getattr(signal, stop))
        out, log = server.communicate()
        response.close()
    assert (server.returncode, out, log.count("\n")) == (status, "", 1)
    assert not worker.is_running() and list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.skipif(core_count() < 2, reason="an album is shared out only among several cores")
def test_hanging_up_on_an_album_ends_the_processes_that_share_it(tmp_path, cat, astronaut):
    covers = [encoded(photo.resize((2000, 1500)), "JPEG") for photo in (cat, astronaut)]
    with served(tmp_path) as server:
        response = send(server, messages.encode({"job": "capacity", "method": "robust", "covers": covers}))
        family = eventually(lambda: len(found := psutil.Process(server.pid).children(True)) > 3 and found)
        response.close()
        eventually(lambda: all(map(has_ended, family)))
        server.send_signal(signal.SIGINT)
        assert server.communicate()[1].count("\n") == 1


def test_a_busy_port_is_named(server, capsys):
    assert run(["ui", "--no-browser", "--port", str(urlsplit(server.address).port)]) == 2
    assert "choose another with --port" in capsys.readouterr().err
