"""Other people's models: from a folder, or from the Hugging Face hub on first use."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from underpaint.errors import BadInputError

MODELS_VARIABLE = "UNDERPAINT_MODELS"


def fetch(name: str, files: Sequence[str]) -> Path:
    """The folder that holds `files`, which may be patterns. Only a first use touches the network."""

    def lacking(folder: Path) -> list[str]:
        return [pattern for pattern in files if not any(folder.glob(pattern))]

    local = Path(name)
    if not local.is_dir() and (models := os.environ.get(MODELS_VARIABLE)):
        local = Path(models, local.name)
    folder = local if local.is_dir() else None
    if folder is None:
        from huggingface_hub import snapshot_download

        with suppress(OSError, ValueError):
            folder = Path(snapshot_download(name, allow_patterns=list(files), local_files_only=True))
        try:
            if folder is None or lacking(folder):
                folder = Path(snapshot_download(name, allow_patterns=list(files)))
        except Exception as error:  # the hub client's own errors, and those of whichever HTTP library it uses
            raise BadInputError(
                f"cannot fetch the model {name} ({type(error).__name__}); check the name and the network "
                f"connection, or put a copy in ${MODELS_VARIABLE}/{local.name}"
            ) from error
    if missing := lacking(folder):
        raise BadInputError(f"the model {name} is not supported: it has no {missing[0]}")
    return folder
