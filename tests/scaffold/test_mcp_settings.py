import json
import tomllib

import pytest

import memlint
from memlint.cli.main import main
from memlint.parsing.json_reader import mask_jsonc
from memlint.scaffold.mcp_settings import register_mcp_server, unregister_mcp_server
from memlint.scaffold.planned_files import PlannedFiles

ENTRY = {"command": "memlint", "args": ["mcp"]}


def apply_plan(repo, plan_function):
    with memlint.open_workspace(repo.path) as workspace:
        files = PlannedFiles(workspace.get_snapshot().tree, workspace.project_root.git)
        plan_function(files)
        workspace.apply_changes(files.build_changes())
    return files


def test_init_offers_the_server_and_the_flag_registers_it(repo, capsys):
    repo.commit_files({"GEMINI.md": "# Rules\n"})
    assert main(["-C", str(repo.path), "init"]) == 0
    assert "To give Gemini CLI memlint's tools over MCP too, run memlint init --mcp." in capsys.readouterr().out
    assert not (repo.path / ".gemini/settings.json").exists()
    assert main(["-C", str(repo.path), "init", "--mcp"]) == 0
    assert json.loads((repo.path / ".gemini/settings.json").read_text())["mcpServers"] == {"memlint": ENTRY}
    assert not (repo.path / ".cursor").exists()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".mcp.json", '{\n\t"mcpServers": {\n\t\t"db": {\n\t\t\t"command": "db"\n\t\t}\n\t}\n}'),
        (".mcp.json", '\ufeff{\r\n  "mcpServers": {"db": {"command": "db"}}\r\n}\r\n'),
        (".gemini/settings.json", '{\n    "theme": "dark"\n}\n'),
        (".vscode/mcp.json", '{"servers": {"db": {"command": "db"}}}\n'),
        (".vscode/mcp.json", '{\n  // Mine\n  "servers": {\n    "db": {"url": "http://a"}, /* b */\n  },\n}\n'),
        (".gemini/settings.json", "// Mine\r\n{}\r\n"),
        (".codex/config.toml", '# Mine\r\n[mcp_servers.db]\r\ncommand = "db"\r\n'),
        *(
            (".codex/config.toml", text)
            for text in (
                "a = 1",
                "a = 1\r\nb = 2",
                "a = 1\n\n",
                "a = 1\r\n\r\n\r\n",
                "a = 1\r\nb = 2\n",
                "a = 1\nb = 2\r\n",
                "\n",
            )
        ),
    ],
)
def test_registration_keeps_other_settings_and_removal_restores_the_bytes(repo, path, text):
    repo.commit_files({path: text.encode()})
    apply_plan(repo, register_mcp_server)
    new_text = (repo.path / path).read_text(encoding="utf-8-sig")
    settings = tomllib.loads(new_text) if path.endswith(".toml") else json.loads(mask_jsonc(new_text))
    assert list(settings.values())[-1]["memlint"]["args"][-1] == "mcp"
    assert not apply_plan(repo, register_mcp_server).overlays
    apply_plan(repo, unregister_mcp_server)
    assert (repo.path / path).read_bytes() == text.encode()


def test_removal_deletes_the_files_that_registration_created(repo):
    repo.commit_files({"CLAUDE.md": "# Rules\n", ".codex/hooks.json": "{}\n"})
    assert set(apply_plan(repo, register_mcp_server).overlays) == {".mcp.json", ".codex/config.toml"}
    assert apply_plan(repo, unregister_mcp_server).overlays == {".mcp.json": None, ".codex/config.toml": None}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".vscode/mcp.json", '{\n  "servers": {\n    // Mine\n  }\n}\n'),
        (".mcp.json", '{\n  // Claude Code reads no comments.\n  "mcpServers": {}\n}\n'),
        (".mcp.json", '{"mcpServers": []}'),
        (".codex/config.toml", 'mcp_servers = {db = {command = "db"}}\n'),
    ],
)
def test_settings_that_cannot_be_edited_are_named_and_unchanged(repo, path, text):
    files = apply_plan(repo.commit_files({path: text}), register_mcp_server)
    assert not files.overlays
    assert files.notes[0].startswith(f"{path} was left alone")
