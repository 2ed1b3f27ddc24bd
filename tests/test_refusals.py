"""What a refusal offers has to work for that very secret."""

import json
import shlex
from pathlib import Path

import pytest
from conftest import encoded, random_bytes
from test_cli import call  # noqa: F401

import underpaint

# ruff: noqa: F811


def offers(secret, cover, key, **arguments):
    with pytest.raises(underpaint.DoesNotFitError) as refusal:
        underpaint.hide(secret, cover, passphrase=key, **arguments)
    assert "--" not in refusal.value.reason + "".join(each.advice for each in refusal.value.remedies)
    return [each.change for each in refusal.value.remedies if each.change]


def test_only_a_picture_is_offered_fitting_and_only_a_method_with_room_is_named(cat, key):
    cover, picture = cat.resize((64, 64)), encoded(cat, "PNG")
    assert offers(random_bytes(1000), cover, key, method="stealth") == [{"split": True}, {"method": "dense"}]
    assert offers(random_bytes(20_000), cover, key, method="dense") == [{"split": True}]
    assert offers(picture, cover, key, method="dense") == [{"fit": True}, {"split": True}]
    assert offers(random_bytes(900_000), cover, key, method="dense") == []


def test_a_generated_picture_is_offered_a_size_that_holds_the_secret(key):
    change = next(each for each in offers(random_bytes(1200), None, key, method="ris-moe") if "size" in each)
    assert underpaint.capacity(method="ris-moe", **change).bytes >= 1200


@pytest.mark.slow
def test_each_offer_on_the_command_line_works_as_printed(call, cat):
    cat.save("cat.jpg", quality=95)
    Path("report.pdf").write_bytes(random_bytes(1500))
    line = "hide report.pdf --cover cat.jpg -o out.jpg --force"
    status, out, error = call(f"{line} --json")
    assert status == 3 and "--split" in error and "--fit" not in error and "--method dense" in error
    for remedy in (underpaint.Remedy(**each) for each in json.loads(out)["remedies"]):
        if remedy.change and "split" not in remedy.change:
            assert call(line, *shlex.split(str(remedy).rpartition("(")[2][:-1]))[0] == 0


@pytest.mark.slow
def test_hide_and_capacity_say_what_survives(call, astronaut):
    astronaut.save("photo.png")
    levels = json.loads(call("capacity photo.png --json")[1])["levels"]
    out = call("capacity photo.png")[1]
    assert all(f"{each['bytes']} bytes survive {each['protection']['survives']}" in out for each in levels)
    toughest = levels[0]["protection"]
    error = call("hide --text hi --cover photo.png -o out.png --survive edits")[2]
    assert error.endswith(f"It survives {toughest['survives']}.\nIt does not survive {toughest['fails']}.\n")
    Path("long").write_bytes(random_bytes(levels[-1]["bytes"] - 5))
    assert call("hide long --cover photo.png -o long.png --survive edits")[0] == 3
