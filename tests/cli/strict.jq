# Put before every expression that `holds` checks. Plain jq takes a missing field for null, orders
# null below every number, and finds anything true of an empty list; here each is an error.
def known: if . == null then error("a value is null or missing") else . end;
def unknown($key): has($key) and .[$key] == null;
def some: if . == [] then error("the list is empty") else . end;

# A definition cannot call the function that it hides, so the strict ones get other names first.
def less(a; b): (a | known) < (b | known);
def greater(a; b): (a | known) > (b | known);
def equal(a; b): (a | known) == (b | known);
def sum(a; b): (a | known) + (b | known);
def opposite: known | not;
def count: known | length;
def distinct: map(known) | unique;
def every(items; condition): [items | condition] | some | all;

# jq calls its operators by these names. helpers.bats fails if it ever stops.
def _less(a; b): less(a; b);
def _lesseq(a; b): greater(a; b) | not;
def _greater(a; b): greater(a; b);
def _greatereq(a; b): less(a; b) | not;
def _equal(a; b): equal(a; b);
def _notequal(a; b): equal(a; b) | not;
def _plus(a; b): sum(a; b);
def not: opposite;
def length: count;
def unique: distinct;
def all(items; condition): every(items; condition);
def all(condition): every(.[]; condition);
