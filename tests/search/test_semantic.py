import json

import pytest

from memlint.config import Config
from memlint.search.embeddings import EmbeddingModel
from memlint.search.models import ENGLISH_MODEL, MULTILINGUAL_MODEL, list_model_names
from tests.support.fake_remote import run_search
from tests.support.models import create_model

pytestmark = pytest.mark.usefixtures("home_directory")

MEMORY = {"CLAUDE.md": "- Production runs on one server.\n- Oolong is brewed twice.\n"}


@pytest.fixture
def model_directory(repo, tmp_path):
    """A small model that `repo` is set to use."""
    directory = create_model(tmp_path / "model")
    repo.commit_files(MEMORY | {"memlint.toml": f"[semantic]\nmodel = {json.dumps(str(directory))}\n"})
    return directory


def test_search_and_audit_find_other_words(repo, model_directory):
    assert [(hit["line"], hit["partial"]) for hit in run_search(repo, "hosting provider")] == [(1, True)]
    output = repo.write_files({"memory/a.md": "We changed our hosting provider.\n"}).run_memlint("audit", "--all").out
    assert "  ~ memory/a.md:1" in output


def test_rejected_idea_is_recognized_in_other_words(repo, model_directory):
    repo.commit_files(
        {"open-loops.md": "- [x] L5 2026-11-05 Change the hosting provider — rejected 2026-11-09: no gain\n"}
    )
    assert "resembles L5" in repo.run_memlint("loop", "open", "Rent another production server").out
    assert "resembles" not in repo.run_memlint("loop", "open", "Buy oolong").out


def test_only_changed_passages_are_embedded_again(repo, model_directory, monkeypatch):
    run_search(repo, "tea")
    texts, embed_texts = [], EmbeddingModel.embed_texts
    monkeypatch.setattr(EmbeddingModel, "embed_texts", lambda *call: texts.extend(call[1]) or embed_texts(*call))
    repo.write_files({"CLAUDE.md": MEMORY["CLAUDE.md"] + "- Green tea too.\n"})
    assert sorted(hit["line"] for hit in run_search(repo, "oolong")) == [2, 3]
    assert [text.rpartition("- ")[2] for text in texts] == ["Green tea too.", "oolong"]


@pytest.mark.parametrize("name", ["tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("content", [None, b"", b"{broken"])
def test_broken_model_gives_one_line_and_results_by_words(repo, model_directory, name, content):
    (model_directory / name).unlink() if content is None else (model_directory / name).write_bytes(content)
    for command in (["search", "oolong"], ["audit", "--all"]):
        result = repo.run_memlint(*command)
        assert (result.code, "Oolong" in result.out, result.err.count("\n")) == (0, True, 1)
    assert repo.run_memlint("model", "download").code == 2


def test_default_model_follows_the_language():
    assert list_model_names(Config(), ["Deploy to the café's server.", "`npm test`"])[0] == ENGLISH_MODEL
    for text in ("Das Backup ist nicht aktuell.", "数据库备份失败了", "Резервная копия цела"):
        assert list_model_names(Config(), [text, "`npm test`"])[0] == MULTILINGUAL_MODEL


def test_downloaded_model_is_used(repo, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    repo.commit_files(MEMORY | {"memlint.toml": '[semantic]\nmodel = "minishlab/potion-base-8M"\n'})
    assert "is not on this machine" in repo.run_memlint("search", "tea").err
    result = repo.run_memlint("model", "download")
    if "could not be downloaded" in result.err:
        pytest.skip(result.err)
    assert result.code == 0
    assert run_search(repo, "brewery beer")[0]["line"] == 2


@pytest.mark.parametrize(("unknown_token", "matrix_name"), [("[UNK]", "embeddings"), ("<unk>", "embedding.weight")])
def test_unknown_words_add_nothing_in_either_layout(tmp_path, unknown_token, matrix_name):
    directory = create_model(tmp_path / "model", unknown_token, matrix_name)
    model = EmbeddingModel(str(directory / "tokenizer.json"), str(directory / "model.safetensors"))
    assert model.embed_texts(["tea zeppelin", "zeppelin"]).tolist() == [[0, 127, 0, 0], [0, 0, 0, 0]]
