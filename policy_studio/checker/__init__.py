"""The independent checker. It uses only the standard library, and shares no code with the reasoner.

A certificate holds a policy's rules, some evidence, numbered steps and an answer. If it passes, then no certificate
with the same rules, evidence, query and time passes with another answer.

Reading order
-------------
`kernel/` is all that a lone certificate needs.

1. What is checked: `values` and `truth` (what can be known), `terms`, `model` (rules, records and steps), and `reader`
   with `scalars` (the one place where the JSON of these is read).
2. The check itself: `certificate` is the way in. `steps` has one function for each of the seven kinds of step, `proof`
   says what a step may take from those that it cites, and `answers` checks the answer.
3. What a step may use: `premises`, `policy` (strata and priorities) and `evidence` (facts and selections).
4. What terms and rules mean: `gaps`, `evaluator` and `priorities`. They rest on `connectives`, `arithmetic`,
   `intervals` and `dates`.
5. The premises of the two longest inference rules: `universal_negation`, and `completion` with `rounds` and `contests`.
6. `format1` lists all that differs for a certificate of format 1.

`batch/` checks many records of a run at a time. `receipts/` checks that a log recorded a certificate. The kernel
imports neither.

What is trusted
---------------
- This package, Python and its standard library. The reasoner is not trusted.
- That the facts are true, that a record holds all of its row, and that the evidence says rightly which kinds of record
  were given and which are complete. A receipt ties these to a logged run.
- That a selection leaves out no record that the certificate does not show. It is checked against the records that are
  shown, and against all of the run's when a log is verified.
- The as-of time.
- That the rules and the query are what the English means. The checker confirms the hash of the policy's text, but never
  reads English. `verify`, in `actions/offline/certificates.py`, parses the text and the question again, and rejects a
  certificate whose rules, policy facts or query differ from what they give.

Words
-----
predicate   Something that can be said of records: yes or no, or a value. JSON calls it a "wording".
atom        A predicate with its arguments. Messages call it a "cell". A *statement* is an atom that is yes or no.
pattern     An atom with one argument left open.
input       A predicate that is declared, so that facts may give it. A *pure* input is one that no rule is about.
selection   A list of all the records of a kind that may meet some constraints. It stands in for those not shown.
witness     A record that a step names for a variable to range over, where there is no selection.
stratum     Predicates that depend on one another, or a lone predicate. Messages call it a "loop".
above       The superiority relation: a rule applies only if those above it fail or agree with it.
default     An `otherwise` rule, or the closed world, which denies what nothing supports.
conflict    An atom is in conflict if two different outcomes are proved of it.
contested   An atom is contested if a missing fact could put it in conflict.
examined    An atom is examined if the cited steps show all that there is to know of it, even if that is nothing.
reading     One well-founded model of a stratum, with some atoms set aside as unknown. A *round* is a series of them.
tentative   A step is tentative if something that it has not looked at might contradict it.
"""
