# Times a fit by base R in CPU milliseconds: series.R JOB ROWS, where ROWS is the length of
# each series of the job "each". The readings are the only numbers in the JSON on standard input.
arguments <- commandArgs(trailingOnly = TRUE)
text <- paste(readLines("stdin", warn = FALSE), collapse = "")
y <- as.numeric(strsplit(sub("\\].*", "", sub(".*\\[", "", text)), ",")[[1]])

job <- switch(arguments[1],
  arma = function() arima(y, c(2, 0, 2))$loglik,
  airline = function() arima(y, c(0, 1, 1), list(order = c(0, 1, 1), period = 12))$loglik,
  each = function() apply(matrix(y, as.integer(arguments[2])), 2, function(one) tail(as.numeric(fitted(StructTS(one, "level"))), 1)))

answer <- job()
runs <- 0
before <- proc.time()
spent <- function() sum((proc.time() - before)[c("user.self", "sys.self")])
while (runs < 3 || spent() < 0.5) {
  job()
  runs <- runs + 1
}
cat(sprintf('{"Milliseconds": %.6g, "Answer": [%s], "Version": "%s"}\n', 1000 * spent() / runs, paste(answer, collapse = ", "), getRversion()))
