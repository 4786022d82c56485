from s2s.analysis.generated import generated_names, is_generated, uses_generated
from tests.support.programs import Tree

SOURCE = """
void f(double *x, int my_s2s_n) {
  int s2s_use_device = 1; /* S2S_Spare */
  // s2s: off split-transfers (generated)
  #pragma omp target update to(x[0:my_s2s_n])
  // s2s: off split-transfers
  #pragma omp target update to(x[0:1]) if(s2s_use_device)
}
"""


def test_a_construct_is_generated_by_its_comment_and_not_by_its_names():
    marked, users = Tree(SOURCE).function().constructs()
    assert (is_generated(marked), is_generated(users)) == (True, False)
    assert (uses_generated(marked), uses_generated(users)) == (False, True)
    assert uses_generated(users, "use_device") and not uses_generated(users, "spill")


def test_a_name_is_generated_by_its_start():
    function = Tree(SOURCE).function()
    variables = (*function.parameters, *function.variables)
    assert [each.name for each in variables if is_generated(each)] == ["s2s_use_device"]
    assert {"s2s_use_device", "s2s_spare"} <= generated_names(function.span.source)
