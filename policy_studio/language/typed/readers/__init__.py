"""From parse trees to typed terms: values, verb phrases, rules, tables and questions."""
