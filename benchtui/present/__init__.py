"""Results as words, tables and charts, which the front ends only draw."""
