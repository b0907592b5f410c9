"""On queries with one token changed, the SQL rules agree with ZetaSQL.

CORTEX_MUTANTS sets how many are tried, and CORTEX_SEED which. Run pytest with -s to see the figures.
"""

import json
import os
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

import clean_workspace
import rebuilt_sql
import rig
import zetasql_oracle as zetasql
from dataform_oracle import SAP_VERSIONS, compile_workspace

SQL_RULES = (
    "sql-syntax,unknown-alias,unknown-column,ambiguous-column,duplicate-column,unnamed-column,union-mismatch,"
    "ungrouped-column,unknown-function,data-services-function,type-mismatch,slash-in-name,"
    "wrong-arguments,misplaced-aggregate,invalid-literal"
)
TOKEN = re.compile(r"""--.*|\#.*|/\*[\s\S]*?\*/|`[^`]*`|'[^']*'|"[^"]*"|\w+|[<>!]=|<>|\|\||\S""")
# What is left is about types: a signature that does not match, or a literal that cannot be cast.
SYNTAX_OR_NAMES = re.compile(
    "Syntax error|Unrecognized name|not found|ambiguous|[Dd]uplicate|no name|Cannot access field|column count|"
    "neither grouped|not grouped|date part|ON or USING|without FROM|must have a FROM|Expected"
)


@dataclass
class Mutant:
    sql: str
    change: str
    verdict: str | None


def mutate(sql, generator):
    tokens = [token for token in TOKEN.finditer(sql) if not token[0].startswith(("--", "#", "/*"))]
    position = generator.randrange(len(tokens) - 1)
    token, following = tokens[position : position + 2]
    other, cut = generator.choice(tokens)[0], generator.randrange(len(token[0]))
    text, end = generator.choice(
        [
            (" ", token.end()),
            (f" {token[0]} {token[0]} ", token.end()),
            (f" {other} ", token.end()),
            (f" {other} {token[0]}", token.end()),
            (f" {following[0]}{sql[token.end() : following.start()]} {token[0]} ", following.end()),
            (token[0][:cut] + token[0][cut + 1 :], token.end()),
        ]
    )
    before, after = sql[: token.start()], sql[end:]
    return before + text + after, " ".join(f"{before[-50:]}«{sql[token.start() : end]}→{text}»{after[:40]}".split())


def as_definition(name, sql, tables, is_query):
    """Tables are read through refs again, so that upstream products are followed."""
    refs = {f"`{table}`": f"ctx.ref{tuple(table.split('.'))}" for table in tables}
    pieces = re.split(f"({'|'.join(map(re.escape, refs))})", sql)
    template = "".join(
        f"${{{refs[piece]}}}" if piece in refs else re.sub(r"[`\\$]", r"\\\g<0>", piece) for piece in pieces
    )
    if not is_query:
        return f'operate("{name}").queries((ctx) => `{template}`);\n'
    return f'publish("{name}", {{ type: "view", schema: "mutants" }}).query((ctx) => `{template}`);\n'


def definitions(actions, tables):
    """The queries of the workspace, each with the tables that it reads."""
    for action in actions:
        read = {table: tables[table] for table in [action.table, *action.dependencies]}
        yield from ((action.query(incremental), read) for incremental in (False, True))


def rarer_forms(_actions, tables):
    """Pipes, structs, pivots and DML, over the workspace's raw tables."""
    dataset = next(table for table in tables if table.endswith(".kna1")).removesuffix(".kna1")
    for sql in Path(__file__).with_name("forms.sql").read_text(encoding="utf-8").split("----\n"):
        read = {f"{dataset}.{name}": clean_workspace.RAW_TABLES[name] for name in re.findall(r"`(\w+)`", sql)}
        yield re.sub(r"`(\w+)`", rf"`{dataset}.\1`", sql), read


@pytest.fixture(scope="module", params=[definitions, rarer_forms])
def judged(tmp_path_factory, request):
    """Each mutant, with our findings in it."""
    root = clean_workspace.copy_with_dictionary(tmp_path_factory.mktemp("mutants"))
    folder = root / "src/data_modules/acme/sap/products/journal/definitions"
    generator, mutants = random.Random(int(os.environ.get("CORTEX_SEED", 1))), {}
    for version in SAP_VERSIONS:
        actions = compile_workspace(clean_workspace.ROOT, version).actions
        tables, errors = zetasql.analyse_actions(actions, clean_workspace.RAW_TABLES)
        assert errors == []
        originals = list(request.param(actions, tables))
        for _ in range(int(os.environ.get("CORTEX_MUTANTS", 500)) // len(SAP_VERSIONS)):
            original, read = generator.choice(originals)
            sql, change = mutate(original, generator)
            name, is_query = f"mutant_{len(mutants)}", not original.startswith(("INSERT", "UPDATE", "DELETE", "MERGE"))
            verdict = zetasql.table_error(sql, read) if is_query else zetasql.statement_error(sql, read)
            mutants[name] = Mutant(sql, change, verdict)
            (folder / version / f"{name}.js").write_text(as_definition(name, sql, read, is_query), encoding="utf-8")

    findings = defaultdict(list)
    output = rig.run(
        rig.BINARY, "check", "--select", SQL_RULES, "--output-format=json", "--exit-zero", cwd=root, timeout=900
    )
    for finding in json.loads(output):
        findings[Path(finding["path"]).stem].append(f"{finding['rule']}: {finding['message']}")
    assert findings.keys() <= mutants.keys()
    return [(mutant, findings[name]) for name, mutant in mutants.items()]


def test_nothing_is_reported_in_sql_that_zetasql_accepts(judged):
    accepted = [(mutant, findings) for mutant, findings in judged if mutant.verdict is None]
    # A literal may fail only when the query runs. test_types.py holds those findings against running it.
    reported = [case for case in accepted if any(not it.startswith("invalid-literal") for it in case[1])]
    alarms = [f"{mutant.change}\n  {findings}" for mutant, findings in reported]
    print(f"\nZetaSQL accepts {len(accepted)} of {len(judged)}; we report {len(alarms)}", *alarms, sep="\n")
    assert accepted and not alarms


def test_what_zetasql_rejects_for_syntax_or_names_is_reported_once(judged):
    rejected = [(mutant, findings) for mutant, findings in judged if SYNTAX_OR_NAMES.search(mutant.verdict or "")]
    missed = [f"{mutant.change}\n  {mutant.verdict}" for mutant, findings in rejected if not findings]
    repeated = [f"{mutant.change}\n  {findings}" for mutant, findings in rejected if len(findings) > 1]
    print(f"\nZetaSQL rejects {len(rejected)} for syntax or names; we miss {len(missed)}", *missed, sep="\n")
    print(f"{len(repeated)} get more than one finding", *repeated, sep="\n")
    assert rejected
    assert len(missed) <= 0.05 * len(rejected)
    assert len(repeated) <= 0.05 * len(rejected)


def test_the_tree_holds_the_meaning_of_each_mutant_that_parses(judged):
    parsed = [mutant.sql for mutant, _ in judged if not zetasql.syntax_error(mutant.sql)]
    rebuilt = {sql: again for sql, again in zip(parsed, rebuilt_sql.of(parsed), strict=True) if again}
    print(f"\nZetaSQL parses {len(parsed)}; we refuse {len(parsed) - len(rebuilt)} of them, and rebuild the rest")
    assert rebuilt and rebuilt_sql.differing(rebuilt) == {}
