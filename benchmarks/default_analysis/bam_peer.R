# Prints bam's CPU seconds for a surface and a varying coefficient for each variable, with errors.
# Usage: Rscript bam_peer.R table.csv discrete. The table has east, north, outcome and variables.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(mgcv))
table <- read.csv(arguments[1], header = FALSE)
k <- if (nrow(table) < 300) 10 else 25
smooths <- sprintf("s(V1, V2, bs = 'gp', k = %d%s)", k, c("", paste(", by =", names(table)[-(1:3)])))
run <- function() {
  fit <- bam(reformulate(smooths, "V3"), data = table, discrete = as.logical(arguments[2]))
  predict(fit, type = "terms", se.fit = TRUE)
}
seconds <- function() sum(system.time(suppressWarnings(run()))[1:2])
# A first run also loads code, which matters only where the fit is short.
first <- seconds()
cat(if (first < 2) min(first, seconds()) else first, "\n")
