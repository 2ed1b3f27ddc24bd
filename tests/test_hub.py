"""Fetching a model, from a stand-in for the hub."""

import hashlib
from functools import partial

import huggingface_hub
import pytest
from hub_server import stand_in_hub
from huggingface_hub import constants

from underpaint import BadInputError
from underpaint.neural import hub
from underpaint.progress import listening

BODY = bytes(3_000_000)
MODEL = hub.Pinned("some/model", "a" * 40, {"weights": hashlib.sha256(BODY).hexdigest()}, len(BODY))


@pytest.fixture
def use_hub(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    real = partial(huggingface_hub.hf_hub_download, token=False)
    return lambda address: monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", partial(real, endpoint=address)
    )


def test_a_download_tells_its_size_and_progress_and_happens_once(use_hub):
    heard = []
    with stand_in_hub("serves", BODY) as address, listening(lambda *report: heard.append(report)):
        use_hub(address)
        assert not MODEL.is_here()
        MODEL.fetch()
    assert {(label, total) for label, _, total in heard} == {("Downloading a model of 3 MB", len(BODY))}
    assert heard[-1][1] == len(BODY)
    assert MODEL.is_here()
    assert (MODEL.fetch() / "weights").read_bytes() == BODY


@pytest.mark.parametrize(("behaviour", "cause"), [("hangs", "does not answer"), ("refuses", "status 403")])
def test_a_hub_that_fails_gets_one_line(use_hub, monkeypatch, behaviour, cause):
    monkeypatch.setattr(hub, "PATIENCE_SECONDS", 0.3 if behaviour == "hangs" else 30)
    with (
        stand_in_hub(behaviour) as address,
        pytest.raises(hub.DownloadError, match=rf"^[^\n]*{cause}; [^\n]*$"),
    ):
        use_hub(address)
        MODEL.fetch()


def test_a_changed_model_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv(hub.MODELS_VARIABLE, str(tmp_path))
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_bytes(b"fine-tuned since")
    with pytest.raises(BadInputError, match="is not the some/model that underpaint was made for"):
        MODEL.fetch()
