import itertools
import json
import os
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import encoded, random_bytes
from hypothesis import given
from hypothesis import strategies as st
from test_cli import call  # noqa: F401

import underpaint
from underpaint import IncompleteAlbumError, Key, NothingFoundError, Secret
from underpaint.albums.planning import Plan, total_room
from underpaint.methods.base import Method, Protection, Room
from underpaint.methods.dense import Dense
from underpaint.payload import erasure
from underpaint.payload.pack import pack
from underpaint.payload.parts import Part, cut, gather, sealed_whole

# ruff: noqa: F811

SIDES = {"a": 40, "b": 72, "c": 48, "d": 64, "e": 56, "f": 33}  # dense holds about 3/4 byte a pixel
SPLIT = "hide report.pdf --cover photos --split --method dense --jobs 1 -o album"
REVEAL = "reveal --method dense --jobs 1"
REPORT = random_bytes(6000)
KEY = Key(bytes(32))


@pytest.fixture
def photos(call, cat, monkeypatch):
    monkeypatch.setattr(Key, "from_passphrase", lambda words: KEY)  # for speed
    Path("photos").mkdir()
    for name, side in SIDES.items():
        cat.resize((side, side)).save(f"photos/{name}.png")
    Path("report.pdf").write_bytes(REPORT)


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@given(st.lists(st.binary(max_size=12), min_size=1, max_size=5), st.integers(0, 3))
def test_any_pieces_give_the_others(pieces, spare):
    everything = dict(enumerate([*pieces, *erasure.spares_for(pieces, spare)]))
    for kept in itertools.combinations(everything, len(pieces)):
        assert erasure.restored({number: everything[number] for number in kept}, len(pieces)) == pieces


def test_the_largest_code_works_from_spares_alone():
    pieces = [random_bytes(number % 7, number) for number in range(100)]
    spares = dict(enumerate(erasure.spares_for(pieces, 155), 100))
    assert erasure.restored(dict(list(spares.items())[-100:]), 100) == pieces


@given(st.lists(st.integers(0, 300), max_size=7), st.integers(1, 900), st.integers(0, 2))
def test_a_plan_fits_and_no_fewer_covers_would_do(sizes, length, spare):
    rooms, plan = dict(enumerate(sizes)), Plan.fewest(dict(enumerate(sizes)), length, spare)
    assert bool(plan) == (total_room(sizes, spare) >= length)
    if plan:
        lengths = [*plan.lengths, *[max(plan.lengths) + 1] * spare]
        assert sum(plan.lengths) == length and len(set(plan.covers)) == len(lengths)
        assert all(piece <= rooms[cover] for cover, piece in zip(plan.covers, lengths, strict=True))
        fewer = itertools.combinations(sizes, len(plan.covers) - 1)
        assert all(total_room(some, spare) < length for some in fewer)


def test_subsets_mixtures_and_damaged_parts_never_give_wrong_bytes():
    rng, opened = random.Random(0), 0
    secrets = [Secret(random_bytes(300, seed), "same.bin") for seed in range(3)]
    albums = [cut(sealed_whole(pack(each)), [150, 100, 70, 38], 2, KEY) for each in secrets]
    for _ in range(1500):
        heap = rng.choices([part for album in albums for part in album], k=rng.randrange(1, 30))
        victim, other = heap.pop(), rng.choice(rng.choice(albums))
        flipped = bytearray(victim.to_parcel().data)
        flipped[rng.randrange(len(flipped))] ^= 1 << rng.randrange(8)
        assert Part.from_bytes(bytes(flipped), KEY) is None
        forgeries = [
            {"piece": other.piece},
            {"piece": victim.piece[:-1]},
            {"number": other.number},
            {"needed": 1},
        ]
        heap.insert(rng.randrange(len(heap) + 1), replace(victim, **rng.choice(forgeries)))
        for album in gather(heap):
            try:
                assert album.open() in secrets
                opened += 1
            except NothingFoundError:
                pass
    assert opened > 500


def test_too_few_parts_show_nothing_even_with_the_key():
    secret = Secret(random_bytes(400))
    first, second = (
        b"".join(part.piece for part in cut(sealed_whole(pack(secret)), [250, 199], 0, KEY)) for _ in "12"
    )
    assert not any(first[at : at + 6] in secret.data + second for at in range(len(first) - 6))


def test_an_album_takes_the_fewest_photos_and_outlasts_any_loss(call, photos):
    status, _, error = call(f"{SPLIT} --spare 1")
    assert status == 0 and names("album") == ["b.png", "c.png", "d.png", "e.png"] and "any 3 of them" in error
    for lost in names("album"):
        rest = " ".join(f"album/{name}" for name in reversed(names("album")) if name != lost)
        assert call(f"{REVEAL} {rest} -o without-{lost}")[0] == 0
        assert Path(f"without-{lost}/report.pdf").read_bytes() == REPORT
    status, _, error = call(f"{REVEAL} album/b.png album/e.png album/b.png photos/a.png -o got")
    assert (
        (status, error.count("\n")) == (1, 1)
        and "1 more of them is needed" in error
        and not Path("got").exists()
    )
    status, _, error = call(f"{REVEAL} album/c.png")
    assert status == 1 and "part of an album of 4 pictures, and 2 more" in error


def test_an_album_is_found_among_everything_else(call, photos):
    call(SPLIT)
    call(f"{SPLIT.replace('report.pdf', '')} -o other --text", random_bytes(5000, 1).hex())
    shutil.copytree("photos", "heap")
    for number, path in enumerate([*Path("album").iterdir(), *Path("album").iterdir(), Path("other/b.png")]):
        shutil.copy(path, f"heap/IMG_{number}.jpg")
    Path("heap/broken.png").write_bytes(b"\x89PNG")
    call("hide --text single --cover cover.png --method dense -o heap/single.png")
    status, out, error = call(f"{REVEAL} heap -o got --json")
    assert status == 0 and names("got") == ["report.pdf", "single.txt"] and "nothing found" not in error
    assert Path("got/report.pdf").read_bytes() == REPORT
    assert [album["missing"] for album in json.loads(out)["albums"]] == [0, 1]
    with pytest.raises(underpaint.BadInputError, match="2 albums"):
        underpaint.reveal_album(["album", "other"], passphrase=KEY, method="dense", jobs=1)


@pytest.mark.parametrize(
    "more", ["--spare 0", "--spare 2", f"--spare 1 --to {underpaint.Identity(bytes(32)).address}"]
)
@pytest.mark.slow
def test_the_capacity_of_a_folder_is_exact(call, photos, more):
    room = json.loads(call(f"capacity photos --method dense --jobs 1 --json {more}")[1])["bytes"]
    Path("report.pdf").write_bytes(random_bytes(room - len("report.pdf")))
    status, out, error = call(f"{SPLIT} {more} --json")
    assert (status, json.loads(out)["capacity"]) == (3, room) and "about 1 more photo like" in error
    assert not Path("album").exists()
    Path("report.pdf").write_bytes(random_bytes(room - len("report.pdf") - 1))
    assert call(f"{SPLIT} {more}")[0] == 0


def test_an_album_for_an_address_in_memory(cat):
    me, covers = (
        underpaint.Identity.generate(),
        [encoded(cat.resize((side, side)), "PNG") for side in SIDES.values()],
    )
    album = underpaint.hide_album(REPORT, covers, to=me.address, spare=1, method="dense", jobs=1)
    pictures = [each.hidden for each in album.pictures]
    assert [each.index for each in album.pictures] == [1, 2, 3, 4]
    assert underpaint.reveal_album(pictures[1:], identity=me, jobs=1).data == REPORT
    with pytest.raises(IncompleteAlbumError) as failure:
        underpaint.reveal_album(pictures[2:], identity=me, jobs=1)
    assert failure.value.missing == 1
    with pytest.raises(NothingFoundError):
        underpaint.reveal_album(pictures, passphrase=me.address.key, jobs=1)


def test_unusable_and_repeated_photos_are_left_out(call, photos):
    shutil.copy("photos/b.png", "photos/copy.png")
    Path("photos/broken.png").write_bytes(bytes(50_000))
    status, _, error = call(SPLIT)
    assert status == 0 and names("album") == ["b.png", "d.png"] and error.count("Left out") == 2


def test_a_sender_cannot_plant_a_dot_file(call, photos):
    Path(".profile").write_bytes(REPORT)
    call(SPLIT.replace("report.pdf", ".profile"))
    assert call(f"{REVEAL} album -o home")[0] == 0 and names("home") == ["album-.profile"]


@pytest.mark.parametrize("exists", [False, True])
def test_a_stopped_run_leaves_no_album(call, photos, monkeypatch, exists):
    if exists:
        Path("album").mkdir()
    before, writes = sorted(Path().rglob("*")), iter([None])

    def stop_at_the_second(descriptor):
        if next(writes, True):
            raise SystemExit

    monkeypatch.setattr(os, "fsync", stop_at_the_second)
    with pytest.raises(SystemExit):
        call(SPLIT)
    assert sorted(Path().rglob("*")) == before


def test_an_album_replaces_nothing_unasked_and_no_original(call, photos):
    Path("link").symlink_to("photos")
    assert call(SPLIT)[0] == 0 and "not empty" in call(SPLIT)[2] and call(f"{SPLIT} --force")[0] == 0
    assert "holds some of these photos" in call(f"{SPLIT} --force -o link")[2]


class Boastful(Dense):
    """Its figure for one cover is too high."""

    hidden = 0

    def capacity(self, cover, options):
        room = super().capacity(cover, options)
        return replace(room, bytes=room.bytes + 450 * (cover.image.width == 56))

    def hide(self, *arguments, **more):
        Boastful.hidden += 1
        return super().hide(*arguments, **more)


@pytest.mark.slow
def test_a_cover_that_holds_less_than_was_thought_costs_only_its_neighbours(photos):
    secret = random_bytes(11_350)
    album = underpaint.hide_album(secret, "photos", passphrase=KEY, method=Boastful, jobs=1)
    assert len(album.pictures) < Boastful.hidden < 2 * len(album.pictures)
    pictures = [each.hidden for each in album.pictures]
    assert underpaint.reveal_album(pictures, passphrase=KEY, method="dense", jobs=1).data == secret


class Levelled(Dense):
    levels = ("edits", "forwarding", "sharing")
    options = frozenset({"survive"})

    def capacity(self, cover, options):
        room = super().capacity(cover, options)
        shares = zip(self.levels, (4, 2, 1), strict=True)
        return replace(
            room, levels=tuple(Room(Protection(name, "", ""), room.bytes // n) for name, n in shares)
        )

    def hide(self, secret, cover, key, output, options, *, fit):
        hidden = super().hide(secret, cover, key, output, options, fit=fit)
        reached = "edits" if cover.image.width == SIDES["a"] else options.level  # one picture does better
        return replace(hidden, protection=Protection(reached, "", ""))


@pytest.mark.parametrize(
    ("length", "level", "count"),
    [(500, "edits", 1), (3000, "forwarding", 2), (6000, "forwarding", 6), (7000, "sharing", 3)],
)
@pytest.mark.slow
def test_an_album_survives_forwarding_when_there_are_photos_enough(photos, length, level, count):
    album = underpaint.hide_album(random_bytes(length), "photos", passphrase=KEY, method=Levelled, jobs=1)
    assert (album.protection.name, len(album.pictures)) == (level, count)


class OwnPacking(Method):
    """It knows nothing but `Secret.data`."""

    name = "own-packing"

    def capacity(self, cover, options):
        return Dense().capacity(cover, options)

    def hide(self, secret, cover, key, output, options, *, fit):
        return Dense().hide(Secret(secret.data), cover, key, output, options, fit=fit)

    def reveal(self, picture, key, options):
        return Dense().reveal(picture, key, options)


def test_a_method_with_its_own_packing_carries_albums_and_letters(photos):
    me, how = underpaint.Identity.generate(), {"method": OwnPacking, "jobs": 1}
    underpaint.hide_album("report.pdf", "photos", to=me.address, output="album", **how)
    assert underpaint.reveal_album("album", identity=me, **how) == Secret(REPORT, "report.pdf")


@pytest.mark.slow
def test_an_album_goes_through_a_messenger_on_two_cores(call, astronaut, cat):
    Path("photos").mkdir()
    for number, photo in enumerate([astronaut, cat, astronaut.rotate(90), cat.rotate(180)]):
        photo.save(f"photos/{number}.jpg", quality=92)
    Path("notes.bin").write_bytes(random_bytes(300))
    assert call("hide notes.bin --cover photos --split --spare 1 --jobs 2 -o album")[0] == 0
    received = [underpaint.degrade(path, "whatsapp") for path in sorted(Path("album").iterdir())[1:]]
    assert underpaint.reveal_album(received, passphrase="open sesame", jobs=1).data == random_bytes(300)
