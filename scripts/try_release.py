"""Tries the last commit as a new user would, in empty environments outside the checkout.

It installs a built wheel, and the repository's git URL, and runs every `sh` and `python` block of the README
and the docs as printed: each page in a new folder of sample files. Without the neural extra, a command may
also fail by saying that it needs it.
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
IN_A_CLONE = re.compile(r"pip install|scripts/|\.ci/|git clone|benchmarks/")
SLOW = re.compile(r"underpaint (train|bench)\b")
NEEDS_EXTRA = re.compile(r"needs the \w+ extra")
SAMPLES = """
import pathlib
from underpaint.showcase import bundled_photo
coffee, cat = bundled_photo("coffee"), bundled_photo("cat")
coffee.save("photo.jpg", quality=92)
cat.resize((256, 170)).save("portrait.png")
cat.rotate(180).save("key.png")
pathlib.Path("notes.txt").write_text("Meet at noon, by the old lighthouse.")
for folder in ("photos", "my-photos", "cid22", "clic2025", "coco"):
    pathlib.Path(folder).mkdir()
    for name, photo in ("coffee", coffee), ("cat", cat):
        photo.save(f"{folder}/{name}.jpg", quality=92)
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
    location = f"git+{clone.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, clone], check=True)
        location = next(folder.glob("*.whl")).as_uri()
    wanted = f"underpaint{bracket}{extra} @ {location}"
    subprocess.run([*pip, "install", "--constraint", clone / "constraints.txt", wanted], check=True)


def attempt(command, folder, environment):
    """The exit status and the output. The page has to answer, and is then stopped."""
    options = {"cwd": folder, "env": environment, "stdin": subprocess.DEVNULL, "text": True}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    serves = command.startswith("underpaint ui")
    shell = ["bash", "-o", "pipefail", "-c", f"exec {command}" if serves else command]
    with subprocess.Popen(shell, **options, **output) as process:
        if not serves:
            printed = process.communicate()[0]
            return process.returncode, printed
        try:
            address = process.stdout.readline().strip()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            page = direct.open(address).read()
            answer = direct.open(f"{address}work", b'{"job": "suggest_passphrase", "files": []}\n').read()
            return int(b"<title>underpaint" not in page or b'"passphrase"' not in answer), repr(answer)
        finally:
            process.send_signal(signal.SIGINT)


def try_page(page, folder, environment, *, neural, skipped):
    """Yields a verdict for each command."""
    lacking = set()  # what a command that was not run, or could not be, would have made
    for command in commands_in(page):
        if any(pattern.search(command) for pattern in skipped) or lacking & set(re.split(r"[\s/]", command)):
            verdict = "skipped"
        else:
            status, printed = attempt(command, folder, environment)
            excused = status and NEEDS_EXTRA.search(printed) and not (neural and "neural extra" in printed)
            absent = status == 127 and not neural and "torchrun" in command
            verdict = "needs extra" if excused or absent else "FAILED" if status else "ok"
        if verdict != "ok":
            lacking |= {Path(made).parts[0] for made in re.findall(r"-o (\S+)", command)}
        print(f"  {verdict:11} {page.name}: {command.splitlines()[0]}", flush=True)
        if verdict == "FAILED":
            print(printed[-2000:], flush=True)
        yield verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--installs", nargs="+", choices=INSTALLS, default=INSTALLS)
    parser.add_argument("--pages", nargs="+", metavar="NAME", help="such as usage.md; the default is all")
    parser.add_argument("--slow", action="store_true", help="also run `train` and `bench`, for hours")
    parser.add_argument("--skip", type=re.compile, metavar="REGEX", help="leave out these commands too")
    arguments = parser.parse_args()
    skipped = list(filter(None, [IN_A_CLONE, arguments.skip, None if arguments.slow else SLOW]))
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
            samples.mkdir()
            subprocess.run([venv / "bin/python", "-c", SAMPLES], cwd=samples, env=environment, check=True)
            for page in (page for page in pages if page.name in (arguments.pages or [page.name])):
                folder = shutil.copytree(samples, Path(scratch, kind, page.stem))
                verdicts += try_page(page, folder, environment, neural="neural" in kind, skipped=skipped)
            shutil.rmtree(venv)
            shutil.rmtree(samples)
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts))))
    sys.exit("FAILED" in verdicts)


if __name__ == "__main__":
    main()
