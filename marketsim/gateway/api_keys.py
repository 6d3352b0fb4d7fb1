"""API keys, which go to their provider's client and nowhere else."""

import os
import re
import traceback
from pathlib import Path

from dotenv import dotenv_values

from marketsim.config.providers import HostedProvider, LocalProvider
from marketsim.errors import InputError
from marketsim.store.workspace import Workspace

_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SECRET = re.compile(r"\bsk-[\w*-]+|(?<=\?)\w+=\S+|(?<=Bearer )\S+|(?<=://)[^/\s]+(?=@)")


def redacted(text: str, key: str | None) -> str:
    """Servers quote a bad key back, whole or in part, and HTTP libraries quote URLs that hold one."""
    # A provider of the user's own finds its key by itself, most likely in the environment.
    others = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name) and len(value) >= 8]
    for secret in filter(None, [key, *others]):
        text = text.replace(secret, "[key]")
    return _SECRET.sub("[key]", text)


def redacted_traceback(error: BaseException, key: str | None) -> str:
    return redacted("".join(traceback.format_exception(error)), key)


def api_key(provider: HostedProvider | LocalProvider, workspace: Workspace) -> str:
    variable = provider.key_name
    assert variable is not None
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
    try:
        return dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror})") from None
