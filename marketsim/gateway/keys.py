"""API keys, which go to their provider's client and nowhere else."""

import codecs
import io
import os
from pathlib import Path

from dotenv import dotenv_values

from marketsim.config.providers import RemoteProvider
from marketsim.errors import InputError
from marketsim.gateway.providers import ADAPTERS
from marketsim.store.workspace import Workspace


def api_key(provider: RemoteProvider, workspace: Workspace) -> str:
    variable = ADAPTERS[provider.name].key_variable
    if variable is None:
        return "no-key"  # Given none at all, the SDK would send the user's OPENAI_API_KEY.
    key, source = os.environ.get(variable, "").strip(), "the environment"
    if not key:
        source = str(workspace.root / ".env")
        key = (_dotenv(Path(source)).get(variable) or "").strip()
    if not key:
        raise InputError(
            f"provider={provider.name} needs {variable}; set it in the environment or in {source}, "
            "or try the design for free with provider=mock"
        )
    if not (key.isascii() and key.isprintable()) or set(key) & set(" \"'"):
        raise InputError(f"{variable} in {source} holds a space, a quote or another character that no key has")
    return key


def _dotenv(path: Path) -> dict[str, str | None]:
    """PowerShell's `>` writes UTF-16. A key is ASCII, so the encoding of any comment does not matter."""
    try:
        content = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror})") from None
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    return dotenv_values(stream=io.StringIO(content.decode(encoding, errors="replace")), interpolate=False)
