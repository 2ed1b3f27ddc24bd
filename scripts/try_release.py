"""Tries the last commit as a new user would, in empty environments outside the checkout.

It installs a built wheel, and the repository's git URL, and runs every `sh` and `python` block of the README
and the docs as printed: each page in a new folder of sample files. Without the neural extra, a command may
also fail by saying that it needs it. Commands for a clone, such as `pip install .`, are left out, and so is
the conversion of LPIPS's weights, which runs in its authors' package.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INSTALLS = ("wheel", "wheel[neural]", "git", "git[neural]")
ELSEWHERE = re.compile(r"pip install \.\s|scripts/|\.ci/|git clone|benchmarks/|import lpips")
SLOW = re.compile(r"underpaint (train|bench)\b")
NEEDS_EXTRA = re.compile(r"needs the (\w+) extra")
OUTPUT = re.compile(r"-o (\S+)")
SAMPLES = """
import pathlib, random
from underpaint.showcase import bundled_photo
coffee, cat = bundled_photo("coffee"), bundled_photo("cat")
coffee.save("photo.jpg", quality=92)
cat.resize((256, 170)).save("portrait.png")
cat.rotate(180).save("key.png")
pathlib.Path("notes.txt").write_text("Meet at noon, by the old lighthouse.")
pathlib.Path("report.pdf").write_bytes(random.Random(0).randbytes(150))
for folder in ("photos", "my-photos", "cid22", "clic2025", "coco"):
    pathlib.Path(folder).mkdir()
    for name, photo in ("coffee", coffee), ("cat", cat):
        for left in range(0, 40 if folder == "my-photos" else 1, 10):  # a detector needs eight
            photo.crop((left, 0, *photo.size)).save(f"{folder}/{name}{left or ''}.jpg", quality=92)
"""


def commands_in(page):
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if language == "python":
            yield f"python - <<'END'\n{block}END"
        else:
            yield from filter(str.strip, block.replace("\\\n", "").splitlines())


def install(kind, folder, clone):
    source, bracket, extra = kind.partition("[")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin/pip", "--quiet", "--disable-pip-version-check"]
    location = f"git+file://localhost{clone}"  # older pips insist on a host
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, clone], check=True)
        location = next(folder.glob("*.whl")).as_uri()
    wanted = f"underpaint{bracket}{extra} @ {location}"
    subprocess.run([*pip, "install", "--constraint", clone / "constraints.txt", wanted], check=True)


def ask_page(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    page = direct.open(address).read()
    answer = direct.open(f"{address}work", b'{"job": "suggest_passphrase", "files": []}\n').read()
    return int(b"<title>underpaint" not in page or b'"passphrase"' not in answer), repr(answer)


def attempt(command, folder, environment, patience):
    """The exit status and the output. The status is None for a slow command that was still running."""
    with subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            if command.startswith("underpaint ui"):
                return ask_page(process.stdout.readline().strip())
            printed = process.communicate(timeout=patience if SLOW.search(command) else None)[0]
            return process.returncode, printed
        except subprocess.TimeoutExpired:
            return None, ""
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)


def verdict_on(command, status, printed, *, neural):
    if not status:
        return "started" if status is None else "ok"
    missing = NEEDS_EXTRA.search(printed)
    excused = missing and not (neural and missing[1] == "neural")
    return "needs extra" if excused or (not neural and "torchrun" in command) else "FAILED"


def try_page(page, folder, environment, arguments, *, neural):
    """Yields a verdict for each command."""
    lacking = set()  # what the commands that did not finish would have made
    for command in commands_in(page):
        unwanted = any(pattern.search(command) for pattern in (ELSEWHERE, *arguments.skip))
        if unwanted or lacking & set(re.split(r"[\s/]", OUTPUT.sub("", command))):
            verdict = "skipped"
        else:
            status, printed = attempt(command, folder, environment, arguments.patience or None)
            verdict = verdict_on(command, status, printed, neural=neural)
        if verdict != "ok":
            lacking |= {Path(made).parts[0] for made in OUTPUT.findall(command)}
        print(f"  {verdict:11} {page.name}: {command.splitlines()[0]}", flush=True)
        if verdict == "FAILED":
            print(printed[-2000:], flush=True)
        yield verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--installs", nargs="+", choices=INSTALLS, default=INSTALLS)
    parser.add_argument("--pages", nargs="+", metavar="NAME", help="such as usage.md; the default is all")
    parser.add_argument(
        "--patience", type=float, default=45, help="seconds for `train` and `bench`; 0 waits for their end"
    )
    parser.add_argument(
        "--skip", type=re.compile, nargs="+", default=[], metavar="REGEX", help="leave out these commands"
    )
    arguments = parser.parse_args()
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        clone, venv, samples = (Path(scratch, name) for name in ("clone", "venv", "samples"))
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        pages = [clone / "README.md", *sorted(clone.glob("docs/*.md"))]
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
            "PATH": f"{venv / 'bin'}{os.pathsep}{os.defpath}",
            "UNDERPAINT_PASSPHRASE": "five or more random words",
            "BROWSER": "true",
        }
        for kind in arguments.installs:
            print(kind, flush=True)
            install(kind, venv, clone)
            shutil.copytree(clone / "examples", samples / "examples")
            subprocess.run([venv / "bin/python", "-c", SAMPLES], cwd=samples, env=environment, check=True)
            for page in (page for page in pages if page.name in (arguments.pages or [page.name])):
                folder = shutil.copytree(samples, Path(scratch, kind, page.stem))
                verdicts += try_page(page, folder, environment, arguments, neural="neural" in kind)
            shutil.rmtree(venv)
            shutil.rmtree(samples)
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts))))
    sys.exit("FAILED" in verdicts)


if __name__ == "__main__":
    main()
