# For benchmarks/transfer_peers.py: a column for each model, its number of genes and then its scores.
suppressMessages(library(glmnet))
for (path in list.files(commandArgs(TRUE)[1], "bin$", full.names = TRUE)) {
  file <- file(path, "rb")
  size <- readBin(file, "double", 3)
  y <- readBin(file, "double", size[1])
  X <- matrix(readBin(file, "double", size[1] * size[3]), size[1], byrow = TRUE)
  new <- matrix(readBin(file, "double", size[2] * size[3]), size[2], byrow = TRUE)
  close(file)
  set.seed(0)
  folds <- rank(y + runif(length(y)) / 2) %% 5 + 1
  scores <- list()
  for (alpha in c(1, 0.5, 0.1)) {
    cv <- suppressWarnings(cv.glmnet(X, y, family = "binomial", alpha = alpha, foldid = folds,
                                     weights = 1 / tabulate(y + 1)[y + 1], dfmax = 40))
    allowed <- which(cv$nzero <= 20 & (cv$nzero > 0 | cv$lambda == max(cv$lambda)))
    chosen <- c(tuned = allowed[which.min(cv$cvm[allowed])], `20 genes` = max(allowed))
    for (i in 1:2) {
      name <- sprintf("glmnet, alpha %g, %s", alpha, c("tuned", "20 genes")[i])
      scores[[name]] <- c(cv$nzero[chosen[i]], predict(cv, new, s = cv$lambda[chosen[i]]))
    }
  }
  write.csv(data.frame(scores, check.names = FALSE, row.names = NULL), paste0(path, ".csv"), row.names = FALSE)
}
