# usage: Rscript with_batchtools.R DIALECT
# Prints the count, the job that failed, and the job that was killed. The templates are its own.
library(batchtools)
options(batchtools.verbose = FALSE, batchtools.progress = FALSE)

registry <- makeRegistry("registry", conf.file = NA)
registry$cluster.functions <- switch(commandArgs(TRUE),
  gridengine = makeClusterFunctionsSGE("sge-simple", scheduler.latency = 0),
  slurm = makeClusterFunctionsSlurm("slurm-simple", scheduler.latency = 0))

work <- function(part) {
  if (part == 3) stop("no such part")
  if (part == 4) Sys.sleep(300)
  numbers <- max(2, (part - 1) * 50000):(part * 50000 - 1)
  for (divisor in 2:316) numbers <- numbers[numbers == divisor | numbers %% divisor != 0]
  length(numbers)
}
invisible(batchMap(work, 1:4))
submitJobs(resources = list(queue = "all.q", walltime = 600, ncpus = 1, memory = 1000))
stopifnot(!waitForJobs(1:3, sleep = 0.2, timeout = 100))
writeLines(format(reduceResults(`+`, 1:2)))
writeLines(format(findErrors()$job.id))

stopifnot(4 %in% findOnSystem()$job.id)
killed <- killJobs(4)
writeLines(format(killed$job.id[killed$killed]))
