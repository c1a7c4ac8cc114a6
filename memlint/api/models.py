"""Downloads the embedding model."""

from memlint.audit.corpus import load_corpus
from memlint.search import models
from memlint.util.errors import ConfigError
from memlint.workspace.snapshot import Snapshot


def select_model_name(snapshot: Snapshot) -> str:
    """Return the configured model, or the default for the language of the memory."""
    if snapshot.config.semantic.model == models.DISABLED:
        raise ConfigError(f'semantic.model is "{models.DISABLED}" in memlint.toml, so no model is used.')
    return models.list_model_names(snapshot.config, load_corpus(snapshot).get_sample_texts())[0]


def download_model(snapshot: Snapshot, name: str) -> str:
    """Fetch the model `name` into the Hugging Face cache, check that it loads, and return its directory."""
    return models.download_model(snapshot.tree.root, name)
