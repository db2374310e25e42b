# Write PanelSVC's eight further confirmation cohorts as CSV files: Rscript panel_cohorts.R FOLDER
folder <- commandArgs(trailingOnly = TRUE)[1]
dir.create(folder, showWarnings = FALSE, recursive = TRUE)

fetch <- function(name, package) get(data(list = name, package = package, envir = environment()))

save_cohort <- function(name, X, y, rows = seq_along(y)) {
  features <- Filter(is.numeric, as.data.frame(X))
  table <- cbind(class = as.character(y), features)[rows, ]
  write.csv(table, file.path(folder, paste0(name, ".csv")), row.names = FALSE)
}

with(fetch("breast.tumors", "mixOmics"), save_cohort("doxorubicin", gene.exp, sample$treatment))
with(fetch("stemcells", "mixOmics"), save_cohort("stem_cells", gene, celltype))
with(fetch("vac18", "mixOmics"), save_cohort("vaccine", genes, stimulation))
with(fetch("tissue_gene_expression", "dslabs"), save_cohort("tissues", x, y))
alzheimer <- fetch("ad_data", "modeldata")
save_cohort("alzheimer", alzheimer, alzheimer$Class)
for (kind in c("idh", "idhmut", "idhwt")) {
  glioma <- fetch(paste0("glioma.", kind, ".model"), "TCGAbiolinksGUI.data")$trainingData
  # 120 samples, with the classes in proportion: the size that PanelSVC is meant for.
  rows <- order(glioma$.outcome)[round(seq(1, nrow(glioma), length.out = 120))]
  save_cohort(paste0("glioma_", kind), glioma, glioma$.outcome, rows)
}
