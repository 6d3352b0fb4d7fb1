import functools

import pytest

import marketsim


@functools.cache
def _loaded(*overrides):
    return marketsim.load_config("llm.share=0.25", *overrides).cells["default"].config


def _with(section, path, value):
    name, _, rest = path.partition("__")
    return section.model_copy(update={name: _with(getattr(section, name), rest, value) if rest else value})


@pytest.fixture
def configured():
    """A run's settings from overrides, then changed without composing again, as in `llm__memory=3`."""

    def build(*overrides, **changes):
        config = _loaded(*overrides)
        for path, value in changes.items():
            config = _with(config, path, value)
        return config

    return build
