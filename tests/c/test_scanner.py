import random
import re

import pytest

from s2s.analysis.effects import EffectAnalysis
from s2s.parsers.c.scanner import scan
from s2s.parsers.source import SourceError
from tests.support.programs import Tree

SAMPLE = r"""#include <stddef.h>
#define N 8
#define TWICE(x) ((x) + (x))
typedef struct cell { double *v; int n : 4; union { int i; float r; }; } cell;
enum { LOW = 1, HIGH };
static int table[] = {1, 2, [4] = HIGH};
static double sum(const cell *c, int (*pick)(int)) {
  double total = 0, part[N] __attribute__((aligned(16))); /* a comment */
#ifdef DEBUG
  total += 1e-3;
#else
  total -= 'x';
#endif
#pragma omp target teams distribute parallel for \
    map(to: c->v[0:N]) reduction(+: total) schedule(static, 2) // why
  for (int i = 0; i < N; i++) total += TWICE(c->v[i]) * (float)sizeof(cell);
  switch (pick(2)) { case LOW: goto out; default: break; }
  do { part[0] = total ? "a\"b"[0] : table[1]; } while (--total > 0);
out:
  _Pragma("omp barrier")
  return total + sum(&(cell){.v = part}, pick);
}
"""


def texts(text):
    return [token.text for token in scan(text).tokens]


def mutated(generator):
    text = SAMPLE
    for _ in range(generator.randint(1, 3)):
        at, length = generator.randrange(len(text)), generator.choice([0, 1, 1, 3, 9])
        other = generator.randrange(len(text))
        noise = generator.choice(
            ["", *"\\\n\r\"'#;:,*=\0\xe9", "/*", "()", text[other : other + 7]]
        )
        text = text[:at] + noise + text[at + length :]
    return text


def test_comments_and_strings_hide_each_other():
    assert texts('a /* " */ "/* \\" //" // b\n\'"\' c') == ["a", '"/* \\" //"', "'\"'", "c"]


def test_a_splice_may_cut_a_token_or_continue_a_comment():
    text = "fo\\\r\no // x \\\n y\nz"
    assert [(each.text, text[each.start : each.end]) for each in scan(text).tokens] == [
        ("foo", "fo\\\r\no"),
        ("z", "z"),
    ]


def test_only_a_leading_hash_opens_a_line():
    lines = scan("a # b\n /* c */ # if X /* \n */ + 1\n#endif").lines.values()
    assert [(each.keyword, each.words) for each in lines] == [
        ("if", ("X", "+", "1")),
        ("endif", ()),
    ]


def test_tokens_of_mutated_text_keep_their_places():
    generator = random.Random(1)
    for _ in range(1000):
        text, position = mutated(generator), 0
        for token in scan(text).tokens:
            assert position <= token.start <= token.end <= len(text)
            assert re.sub(r"\\[ \t]*\r?\n", "", text[token.start : token.end]) == token.text
            position = token.end


@pytest.mark.parametrize("seed", range(2))
def test_mutated_text_gives_nested_statements_or_a_clear_error(seed):
    generator, read = random.Random(seed), 0
    for _ in range(40):
        tree = Tree(mutated(generator).encode("latin-1"))
        try:
            functions = tree.unit.functions
        except SourceError as error:
            assert error.cause
            continue
        for function in functions:
            read += 1
            tree.project.analysis(EffectAnalysis).summary(function)
            for statement in function.body.walk():
                assert all(statement.span.contains(each.span) for each in statement.children)
    assert read
