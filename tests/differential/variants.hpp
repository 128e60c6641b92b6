// Changes to a program that leave its results as they are, or change them in a known way.
#pragma once

#include <map>

#include "tests/differential/random.hpp"
#include "tests/oracle/program.hpp"

namespace oracle {

// Shuffles rules, literals, alternatives and facts, and turns comparisons around.
void reorder(Random& random, Program& program);

// Adds qualifiers and `.plan`s. Some relations become `inline`, and are no longer reported.
void add_hints(Random& random, Program& program);

// Reports only the size of some relations and nothing of others, which lets xlog skip and rewrite them.
void hide_relations(Random& random, Program& program);

// Permutes the columns of relations, in their declarations, facts and atoms alike.
void permute_columns(Random& random, Program& program);

// Adds a relation beside each, with its rows numbered by `autoinc` or by `ord` of a new string. The oracle knows
// neither.
void add_numbering(Random& random, Program& program);

// Adds a twin of each derived relation, with the same rules over the twins. Only a copy of it is reported. Often one of
// those rules is left out, reads an original, or lets a strict comparison pass equal values, and the twins that it
// reaches may then differ.
void add_twins(Random& random, Program& program);

// Replaces each constant of a relational program by another, in the same order. Returns the replacements.
std::map<Datum, Datum> rename_constants(Random& random, Program& program);

}  // namespace oracle
