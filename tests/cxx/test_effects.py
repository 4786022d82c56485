"""What C++ leaves unwritten must show in a statement's effects."""

from functools import cache

import pytest

from s2s.analysis.aliasing import Aliasing, pointees
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.model import Name
from tests.support.programs import Tree

pytest.importorskip("clang.cindex")

PRELUDE = """
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>
int counter;
void elsewhere(double &);
void bump(double &x) { x++; }
void bump(int &) { counter++; }
double &first(double *p) { return p[0]; }
void set(double *p, int at = 2) { p[at] = 0; }
void tally(int = counter++) {}
template <class T> void clear(T *p) { *p = T(); }
struct Grid {
  double *u; int n = 4;
  Grid(double *from) : u(from) {}
  void zero() { u[0] = 0; }
  double &operator[](int i) { return u[i]; }
  explicit operator bool() { return counter++; }
  virtual void turn() {}
};
struct Pair { double *p; int n; };
struct Log { double *seen; ~Log() { counter += *seen; } };
struct Counted { int id = counter++; };
struct Copied { Copied() = default; Copied(const Copied &) { counter++; } };
struct Holder { Copied part; };
struct Blank { double x; Blank() {} };
struct Blanks { Blank all[4]; int n; Blanks() : n(0) {} };
struct Child : Counted {};
struct Cell { int at; operator double() const { return counter++; } };
struct Point { double x, y; };
struct Made { double x; Made() = default; Made(int) { counter++; } Made(Point) { counter++; } };
struct Defaults { Made all[2] = {1, 2}; };
struct Any { template <class... T> Any(T...) { counter++; } };
struct Outer { Any part; };
template <class T> struct Box { T x; Box(int) { counter++; } };
template <class T> struct alignas(64) Aligned final { T x; ~Aligned() { counter++; } };
template <int N> struct Fixed { ~Fixed() { counter++; } };
template struct Fixed<1 + 1>;
template <class T> struct Special { ~Special() {} };
template <> Special<int>::~Special() { counter++; }
thread_local int lazy = counter++;
void take(Log) {}
enum Level { LOW };
double operator+(double, Level) { return counter++; }
std::ostream &operator<<(std::ostream &out, Level) { return out << counter++; }
struct Swapped { double x; friend void swap(Swapped &, Swapped &) { counter++; } };
struct Pinned { Pinned(int) {} Pinned(const Pinned &) = delete; };
Pinned pinned() { return Pinned(1); }
#define MAX(a, b) ({ auto x = (a); auto y = (b); x > y ? x : y; })
int main() {}
"""
PARAMETERS = """double *a, double *b, Grid &g, std::vector<double> &v, Holder &h, int n, double x,
std::vector<std::vector<double>> &rows, Log &log, Cell cell, std::vector<Point> &points"""

WRITES = {
    "bump(a[1]);": {"a.*"},
    "bump(n);": {"counter"},
    "first(b) = 1;": {"b.*"},
    "set(a);": {"a.*"},
    "clear(b);": {"b.*"},
    "g.zero();": {"g.*.u.*"},
    "g[3] += 1;": {"g.*.u.*"},
    "if (g) ;": {"counter"},
    "{ double &r = *b; r = 1; }": {"b.*"},
    "{ const double &r = n; x = r; }": {"x"},
    "{ Grid own(a); own.zero(); }": {"a.*"},
    "{ Pair p{a, 1}, q = p; q.p[0] = 1; }": {"a.*"},
    "{ Blanks b; }": set(),
    "{ Special<char> own; }": set(),
    "{ double table[] = {" + "-1, " * 200 + "}; x = table[n]; }": {"x"},
    "{ Copied c(h.part); }": {"counter"},
    "{ auto put = [&](int i) { b[i] = x++; }; put(1); }": {"b.*", "x"},
    "{ auto put = [=] { *a = 0; }; put(); }": {"a.*"},
    "v[n] = std::max(x, std::sqrt(x)) + MAX(n, 2);": {"v.*.data().*"},
    "for (auto &each : v) each = 0;": {"v.*.data().*"},
    "for (auto each : v) each = 0;": set(),
    "std::fill(v.begin() + 1, v.end(), 0);": {"v.*.data().*"},
    "std::copy(v.begin(), v.end(), a);": {"a.*"},
    "v.push_back(1);": {"v.*.data()", "v.*.size()", "v.*.data().*"},
    "std::fill_n(points.data(), n, Point{1, 2});": {"points.*.data().*"},
    "{ std::vector<Made> all(n, Made()); auto more = std::make_unique<Made[]>(n); }": set(),
    "{ auto copy = v; copy[0] = 1; }": set(),
    "{ std::swap(a, b); *a = 1; }": {"a", "b", "a.*", "b.*"},
    "{ auto p = std::make_unique<double[]>(n); p[0] = 1; }": set(),
    "{ auto p = std::make_shared<double>(1); *p = 1; }": set(),
    "{ std::shared_ptr<double[]> p(new double[n]); p[0] = *p.get(); }": set(),
    "rows[1][n] = rows.size();": {"rows.*.data().*.data().*"},
    "{ std::array<double, 2> own{1, 2}; own[1] = own.size(); }": set(),
    'std::cout << std::setw(4) << *a << std::string("a") + "b" << std::endl;': set(),
    "std::cin >> *a;": {"a.*"},
    "{ auto t = std::chrono::steady_clock::now(); x = (t - t).count(); }": {"x"},
}
UNKNOWN = [
    "elsewhere(x);",
    "tally();",
    "g.turn();",
    "Log{a};",
    "{ Log log{a}; }",
    "{ Counted c; }",
    "{ Counted c[2] = {}; }",
    "{ Child c; }",
    "{ Holder copy = h; }",
    "delete new Log{a};",
    "new (a) double;",
    "{ static int once = counter++; }",
    "{ const double &r = std::max(*a, *b); }",
    "{ auto moved = std::move(v); }",
    "{ std::unique_ptr<double[]> owner(a); }",
    "{ auto [p, count] = Pair{a, 1}; }",
    "{ auto late = [=] { return x; }; x++; late(); }",
    "{ auto late = [=] { return x; }; [&r = x] { r++; }(); late(); }",
    "{ auto more = rows; }",
    "rows.resize(n);",
    "{ auto p = std::make_unique<Counted>(); }",
    "{ std::shared_ptr<double> p(new double, [](double *) { counter++; }); }",
    "{ std::map<int, int> table; }",
    "std::sort(a, b, [](double, double) { return counter++; });",
    "(int &)x = 1;",
    "throw 1;",
    "{ Point p{cell, cell}; }",
    "{ std::array<double, 2> own{cell, cell}; }",
    "{ std::array<Made, 2> own{1, 2}; }",
    "{ Box<double> own[2] = {1, 2}; }",
    "{ Defaults own; }",
    "{ Outer own; }",
    "{ Aligned<double> own; }",
    "{ Fixed<2> own; }",
    "{ Special<int> own; }",
    "x = lazy;",
    "take(log);",
    "std::fill_n(a, cell, 0.0);",
    "{ Level own[2] = {}; x = std::accumulate(own, own + 2, x); }",
    "std::ostringstream() << LOW;",
    "{ std::array<Swapped, 2> one{}, other{}; std::swap(one, other); }",
    "{ Pinned own = pinned(); }",
    "v.emplace_back(cell);",
    "v.assign(&cell, &cell + 1);",
    "std::fill(a, a + n, cell);",
    "std::copy_n(&cell, 1, a);",
    "{ std::vector<Made> own(&n, &n + 1); }",
    "{ auto p = std::make_unique<Made>(n); }",
    "{ struct Half { double x; operator Made() { return 1; } } own[2];"
    " for (const Made &each : own) ; }",
    "{ auto put = [p{a}] { *p = 0; }; put(); }",
]
EVENTS = {
    "std::cerr << n;": "io",
    "std::chrono::steady_clock::now();": "timer",
    '\n#ifdef DEBUG\nstd::cout << "a: " << a[n] << std::endl;\n#endif\n': "io",
    "delete[] a;": "allocate",
    "v.resize(n);": "allocate",
    "x = v.at(n);": "stop",
}
STATEMENTS = [*WRITES, *UNKNOWN, *EVENTS]


@cache
def tree():
    cases = (f"void f{n}({PARAMETERS}) {{ {each} }}\n" for n, each in enumerate(STATEMENTS))
    return Tree({"a.cpp": PRELUDE + "".join(cases)})


def effects(statement):
    function = tree().function(f"f{STATEMENTS.index(statement)}")
    return function, tree().project.analysis(EffectAnalysis).of(function.body, function)


@pytest.mark.parametrize("statement", WRITES, ids=lambda each: each[:60])
def test_writes_are_seen(statement):
    function, found = effects(statement)
    aliasing, top = tree().project.analysis(Aliasing), function.body.statements[0]
    located = (e for place in found.writes for e in aliasing.locations(place, function, top))
    lasting = (
        e for e in located if e.root in function.parameters or not aliasing.is_new(e, function)
    )
    assert "unknown" not in found.events
    assert {repr(each).replace(".[]", "") for each in lasting} == WRITES[statement]


@pytest.mark.parametrize("statement", UNKNOWN)
def test_what_is_not_followed_may_do_anything(statement):
    assert "unknown" in effects(statement)[1].events


@pytest.mark.parametrize("statement", EVENTS)
def test_library_events(statement):
    assert {*effects(statement)[1].events} == {EVENTS[statement]}


@pytest.mark.parametrize("rest", ["int main() { try { } catch (...) { } }", ""])
def test_what_may_throw_is_a_way_out_if_a_handler_may_exist(rest):
    tree = Tree({"a.cpp": f"double *f(int n) {{ return new double[n]; }} {rest}"})
    assert "unknown" in tree.project.analysis(EffectAnalysis).summary(tree.function()).events


@pytest.mark.parametrize(
    ("setting", "may_overlap"),
    [
        ("double *p = u.data(), *q = &v[0];", False),
        ("auto w = u; double *p = u.data(), *q = w.data();", False),
        ("auto &w = u; double *p = u.data(), *q = w.data();", True),
        ("double *p = u.data(); u.swap(v); double *q = v.data();", True),
        ("double *p = u.data(); v = std::move(u); double *q = v.data();", True),
        ("Inward *s = new Inward(); double *p = s->all, *q = s->own;", True),
        ("Inward s{}; double *p = s.all, *q = s.own;", True),
        ("double *p = u.data(); S s{}; auto &[r] = s; r = p; double *q = s.p;", True),
        ("double *p = u.data(), x; Ref s{*p}; double *q = &(p ? s.r : x);", True),
        ("double *p = u.data(); Ref s{*p}; double *q = &++s.r;", True),
        ("double *p = u.data(), x; Ref s{*p}; double &r = (x = 0, s.r), *q = &r;", True),
        ("double *p = other, *q = start.own;", True),
        ("double *p = table, *q = Start<double>::p;", True),
        ("double *p, *q; auto w = made(p); q = w.data();", True),
    ],
)
def test_what_pointers_into_objects_may_share(setting, may_overlap):
    tree = Tree(
        {
            "a.cpp": f"""
            #include <vector>
            struct Inward {{ double all[3], *own = all; }};
            struct S {{ double *p; }};
            struct Ref {{ double &r; }};
            static double table[3], other[3];
            template <class T> struct Start {{ static inline T *p = table; T *own = other; }};
            static Start<double> start;
            using Vector = std::vector<double>;
            Vector made(double *&start) {{ Vector v(3); start = v.data(); return v; }}
            int main() {{ Vector u(3), v(3); {setting} *p = *q; }}
            """
        }
    )
    function = tree.function("main")
    last = function.body.statements[-1]
    (one,), (other,) = (pointees(each) for each in last.nodes() if isinstance(each, Name))
    aliasing = tree.project.analysis(Aliasing)
    assert aliasing.may_overlap(one, other, function, (last,)) == may_overlap
