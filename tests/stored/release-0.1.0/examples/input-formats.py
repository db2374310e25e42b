from widesvm import read_table
from widesvm.io.table import read_features, read_study

X, y = read_table("expression.csv", labels="clinical.csv")
table = read_study("GSE14520_series_matrix.txt.gz", target="Tissue", groups="Individual")
new = read_features("new_patients.xlsx", ["TP53", "MYC"], codings=table.codings)
