cmp sorted.csv /tests/expected.csv
