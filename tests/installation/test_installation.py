"""Each way to install gives a program that checks a workspace outside the checkout.

A release build would take many minutes, so these builds use the development profile and reuse its output.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

import rig

BUILD_SECONDS = 1800


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a git repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in rig.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]:
        if (rig.ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(rig.ROOT / name, folder / name, follow_symlinks=False)
    rig.commit_all(folder)
    return folder


@pytest.fixture(scope="module")
def clone_target(tmp_path_factory):
    """A target folder with only the dependencies, as Cargo would take the checkout's own crates for a clone's."""
    folder = tmp_path_factory.mktemp("target")
    own_output = shutil.ignore_patterns("*cortex*", "*sqlx*", "incremental")
    shutil.copytree(rig.TARGET / "debug", folder / "debug", ignore=own_output)
    yield folder
    shutil.rmtree(folder)


def test_cargo_install_from_a_path(demo, tmp_path):
    assert_checks(cargo_install(tmp_path, rig.TARGET, "--path", "server/cortex-lsp"), demo)


def test_cargo_install_from_a_git_url(repository, clone_target, demo, tmp_path):
    assert_checks(cargo_install(tmp_path, clone_target, "--git", repository.as_uri(), "cortex-lsp"), demo)


def test_wheel(demo, tmp_path):
    rig.run(rig.tool("maturin"), "build", "--profile", "dev", "--out", tmp_path, timeout=BUILD_SECONDS)
    [wheel] = tmp_path.glob("*.whl")
    folders = {f"UV_{name}_DIR": str(tmp_path / name.lower()) for name in ("TOOL", "TOOL_BIN", "CACHE")}
    rig.run(rig.tool("uv"), "tool", "install", "--offline", wheel, cwd=tmp_path, env=folders)
    assert_checks(tmp_path / "tool_bin/cortex-lsp", demo)


def test_pre_commit_hook(repository, clone_target, demo, tmp_path):
    rig.commit_all(demo)
    command = [rig.tool("pre-commit"), "try-repo", repository, "cortex-check", "--all-files"]
    environment = {
        "CARGO_TARGET_DIR": str(clone_target),
        "MATURIN_PEP517_ARGS": "--profile dev",
        "PRE_COMMIT_HOME": str(tmp_path / "pre-commit"),
    }
    assert "missing-audit-column" in rig.run(*command, cwd=demo, env=environment, status=1, timeout=BUILD_SECONDS)


def test_pre_commit_hook_for_formatting(demo):
    hooks = {hook["id"]: hook for hook in yaml.safe_load((rig.ROOT / ".pre-commit-hooks.yaml").read_text())}
    # The test above has installed the package, so this one runs the binary at hand.
    hook = hooks["cortex-format"] | {"language": "system"}
    (demo / ".pre-commit-config.yaml").write_text(yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]}))
    definition = next(demo.rglob("definitions/customers.js"))
    formatted = definition.read_text()
    definition.write_text(formatted.replace("SELECT", "select"))
    rig.commit_all(demo)
    environment = {
        "PATH": f"{rig.BINARY.parent}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(demo / ".git"),
    }
    rig.run(rig.tool("pre-commit"), "run", "--all-files", cwd=demo, env=environment, status=1)
    assert definition.read_text() == formatted


def test_bash_completions():
    script = 'source <("$0" completions bash); COMP_WORDS=(cortex-lsp che); COMP_CWORD=1'
    script += '; $(complete -p cortex-lsp | grep -o "_cortex[^ ]*") cortex-lsp che cortex-lsp; echo "${COMPREPLY[@]}"'
    assert rig.run("bash", "-c", script, rig.BINARY) == "check\n"


def test_github_workflow():
    rig.run(rig.tool("actionlint"), *rig.ROOT.glob(".github/workflows/*"))


def test_documented_workflows(tmp_path):
    github, gitlab, cloud_build = re.findall(r"```yaml\n(.*?)```", (rig.ROOT / "docs/ci.md").read_text(), re.DOTALL)
    (tmp_path / "cortex.yml").write_text(github)
    rig.run(rig.tool("actionlint"), tmp_path / "cortex.yml")
    for workflow in (github, gitlab, cloud_build):
        assert yaml.safe_load(workflow)
        commands = re.findall(r"cortex-lsp ((?:check|format|test|diff)\b[^>|\n]*)", workflow)
        assert {command.split()[0] for command in commands} == {"check", "format", "test", "diff"}
        for command in commands:
            # Help comes only after every earlier argument is accepted.
            rig.run(rig.BINARY, *shlex.split(command), "--help")


def cargo_install(root: Path, target: Path, *source: str) -> Path:
    options = ["--locked", "--debug", "--root", root, "--target-dir", target]
    rig.run("cargo", "install", *options, *source, timeout=BUILD_SECONDS)
    return root / "bin/cortex-lsp"


def assert_checks(program: Path, workspace: Path) -> None:
    findings = rig.run(program, "check", "--output-format", "concise", cwd=workspace, status=1)
    assert "missing-audit-column" in findings
