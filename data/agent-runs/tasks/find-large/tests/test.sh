cmp large.txt /tests/expected.txt
