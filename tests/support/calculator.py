"""A tiny project in shell whose tests print TAP, and a generator that writes given versions."""

from tests.support.script import edits, iteration_of

PATH = "src/calc.sh"
SOUND = """\
add() { echo $(($1 + $2)); }
double() { echo $(($1 * 2)); }
negate() { echo $((0 - $1)); }
"""
BUGGY = SOUND.replace("$1 + $2", "$1 - $2")
TESTS = """\
. ./"${1:-src/calc.sh}"
check() {
  case " $SKIP " in *" $1 "*) echo "ok - $1 # SKIP"; return;; esac
  if [ "$($2)" = "$3" ]; then echo "ok - $1"; else echo "not ok - $1"; status=1; fi
}
echo 1..3
check adds "add 2 3" 5
check doubles "double 2" 4
check negates "negate 2" -2
exit ${status:-0}
"""
EVALUATOR = "evaluator: sh tests/test_calc.sh\n"


def files(source=BUGGY):
    return {PATH: source, "tests/test_calc.sh": TESTS}


def write_in_turn(script, *versions, path=PATH):
    """The generator writes one of them in each iteration. Returns the config for that many."""

    def candidate(question):
        return edits((path, "", versions[iteration_of(question) - 1]))

    script.instead("submit_candidate", candidate)
    return f"iterations: {len(versions)}\n"
