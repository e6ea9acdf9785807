# Times stochvol with its default priors, for one effective draw of its slowest
# parameter. The returns are the only numbers in the JSON on standard input.
if (!requireNamespace("stochvol", quietly = TRUE)) {
  cat('{"Missing": "the R package stochvol"}\n')
  quit()
}
text <- paste(readLines("stdin", warn = FALSE), collapse = "")
returns <- as.numeric(strsplit(sub("\\].*", "", sub(".*\\[", "", text)), ",")[[1]])

# A chain for each core, which keeps only the last hidden value of each draw.
cores <- if (.Platform$OS.type == "unix") parallel::detectCores() else 1
chain <- function(seed) {
  set.seed(seed)
  fit <- stochvol::svsample(returns, draws = 20000, keeptime = "last", quiet = TRUE)
  as.matrix(stochvol::para(fit))[, c("mu", "phi", "sigma")]
}
seconds <- system.time(chains <- parallel::mclapply(seq_len(cores), chain, mc.cores = cores))[["elapsed"]]

effective <- min(Reduce(`+`, lapply(chains, coda::effectiveSize)))
answer <- (apply(do.call(rbind, chains), 2, median) - c(0, 1, 0)) * c(0.05, 5, 2)
cat(sprintf('{"Milliseconds": %.6g, "Answer": [%s], "Version": "%s"}\n',
            1000 * seconds / effective, paste(answer, collapse = ", "), packageVersion("stochvol")))
