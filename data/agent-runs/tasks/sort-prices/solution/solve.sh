sort -t, -k2,2n prices.csv > sorted.csv
