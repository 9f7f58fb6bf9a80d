# Runs the jobs' R peers. It answers the requests of host.ts, one line of JSON each.
# Its argument is the folder with the data's files.
folder <- commandArgs(trailingOnly = TRUE)
cores <- parallel::detectCores()

# The loosest threshold that gives glmnet 3 digits on wide rows. Six would take it some twenty times as long.
lasso_path <- function(x, y, alphas) glmnet::glmnet(x, y, lambda = alphas, standardize = FALSE, thresh = 1e-13)

# A table, and a function that fits a curve to each column of x, at the knots X1, X2, … that the job has shared.
smooth_model <- function(x, y, shared = parent.frame()) {
  table <- setNames(data.frame(x, y), c(paste0("X", 1:ncol(x)), "y"))
  knots <- lapply(mget(head(names(table), -1), shared), function(own) {
    c(own[1] - (3:1) * diff(own)[1], own, tail(own, 1) + (1:3) * tail(diff(own), 1))
  })
  formula <- reformulate(sprintf('s(%s, bs = "bs", m = c(3, 2), k = %d)', names(knots), lengths(knots) - 4), "y")
  list(table = table, fit = function() mgcv::bam(formula, data = table, knots = knots, discrete = TRUE, nthreads = cores))
}

revive <- function(value) {
  if (!is.null(value$rows)) return(matrix(revive(value$data), value$rows, value$cols, byrow = TRUE))
  path <- file.path(folder, value$file)
  readBin(path, "double", file.size(path) / 8)
}

state <- new.env()
host <- list(
  load = function(peer, packed, shared) {
    state$names <- list2env(c(lapply(jsonlite::fromJSON(packed$json), revive), lapply(shared, unlist)))
    eval(parse(text = peer$setup), state$names)
    state$call <- parse(text = peer$call)
    TRUE
  },
  "repeat" = function(ms) {
    start <- Sys.time()
    calls <- 0
    repeat {
      state$result <- eval(state$call, state$names)
      calls <- calls + 1
      elapsed <- 1000 * as.numeric(Sys.time() - start, units = "secs")
      if (elapsed >= ms) return(elapsed / calls)
    }
  },
  answer = function(count) {
    result <- state$result
    values <- as.vector(if (is.function(result)) result() else result)
    values[seq(1, length(values), max(1, length(values) %/% count))]
  }
)

input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  request <- jsonlite::fromJSON(line, simplifyVector = FALSE)
  reply <- tryCatch(
    list(value = suppressWarnings(do.call(host[[request$method]], request$args))),
    error = function(error) list(error = conditionMessage(error))
  )
  cat(jsonlite::toJSON(reply, auto_unbox = TRUE, digits = NA), "\n", sep = "")
  flush(stdout())
}
