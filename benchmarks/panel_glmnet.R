# For panel_glmnet.py: five-fold cv.glmnet on each problem in a folder.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
for (path in list.files(arguments[1], "bin$", full.names = TRUE)) {
  file <- file(path, "rb")
  size <- readBin(file, "double", 3)
  y <- readBin(file, "double", size[1])
  X <- matrix(readBin(file, "double", size[1] * size[3]), size[1], byrow = TRUE)
  new <- matrix(readBin(file, "double", size[2] * size[3]), size[2], byrow = TRUE)
  close(file)
  set.seed(0)
  folds <- rank(y + runif(length(y)) / 2) %% 5 + 1
  seconds <- system.time(cv <- suppressWarnings(cv.glmnet(
    X, factor(y), family = if (max(y) > 1) "multinomial" else "binomial", foldid = folds,
    alpha = as.numeric(arguments[2]), weights = 1 / tabulate(y + 1)[y + 1]
  )), gcFirst = TRUE)
  genes <- unique(unlist(predict(cv, s = "lambda.min", type = "nonzero")))
  chances <- matrix(predict(cv, new, s = "lambda.min", type = "response"), size[2])
  if (max(y) == 1) chances <- cbind(1 - chances, chances)
  writeBin(c(sum(seconds[1:2]), length(genes), t(chances)), paste0(path, ".out"))
}
